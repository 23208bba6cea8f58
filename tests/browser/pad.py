"""The page in a real Chromium, whose microphone is the private desktop's."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support import words

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)

# Keeps the page's microphone tracks where a test can see them.
NOTE_TRACKS = """
window.tracks = [];
const ask = navigator.mediaDevices?.getUserMedia.bind(navigator.mediaDevices);
if (ask) navigator.mediaDevices.getUserMedia = async wish => {
    const stream = await ask(wish);
    tracks.push(...stream.getTracks());
    return stream;
};
"""


def launch(playwright, desktop, *flags):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "run tests/browser/setup.sh"
    return playwright.chromium.launch(executable_path=program, args=[*QUIET, *flags], env=desktop.environment)


class Pad:
    def __init__(self, context, daemon):
        self.daemon = daemon
        self.page = page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.add_init_script(NOTE_TRACKS)
        self.faults, self.requests, self.frames = [], [], []
        page.on("pageerror", lambda error: self.faults.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("websocket", lambda socket: socket.on("framesent", lambda frame: self.frames.append(frame)))
        self.box = page.get_by_role("textbox", name="Transcript")
        self.status = page.get_by_role("status")
        self.notice = page.get_by_role("alert")

    def open(self, token=None, status="Ready"):
        self.page.goto(f"{self.daemon.address}/#token={token or self.daemon.token}")
        self.shows(status)
        return self

    def shows(self, status):
        expect(self.status).to_have_text(status)

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def until(self, condition):
        """Playwright hands over events only while it is called."""
        for _ in range(PATIENCE_MS // 50):
            if condition():
                return
            self.page.wait_for_timeout(50)
        raise TimeoutError(f"{condition} stayed false; the text is {self.text!r}")

    def hear(self, audio):
        speaker = self.daemon.desktop.speak(audio)
        self.until(lambda: speaker.poll() is not None)

    def tap(self, key):
        """With its own time stamps, or a loaded machine would make a hold of it."""
        session = self.page.context.new_cdp_session(self.page)
        now = self.page.evaluate("Date.now() / 1000")
        for kind in ("keyDown", "keyUp"):
            session.send("Input.dispatchKeyEvent", {"type": kind, "code": key, "key": key, "timestamp": now})

    @contextmanager
    def holding(self, key="Space", then="Ready"):
        self.page.keyboard.down(key)
        self.shows("Listening")
        yield
        self.page.keyboard.up(key)
        self.shows(then)

    def select(self, start, end=None):
        self.box.evaluate("(box, [start, end]) => box.setSelectionRange(start, end ?? start)", [start, end])

    def reads(self, text):
        self.until(lambda: words(self.text) == words(text))

    @property
    def text(self):
        return self.box.input_value()

    @property
    def tracks(self):
        return self.page.evaluate("tracks.map(track => track.readyState)")
