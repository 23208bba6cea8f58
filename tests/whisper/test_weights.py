"""The faults that can be heard, on real weights."""

import numpy as np
import pytest

from bench.scoring import count_errors
from quoth.errors import QuothError
from tests.support import OTHER_SENTENCE, SENTENCE, engine_for, hear, silence, words


@pytest.fixture(scope="module", params=["base", pytest.param("large-v3-turbo", marks=pytest.mark.slow)])
def any_engine(request):
    return engine_for(request.param)


@pytest.mark.parametrize("history", ["That is all. Thank you for watching.", SENTENCE])
def test_d7_a_prompt_that_sounds_finished_does_not_empty_the_result(any_engine, say, history):
    assert words(hear(any_engine, say(SENTENCE), glossary="Quoth.", history=history).text) == words(SENTENCE)


def test_a_sentence_said_again_is_not_skipped(engine, say):
    both = f"{SENTENCE} {OTHER_SENTENCE}"
    assert words(hear(engine, say(both), history=f"Hello there. {SENTENCE}").text) == words(both)


def test_d9_the_glossary_fixes_a_rare_term(any_engine, say):
    audio = say("The sound goes through pipe wire and then to Kwoth.")
    assert "Quoth" not in hear(any_engine, audio).text
    assert "PipeWire and then to Quoth" in hear(any_engine, audio, glossary="PipeWire, Quoth.").text


def test_d10_zeros_give_nothing_and_quiet_speech_is_heard(engine, say):
    assert hear(engine, silence(5), glossary="Quoth.").text == ""
    assert words(hear(engine, say(SENTENCE) * 10 ** (-30 / 20)).text) == words(SENTENCE)


def test_d5_timestamps_find_the_sentences(engine, say):
    first, second = say(SENTENCE), say(OTHER_SENTENCE)
    phrases = hear(engine, np.concatenate([first, silence(2), second]), timestamps=True).phrases
    assert [words(phrase.text) for phrase in phrases] == [words(SENTENCE), words(OTHER_SENTENCE)]
    assert phrases[0].start <= 1 and len(first) / 16_000 - 0.5 < phrases[1].start < len(first) / 16_000 + 2.5


@pytest.mark.parametrize(
    ("history", "speech", "seam"),
    [
        ("Every evening the keeper climbed the stairs in order", "To light the lamp.", ""),
        ("The report was sent to the office last week", "The weather will be cold and windy tomorrow.", "."),
    ],
)
def test_withheld_punctuation_returns_only_if_the_sentence_ended(engine, say, history, speech, seam):
    assert hear(engine, say(speech), history=history, withheld=".").seam == seam


def test_an_english_model_works_and_refuses_other_languages(say):
    engine = engine_for("tiny.en")
    assert words(hear(engine, say(SENTENCE), history="Hello.").text) == words(SENTENCE)
    with pytest.raises(QuothError, match=r"tiny\.en does not know the language 'de'"):
        hear(engine, say(SENTENCE), languages=("de",))


@pytest.mark.parametrize("language", ["de", "es", "fr", "ja", "zh"])
def test_d2_recorded_languages_are_detected_and_written(engine, corpus, language):
    clip = max((clip for clip in corpus if clip.language == language), key=lambda clip: len(clip.text))
    result = hear(engine, clip.audio, likely_language="en", history="An English sentence.", history_language="en")
    errors, length = count_errors(clip, result.text)
    assert result.language == language and errors < 0.7 * length


@pytest.mark.slow
def test_turbo_hears_the_language_through_the_kept_padding(corpus):
    turbo = engine_for("large-v3-turbo")
    clips = [next(clip for clip in corpus if clip.language == code) for code in ("de", "fr", "ja")]
    assert [hear(turbo, clip.audio, final=False, likely_language="en").language for clip in clips] == ["de", "fr", "ja"]


@pytest.mark.parametrize(
    ("word", "name"), [("To", False), ("The", False), ("Und", False), ("I", True), ("London", True)]
)
def test_the_vocabulary_tells_names_from_other_words(tokenizer, word, name):
    assert tokenizer.is_name(word) == name
