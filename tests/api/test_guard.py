import stat

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from bench.daemon import QUOTH, Daemon
from bench.drivers import Socket
from tests.support import SENTENCE


def handshake(daemon, query="", **options):
    try:
        with connect(f"ws://{daemon.host}/v1/stream{query}", proxy=None, **options) as socket:
            return socket.subprotocol or 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


def test_health_needs_no_token_and_all_else_does(daemon):
    assert daemon.get("/health") == (200, {"status": "ready", "model": "base", "engine": "cpu"})
    assert daemon.get("/v1/last")[0] == daemon.get("/v1/status", Authorization="Bearer wrong")[0] == 401
    assert daemon.get("/v1/status", Authorization="Bearer \xe9")[0] == 401
    assert daemon.get("/v1/status", Authorization=f"Bearer {daemon.token}")[0] == 200
    assert stat.S_IMODE((daemon.desktop.home / ".local/state/quoth/token").stat().st_mode) == 0o600


def test_the_websocket_takes_the_token_as_header_or_subprotocol_only(daemon):
    assert handshake(daemon) == handshake(daemon, f"?token={daemon.token}") == 401
    assert handshake(daemon, subprotocols=["quoth", "bearer.wrong"]) == 401
    assert handshake(daemon, subprotocols=["quoth", f"bearer.{daemon.token}"], origin=daemon.address) == "quoth"


@pytest.mark.parametrize("origin", ["https://example.com", "null", "http://localhost:1"])
def test_a_foreign_origin_is_refused_even_with_the_token(daemon, origin):
    assert handshake(daemon, subprotocols=["quoth", f"bearer.{daemon.token}"], origin=origin) == 403


@pytest.mark.parametrize("host", ["example.com", "localhost.example.com:80", "localhost:80@example.com"])
def test_a_foreign_host_is_refused(daemon, host):
    assert daemon.get("/health", Host=host)[0] == 403


def test_configured_hosts_origins_and_token(desktop):
    desktop.environment |= {
        "QUOTH_ALLOWED_HOSTS": "quoth.test",
        "QUOTH_ALLOWED_ORIGINS": "https://notes.test/",
        "QUOTH_TOKEN": "my-own",
    }
    daemon = Daemon(desktop, "--model", "base", wait=False)
    assert (
        daemon.get("/v1/status", Host="quoth.test:8", Origin="https://notes.test", Authorization="Bearer my-own")[0]
        == 200
    )


def test_a_transcribe_only_token_gets_no_microphone(daemon, say):
    token = daemon.desktop.run(QUOTH, "token", "--transcribe-only").stdout.strip()
    assert daemon.get("/v1/last", Authorization=f"Bearer {token}")[0] == 403
    with Socket(daemon, token) as socket:
        socket.send("watch")
        socket.send("start", source="microphone")
        assert [socket.until("error", 10)[-1]["code"] for _ in range(2)] == ["forbidden"] * 2
        assert socket.dictate(say(SENTENCE)).text == SENTENCE
