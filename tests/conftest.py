"""The real parts that tests run against: Whisper weights, a voice, a bus, PipeWire and the daemon."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

import quoth  # noqa: F401 (turns off the libraries' telemetry before they load)
from bench import voices
from bench.corpus import read_corpus
from bench.daemon import Daemon
from bench.desktop import Desktop
from bench.drivers import Bus, Socket
from tests.support import engine_for

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def say():
    return voices.say


@pytest.fixture(scope="session")
def corpus():
    if not (folder := os.environ.get("QUOTH_TEST_SPEECH")):
        pytest.skip("QUOTH_TEST_SPEECH does not name a folder of recorded speech")
    return read_corpus(Path(folder))


@pytest.fixture(scope="session")
def engine():
    return engine_for("base")


@pytest.fixture(scope="session")
def tokenizer(engine):
    return engine._tokenizer


@pytest.fixture
def desktop():
    """A private home with no bus and no sound."""
    with Desktop() as desktop:
        yield desktop


@pytest.fixture
def wired(desktop):
    desktop.start_bus()
    desktop.start_sound()
    return desktop


@pytest.fixture(scope="session")
def daemon():
    with Desktop() as desktop:
        desktop.start_bus()
        desktop.start_sound()
        yield Daemon(desktop, "--model", "base")


@pytest.fixture
def socket(daemon):
    with Socket(daemon) as socket:
        yield socket


@pytest.fixture
def bus(daemon):
    with Bus(daemon) as bus:
        yield bus
