"""Someone at a real desktop, with a microphone and a keyboard."""

import json
import re
from contextlib import contextmanager, suppress

from bench.desktop import wait_for
from bench.typing_rig import HOTKEY

# No voice can say these, so the daemon's replacements put them into its finals.
UNICODE = "Grüße ÄÖÜ 日本語 🎤"
MIXED = (
    "Grüße ÄÖÜ 日本語, let's just keep it open. THE QUICK BROWN FOX jumps over a lazy dog: 0123456789 @[]{}|~^`"
    "\nls\t\x1b[A\x08\x7f съешь же ещё этих мягких французских булок"
)
SPOKEN = {UNICODE: "Good morning.", MIXED: "Long story."}
NO_INPUT_METHOD = {"GTK_IM_MODULE": "gtk-im-context-simple"}
REPLACEMENTS = json.dumps({phrase.rstrip("."): text for text, phrase in SPOKEN.items()})


@contextmanager
def running(kind):
    with kind() as session:
        session.start(QUOTH_REPLACEMENTS=REPLACEMENTS)
        yield session


def harmless(text):
    return re.sub("[\n\t\x1b\x08\x7f]", " ", text)


def eventually(read, expected):
    with suppress(TimeoutError):
        wait_for(lambda: read() == expected, 60)
    assert read() == expected


class User:
    def __init__(self, session, say):
        self.session = session
        self.windows = []
        self._say = say
        self._told = len(session.notices())

    def open(self, kind, *arguments, **environment):
        self.windows.append(kind(self.session, *arguments, **environment))
        return self.windows[-1]

    def speak(self, text):
        self.session.speak(self._say(SPOKEN.get(text, text))).wait()

    def until(self, event):
        return self.session.watcher.until(event, 120)[-1]

    def begin(self, command):
        assert self.session.quoth(command).returncode == 0
        self.until("listening")

    def dictate(self, text):
        """Hold the hotkey and speak. Returns the daemon's text."""
        with self.session.holding(*HOTKEY):
            self.until("listening")
            self.speak(text)
        return self.until("done")["text"]

    def dictate_into(self, window, text):
        before, heard = window.text, self.dictate(text)
        assert text in heard
        eventually(lambda: window.text, before + harmless(heard))
        self.wait_until_idle()

    def dictate_holding_control(self, window):
        """The text must arrive whole, and not as shortcuts, by the time that Control is up."""
        with self.session.holding("Control_L"):
            self.begin("start")
            self.speak(MIXED)
            self.session.quoth("stop")
            heard = self.until("done")["text"]
            self.speak("Wait.")  # time in which to go wrong
        assert MIXED in heard
        eventually(lambda: window.text, harmless(heard))

    def wait_until_idle(self):
        eventually(self.session.microphone_in_use, False)

    def notices(self):
        return self.session.notices()[self._told :]

    def is_told(self, words):
        return wait_for(lambda: any(words in notice for notice in self.notices()), 60)

    def leave(self):
        self.session.quoth("cancel")
        eventually(lambda: self.session.quoth("status").stdout.split()[3], "idle")
        self.session.watcher.call("Last")  # answered after every earlier signal
        self.session.watcher.inbox.queue.clear()
        for window in self.windows:
            window.close()
        self.session.run("dunstctl", "close-all")
        self.session.set_layout("us")
