import pytest
from playwright.sync_api import sync_playwright

from bench.daemon import Daemon
from bench.desktop import Desktop
from tests.browser.pad import Pad, launch


@pytest.fixture(scope="session")
def daemon():
    """Not the shared one: a browser's open microphone would disturb other tests."""
    with Desktop() as desktop:
        desktop.start_bus()
        desktop.start_sound()
        yield Daemon(desktop, "--model", "base", "--threads", "1")


@pytest.fixture(scope="module")
def playwright():
    """Not for the session: its event loop runs in this thread, where other tests start their own."""
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(playwright, daemon):
    with launch(playwright, daemon.desktop) as browser:
        yield browser


@pytest.fixture
def context(browser):
    with browser.new_context(permissions=["microphone", "clipboard-read", "clipboard-write"]) as context:
        yield context


@pytest.fixture
def pad(context, daemon):
    pad = Pad(context, daemon)
    yield pad
    assert pad.faults == []
