"""How the page gets the token, whom it gives it to, and what it does when the daemon goes."""

import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from playwright.sync_api import expect

from bench.daemon import QUOTH, Daemon
from bench.desktop import pcm
from quoth.access import publish_address, transcribe_only_token
from tests.browser.pad import Pad
from tests.support import SENTENCE
from tests.test_docs import example

pytestmark = pytest.mark.slow

OPEN = (QUOTH, "open")


@contextmanager
def plain_server(port=0):
    """Answers everything like a healthy daemon, with no proof. Gives its address and what it was sent."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            received.append(f"{self.requestline}\n{self.headers}")
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b'{"status": "ready", "proofs": []}')

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", received
        finally:
            server.shutdown()


def is_prepared_for_reload(pad):
    return pad.page.evaluate("sessionStorage.ticket")


def test_quoth_open_authorises_the_page_once_and_a_reload_keeps_it(pad, context, daemon, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/arguments\nenv > {tmp_path}/environment\n')
    browser.chmod(0o700)
    environment = daemon.desktop.environment | {"BROWSER": str(browser), "QUOTH_TOKEN": daemon.token}
    printed = daemon.desktop.run(*OPEN, env=environment, check=True).stdout
    link = (tmp_path / "arguments").read_text().strip()
    assert daemon.token not in link + printed + (tmp_path / "environment").read_text()
    pad.page.goto(link)
    pad.shows("Ready")
    assert pad.page.url == daemon.address + "/"
    pad.until(lambda: is_prepared_for_reload(pad))
    pad.page.reload()
    pad.shows("Ready")
    second = Pad(context, daemon)
    second.page.goto(link)
    second.shows("Token needed")


def test_quoth_open_says_what_is_missing(daemon, desktop):
    assert "quoth serve" in desktop.run(*OPEN).stderr
    result = daemon.desktop.run(*OPEN, env=daemon.desktop.environment | {"BROWSER": "false", "PATH": ""})
    assert (result.returncode, result.stderr[:10]) == (1, "No browser")
    assert "/#ticket=" in result.stdout


def test_quoth_open_gives_nothing_to_a_listener_that_has_no_proof(desktop, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(desktop.runtime))
    with plain_server() as (address, received), publish_address(address):
        result = desktop.run(*OPEN, env=desktop.environment | {"BROWSER": "true", "QUOTH_TOKEN": "sesame"})
    assert (result.returncode, result.stdout) == (1, "")
    assert "does not know your token" in result.stderr
    (request,) = received
    assert request.startswith("GET /health?") and "sesame" not in request


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")
def test_a_ticket_is_useless_to_another_user(daemon):
    assert daemon.get("/v1/ticket")[0] == 401
    ticket = daemon.get("/v1/ticket", Authorization=f"Bearer {daemon.token}")[1]["ticket"]
    curl = shutil.which("curl"), "-s", "--noproxy", "*", "-XPOST", "-H", f"Quoth-Ticket: {ticket}", daemon.address
    assert json.loads(subprocess.check_output(curl, user="nobody"))["error"]["code"] == "bad_ticket"
    assert json.loads(subprocess.check_output(curl)) == {"token": daemon.token}


def test_the_page_is_served_with_its_policy(daemon):
    with httpx2.Client(base_url=daemon.address, trust_env=False) as client:
        for path in ("/", "/static/index.html", "/static/capture-worklet.js"):
            policy = client.get(path).raise_for_status().headers["content-security-policy"]
            assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert client.get("/static/%2e%2e/commands.py").status_code == 404


def test_a_wrong_token_is_named_and_a_pasted_one_mends_it(pad):
    pad.open("wrong%", "Wrong token").page.keyboard.press("Space")
    expect(pad.notice).to_contain_text("Nothing is being recorded")
    assert pad.tracks == []
    pad.page.get_by_label("Token").fill(transcribe_only_token(pad.daemon.token))
    pad.button("Connect").click()
    pad.shows("Ready")
    pad.button("Live captions").click()
    expect(pad.notice).to_contain_text("needs the main token")
    expect(pad.page.get_by_role("log")).to_be_hidden()


def test_a_lost_daemon_costs_no_text_and_its_successor_on_the_port_gets_no_token(context, daemon, desktop, say):
    flags = "--model", "base", "--threads", "1"
    first = Daemon(desktop, *flags)
    pad = Pad(context, first).open()
    pad.box.fill("Notes.")
    pad.until(lambda: is_prepared_for_reload(pad))
    old_ticket = is_prepared_for_reload(pad)
    with pad.holding("F8", then="Connection lost. Reconnecting…"):
        daemon.desktop.speak(say(SENTENCE))
        expect(pad.page.locator("#mirror")).to_contain_text("Friday")
        first.process.kill()
        expect(pad.notice).to_contain_text("cut off")
    pad.reads(f"Notes. {SENTENCE}")
    expect(pad.page.get_by_text("quoth serve")).to_be_visible()

    port = first.host.rpartition(":")[2]
    with plain_server(int(port)) as (_, received):
        pad.shows("Wrong token")
        pad.until(lambda: len(received) > 1)
    assert all(request.startswith("GET /health?") and first.token not in request for request in received)

    second = Daemon(desktop, *flags, "--port", port, wait=False)
    pad.until(lambda: len(second.processes()) > 1)
    worker = second.child()
    worker.suspend()
    try:
        with pad.page.expect_websocket():
            pass
        pad.shows("Loading the model…")
        with pad.holding("F8", then="Loading the model…"):
            daemon.desktop.speak(say("Thank you very much.")).wait()
    finally:
        worker.resume()
    pad.reads(f"Notes. {SENTENCE} Thank you very much.")
    assert httpx2.post(second.address, headers={"Quoth-Ticket": old_ticket}, trust_env=False).status_code == 401
    assert pad.faults == []


def test_another_page_runs_the_manuals_example(context, desktop, say):
    with plain_server() as (origin, _):
        desktop.environment["QUOTH_ALLOWED_ORIGINS"] = origin
        daemon = Daemon(desktop, "--model", "base", "--threads", "1", wait=False)
        page = context.new_page()
        page.goto(origin)
        script = example("browser.md", "js").replace("http://127.0.0.1:7868", daemon.address)
        run = f"async ([token, bytes]) => {{ const samples = new Uint8Array(bytes); {script} }}"
        with page.expect_console_message(lambda line: line.type == "log", timeout=90_000) as logged:
            page.evaluate(run, [daemon.token, list(pcm(say(SENTENCE)))])
    assert logged.value.text == SENTENCE


def test_each_take_gets_its_own_events_when_one_is_refused(pad, say):
    script = """async ([token, bytes]) => {
        const connection = await (await import('/static/quoth.js')).connect(token);
        const run = (options, audio) => new Promise(resolve => {
            const seen = [];
            const take = connection.start(options, event => {
                if (event.type === 'error') seen.push(event.code);
                if (event.type === 'done') resolve([...seen, event.text]);
            });
            take.send(new Uint8Array(audio));
            take.stop();
        });
        return Promise.all([run({before: '\\ude00 '}, bytes), run({language: 'xx'}, [0, 0]), run({}, [])]);
    }"""
    results = pad.open().page.evaluate(script, [pad.daemon.token, list(pcm(say(SENTENCE)))])
    assert results == [[SENTENCE], ["bad_option", ""], [""]]
