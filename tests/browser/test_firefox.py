"""The page in Firefox, driven over WebDriver BiDi, since Playwright needs a Firefox of its own."""

import json
import shutil
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

from bench.desktop import wait_for
from tests.support import SENTENCE, trimmed

pytestmark = pytest.mark.slow

CONTROL = "\ue009"
PREFERENCES = {
    "media.navigator.permission.disabled": True,
    # No background traffic.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
}


class Firefox:
    def __init__(self, socket):
        self._socket = socket
        self.call("session.new", capabilities={})
        self.tab = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self._socket.recv(90))
        assert answer["type"] == "success", answer
        return answer["result"]

    def read(self, expression):
        answer = self.call("script.evaluate", expression=expression, target={"context": self.tab}, awaitPromise=False)
        return answer["result"]["value"]

    def shows(self, status):
        wait_for(lambda: self.read("document.querySelector('#status').textContent") == status, 90)

    @contextmanager
    def holding(self, keys):
        self._press("keyDown", keys)
        yield
        self._press("keyUp", keys)

    def dictate(self, keys, speak):
        with self.holding(keys):
            self.shows("Listening")
            speak().wait()
        self.shows("Ready")

    @property
    def text(self):
        return self.read("document.querySelector('textarea').value")

    def _press(self, action, keys):
        keyboard = {"type": "key", "id": "keyboard", "actions": [{"type": action, "value": key} for key in keys]}
        self.call("input.performActions", context=self.tab, actions=[keyboard])


@pytest.fixture
def firefox(daemon, desktop):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "run tests/browser/setup.sh"
    profile = desktop.home
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    flags = "--headless", "--no-remote", "--profile", str(profile), "--remote-debugging-port", "0"
    desktop.spawn(program, *flags, env=daemon.desktop.environment)
    server = profile / "WebDriverBiDiServer.json"
    wait_for(lambda: server.exists() and server.read_text().strip().endswith("}"), 90)
    with connect("ws://{ws_host}:{ws_port}/session".format(**json.loads(server.read_text())), proxy=None) as socket:
        yield Firefox(socket)


def test_dictating_at_the_end_and_in_the_middle_and_undoing_it(firefox, daemon, say):
    ticket = daemon.get("/v1/ticket", Authorization=f"Bearer {daemon.token}")[1]["ticket"]
    link = f"{daemon.address}/#ticket={ticket}"
    firefox.call("browsingContext.navigate", context=firefox.tab, url=link, wait="complete")
    firefox.shows("Ready")
    firefox.dictate(" ", lambda: daemon.desktop.speak(trimmed(say(SENTENCE))))
    assert firefox.text == SENTENCE
    firefox.read("box = document.querySelector('textarea'), box.focus(), box.setSelectionRange(23, 36), true")
    firefox.dictate(CONTROL + " ", lambda: daemon.desktop.speak(say("to the garden")))
    assert firefox.text == SENTENCE.replace("office", "garden")
    with firefox.holding(CONTROL + "z"):
        assert firefox.text == SENTENCE
