"""The page in Firefox, driven over WebDriver BiDi, since Playwright needs a Firefox of its own."""

import json
import shutil

import pytest
from websockets.sync.client import connect

from bench.desktop import wait_for
from tests.support import SENTENCE, trimmed

pytestmark = pytest.mark.slow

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

    def space(self, action):
        keyboard = {"type": "key", "id": "keyboard", "actions": [{"type": action, "value": " "}]}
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


def test_holding_space_dictates(firefox, daemon, say):
    ticket = daemon.get("/v1/ticket", Authorization=f"Bearer {daemon.token}")[1]["ticket"]
    link = f"{daemon.address}/#ticket={ticket}"
    firefox.call("browsingContext.navigate", context=firefox.tab, url=link, wait="complete")
    firefox.shows("Ready")
    for _ in range(2):
        firefox.space("keyDown")
        firefox.shows("Listening")
        daemon.desktop.speak(trimmed(say(SENTENCE))).wait()
        firefox.space("keyUp")
        firefox.shows("Ready")
    assert firefox.read("document.querySelector('textarea').value") == f"{SENTENCE} {SENTENCE}"
