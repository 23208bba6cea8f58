"""What one client has dictated lately."""

from dataclasses import dataclass

KEPT_CHARACTERS = 600


@dataclass(repr=False)
class Context:
    # The end of the text as delivered, which decides the next space and capital.
    text: str = ""
    # The part of it that is safe to show the model.
    history: str = ""
    language: str | None = None
    history_language: str | None = None

    def replace(self, before: str) -> None:
        self.text = self.history = before[-KEPT_CHARACTERS:]
        self.history_language = None

    def add(self, text: str, language: str, trusted: bool) -> None:
        self.text = (self.text + text)[-KEPT_CHARACTERS:]
        if not trusted:
            self.history = ""  # a doubtful result would be copied into all that follows
            return
        earlier = self.history if self.history_language in (None, language) else ""
        self.history = (earlier + text)[-KEPT_CHARACTERS:]
        self.language = self.history_language = language
