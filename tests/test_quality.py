"""Text that needs no fixing, through the daemon with default settings."""

import numpy as np
import pytest

from bench.daemon import QUOTH, Daemon
from bench.desktop import wait_for
from bench.drivers import Socket
from bench.sounds import generated_noises
from tests.support import SENTENCE, silence, trimmed, words

GLOSSARY = "Kubernetes, PipeWire, Szczecin, metformin."


def assert_nothing_is_heard(socket, clips):
    for clip in clips:
        for prompt in ("", GLOSSARY):
            take = socket.dictate(clip.audio, prompt=prompt)
            assert (clip.name, take.text, take.of("partial")) == (clip.name, "", [])


def test_d12_generated_noise_gives_nothing(socket):
    assert_nothing_is_heard(socket, generated_noises())
    assert socket.dictate(silence(0.2), prompt=GLOSSARY).text == ""


def test_d12_recorded_noise_gives_nothing_and_single_words_survive(socket, corpus):
    assert_nothing_is_heard(socket, [clip for clip in corpus if not clip.text])
    for clip in (clip for clip in corpus if clip.language == "en" and " " not in clip.text):
        assert 1 <= len(socket.dictate(clip.audio, before="", prompt=GLOSSARY).text.split()) <= 2, clip.name


@pytest.mark.parametrize("said", ["Thank you.", "Thanks for watching!", "No, no, no, no, no."])
def test_d12_d13_what_whisper_likes_to_invent_can_still_be_said(socket, say, said):
    assert [words(socket.dictate(say(said), prompt=GLOSSARY).text) for _ in range(3)] == [words(said)] * 3


@pytest.mark.parametrize("gain", [0.01, 20])
def test_quiet_and_overdriven_speech(socket, say, gain):
    assert words(socket.dictate(say(SENTENCE) * gain).text) == words(SENTENCE)


def test_d16_the_language_changes_with_a_sentence_and_not_with_a_word(socket, corpus, say):
    german = max((clip for clip in corpus if clip.language == "de"), key=lambda clip: clip.seconds)
    takes = say(SENTENCE), say("Okay."), german.audio, say(SENTENCE)
    assert [socket.dictate(audio).of("final")[0]["language"] for audio in takes] == ["en", "en", "de", "en"]


def test_t1_t2_a_sentence_goes_on_across_takes_and_pauses(socket, say):
    assert socket.dictate(say("to the park."), before="I walked the dog").text == " to the park."
    halves = np.array_split(trimmed(say(SENTENCE)), [round(1.42 * 16_000)])
    assert socket.dictate(np.concatenate([halves[0], silence(1.5), halves[1]]), before="").text.count(".") == 1


def test_a_changed_config_acts_at_once_and_a_broken_one_does_not(desktop, say):
    config = desktop.home / ".config/quoth/config.toml"
    config.parent.mkdir(parents=True)
    daemon = Daemon(desktop, "--model", "base")
    with Socket(daemon) as socket:
        config.write_text('[replacements]\nfriday = "Monday"')
        assert "Monday" in socket.dictate(say(SENTENCE)).text
        for broken in ('language = "en"\n\nglossary = [', 'language = "en"\n\nvad = "loud"'):
            config.write_text(broken)
            assert "Monday" in socket.dictate(say(SENTENCE)).text
            assert "line 3" in desktop.run(QUOTH, "status").stdout
        wait_for(lambda: daemon.log.count("line 3") == 2)
        config.write_text("spoken_commands = true\nthreads = 7")
        assert socket.dictate(say("Send it today, exclamation mark."), before="").text == "Send it today!"
    assert "Restart Quoth to apply the new threads" in desktop.run(QUOTH, "status").stdout
