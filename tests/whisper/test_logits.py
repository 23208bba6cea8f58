"""Decoding faults that other Whisper loops have had, tested where they are exact."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.errors import QuothError
from quoth.recognition import Cancellation
from quoth.whisper import rules
from quoth.whisper.decoding import Task, decode
from quoth.whisper.network import Effort
from quoth.whisper.prompt import PROMPT_TOKENS, build_prompt
from tests.support import STORY, hear
from tests.whisper.scripted import Scripted, reciting

PROMPTS = pytest.mark.parametrize("glossary", ["", "Quoth, PipeWire."])


def sound(seconds):
    return np.full(seconds * 16_000, 0.1, np.float32)


def stamp(tokenizer, seconds):
    return tokenizer.first_timestamp + round(seconds * 50)


@pytest.mark.parametrize("timestamps", [False, True])
def test_d1_a_long_sentence_comes_out_whole(tokenizer, timestamps):
    sentence = "昨日の午後、駅前の古い喫茶店で十年ぶりに高校時代の友人と偶然再会し、閉店の時間まで仕事や家族や将来の夢について語り合いました。"  # noqa: E501
    tokens = tokenizer.encode(sentence)
    assert len(tokens) >= 60
    if timestamps:
        tokens = [stamp(tokenizer, 0), *tokens, stamp(tokenizer, 12)]
    network = Scripted(tokenizer, reciting(tokenizer, tokens))
    result = hear(network.engine, sound(12), languages=("ja",), timestamps=timestamps)
    assert [phrase.text for phrase in result.phrases] == [sentence]


def test_d2_the_detected_language_is_fed_back(tokenizer):
    german = tokenizer.languages["de"]
    network = Scripted(tokenizer, reciting(tokenizer, tokenizer.encode(" Hallo"), {german: 10}))
    assert hear(network.engine, sound(2)).language == "de"
    after_detection = next(each for each in network.passes if each != (0, [tokenizer.start]))
    assert after_detection == (0, [tokenizer.start, german, tokenizer.transcribe, tokenizer.no_timestamps])


def test_d3_language_and_prompt_reach_the_decoder(tokenizer):
    network = Scripted(tokenizer, reciting(tokenizer, tokenizer.encode(" Oui")))
    hear(network.engine, sound(2), languages=("fr",), glossary="Quoth", history="Bonjour.")
    expected = [tokenizer.previous, *tokenizer.encode(" Quoth Bonjour."), *tokenizer.task("fr", False)]
    assert [tokens[: len(expected)] for _, tokens in network.passes].count(expected) == 1
    with pytest.raises(QuothError, match="'yue'"):
        hear(network.engine, sound(2), languages=("yue",))


def test_d4_the_last_timestamp_is_thirty_seconds(tokenizer):
    assert tokenizer.size == 51865
    assert tokenizer.seconds(tokenizer.size - 1) == 30.0
    tokens = [stamp(tokenizer, 0), *tokenizer.encode(" All of it."), tokenizer.size - 1]
    (phrase,) = hear(Scripted(tokenizer, reciting(tokenizer, tokens)).engine, sound(30), timestamps=True).phrases
    assert (phrase.start, phrase.end) == (0.0, 30.0)


@pytest.mark.parametrize("seed", range(20))
def test_d5_timestamps_pair_up_and_never_go_back(tokenizer, seed):
    random, sampled = np.random.default_rng(seed), []
    while len(sampled) < 40 and tokenizer.end not in sampled:
        logits = random.normal(size=tokenizer.size).astype(np.float32)
        logits[random.integers(tokenizer.end)] += random.choice([0, 12])
        for rule in rules.TIMED:
            rule(tokenizer, logits, sampled)
        sampled.append(int(logits.argmax()))
    times = [tokenizer.seconds(token) for token in sampled if token >= tokenizer.first_timestamp]
    shape = "".join("T" if token >= tokenizer.first_timestamp else "w" for token in sampled if token != tokenizer.end)
    assert shape.startswith("Tw") and "TTT" not in shape and "wTw" not in shape
    assert times[0] <= 1 and times == sorted(times)
    assert all(start < end for start, end in zip(times[::2], times[1::2], strict=False))


def test_d6_text_after_the_last_timestamp_is_given_once(tokenizer):
    """The decoder runs out of room in mid-phrase, so that phrase is decoded again and not emitted."""
    first = [stamp(tokenizer, 0), *tokenizer.encode(" One."), *[stamp(tokenizer, 10)] * 2]
    overflow = tokenizer.encode(" " + STORY) + tokenizer.encode(" " + STORY.upper())
    second = [stamp(tokenizer, 0), *tokenizer.encode(" Two."), stamp(tokenizer, 5)]

    def script(prefix, sampled):
        if network.seconds == 20:
            return reciting(tokenizer, second[1:-1] if tokenizer.no_timestamps in prefix else second)(prefix, sampled)
        return reciting(tokenizer, overflow if tokenizer.no_timestamps in prefix else first + overflow)(prefix, sampled)

    network = Scripted(tokenizer, script)
    engine = network.engine
    phrases = hear(engine, sound(30), timestamps=True).phrases
    assert [(p.text, p.start, p.end) for p in phrases] == [(" One.", 0, 10), (" Two.", 10, 15)]
    assert hear(engine, sound(30)).text == "One. Two."


@PROMPTS
def test_d7_nothing_is_sampled_inside_the_prefix(tokenizer, glossary):
    network = Scripted(tokenizer, reciting(tokenizer, tokenizer.encode(" Hello there"), {tokenizer.end: 30}))
    assert hear(network.engine, sound(2), languages=("en",), glossary=glossary).text == "Hello there"
    prefix = [*build_prompt(tokenizer, glossary, "", "en").tokens, *tokenizer.task("en", False)]
    assert (0, prefix) in [(position, tokens[: len(prefix)]) for position, tokens in network.passes]


@PROMPTS
def test_d8_first_token_rules_apply_to_the_first_token_only(tokenizer, glossary):
    (yes,) = tokenizer.encode(" Yes")
    network = Scripted(tokenizer, lambda prefix, sampled: {tokenizer.end: 20, tokenizer.space: 15, yes: 10})
    assert hear(network.engine, sound(1), languages=("en",), glossary=glossary).phrases[0].text == " Yes"


def test_d11_a_loop_falls_back_to_a_warmer_try(tokenizer):
    (again,), good = tokenizer.encode(" again"), tokenizer.encode(" A proper sentence.")

    def script(prefix, sampled):
        # Caught in a loop only while the poisoned history is in the prompt.
        return {again: 10} if tokenizer.previous in prefix else reciting(tokenizer, good)(prefix, sampled)

    network = Scripted(tokenizer, script)
    result = hear(network.engine, sound(3), languages=("en",), history="again again")
    assert (result.text, result.trusted) == ("A proper sentence.", True)
    assert len(network.passes) < 150  # the loop was left long before the decoder was full
    assert network.efforts[-1] is Effort.WINDOW


def test_d11_sampling_escapes_an_unlikely_greedy_path(tokenizer):
    (trap,), ways_out = tokenizer.encode(" the"), tokenizer.encode(" Fine Good Yes Sure")

    def script(prefix, sampled):
        if not sampled:
            return {trap: 10} | dict.fromkeys(ways_out, 9.999)
        return dict.fromkeys(range(1000, 1100), 5) if sampled[0] == trap and len(sampled) < 4 else {tokenizer.end: 10}

    engine = Scripted(tokenizer, script).engine
    partial = hear(engine, sound(2), languages=("en",), final=False)
    assert partial.text.startswith("the") and not partial.trusted
    assert hear(engine, sound(2), languages=("en",)).text in ("Fine", "Good", "Yes", "Sure")


@PROMPTS
@pytest.mark.parametrize(("sure", "no_speech", "kept"), [(True, 10, True), (False, -10, True), (False, 10, False)])
def test_d11_text_is_dropped_only_if_unlikely_and_not_speech(tokenizer, glossary, sure, no_speech, kept):
    def script(prefix, sampled):
        if sampled is None:
            return (
                {tokenizer.no_speech: no_speech, tokenizer.languages["en"]: 0} if prefix[-1] == tokenizer.start else {}
            )
        return dict.fromkeys(range(1000, 1001 if sure else 1100), 5) if len(sampled) < 3 else {tokenizer.end: 10}

    assert bool(hear(Scripted(tokenizer, script).engine, sound(2), glossary=glossary).text) == kept


@pytest.mark.parametrize(("end", "expected"), [(11, "Do not worry. Rely on me."), (14, "Do not worry.")])
def test_a_final_goes_on_past_a_doubtful_end_but_not_past_a_sure_one(tokenizer, end, expected):
    tokens = tokenizer.encode(" Do not worry. Rely on me.")

    def script(prefix, sampled):
        return reciting(tokenizer, tokens)(prefix, sampled) | ({tokenizer.end: end} if sampled == tokens[:4] else {})

    assert hear(Scripted(tokenizer, script).engine, sound(3)).text == expected


@pytest.mark.parametrize("prompt", [{"history": "Earlier words."}, {"glossary": "Quoth."}])
@pytest.mark.parametrize(
    ("prompted", "expected"), [(" Yes.", "Kwoth is running now. Yes."), (" Quoth is running now. Yes.", None)]
)
def test_a_prompt_may_respell_the_start_but_not_skip_it(tokenizer, prompt, prompted, expected):
    def script(prefix, sampled):
        text = prompted if tokenizer.previous in prefix else " Kwoth is running now. Yes."
        return reciting(tokenizer, tokenizer.encode(text))(prefix, sampled)

    assert hear(Scripted(tokenizer, script).engine, sound(3), **prompt).text == (expected or prompted.strip())


def test_going_on_leaves_no_dangling_word(tokenizer):
    *said, dangling = tokenizer.encode(" a jack knife and")

    def script(prefix, sampled):
        return reciting(tokenizer, said)(prefix, sampled) | ({dangling: 9.5} if sampled == said else {})

    assert hear(Scripted(tokenizer, script).engine, sound(3)).text == "a jack knife"


def test_repetition_that_fits_the_audio_is_kept_but_not_trusted(tokenizer):
    said = " Testing the microphone." * 6
    result = hear(Scripted(tokenizer, reciting(tokenizer, tokenizer.encode(said))).engine, sound(12))
    assert (result.text, result.trusted) == (said.strip(), False)


def test_a_long_text_with_no_punctuation_is_not_trusted(tokenizer):
    said = tokenizer.encode(" " + STORY[:100].lower().replace(",", "").replace(".", ""))
    assert not hear(Scripted(tokenizer, reciting(tokenizer, said)).engine, sound(6)).trusted


def test_d14_glossary_and_history_each_have_a_budget(tokenizer):
    glossary = ", ".join(f"Term{number}" for number in range(60))
    prompt = build_prompt(tokenizer, glossary, STORY, "en")
    text = tokenizer.decode(prompt.tokens)
    assert text.startswith(" " + glossary) and text.endswith("to look at them.") and not prompt.glossary_cut
    too_long = build_prompt(tokenizer, glossary * 3, STORY, "en")
    assert too_long.glossary_cut and tokenizer.decode(too_long.tokens).endswith("to look at them.")


@given(glossary=st.text(max_size=300), history=st.text(max_size=300))
def test_d14_no_prompt_overflows_or_holds_a_special_token(tokenizer, glossary, history):
    tokens = build_prompt(tokenizer, glossary + "<|endoftext|>", history, "en").tokens[1:]
    assert len(tokens) <= PROMPT_TOKENS and max(tokens) < tokenizer.end


def test_d15_only_whole_characters_come_out(tokenizer):
    text = "鬱蒼🎤とした森"
    tokens = tokenizer.encode(text)
    shown = [tokenizer.decode(tokens[:count]) for count in range(len(tokens) + 1)]
    assert len(set(shown)) < len(shown)  # some token did end inside a character
    assert all(text.startswith(part) for part in shown) and shown[-1] == text
    assert tokenizer.decode([tokens[0], *tokenizer.encode(" and on")]) == " and on"


@pytest.mark.parametrize(
    ("seconds", "options", "expected"),
    [
        (1, {"likely_language": "de"}, "de"),
        (8, {"likely_language": "de"}, "nl"),
        (8, {"languages": ("en", "de")}, "de"),
    ],
)
def test_detection_keeps_to_the_list_and_leans_only_on_short_audio(tokenizer, seconds, options, expected):
    votes = {tokenizer.languages["nl"]: 10, tokenizer.languages["de"]: 8}
    engine = Scripted(tokenizer, reciting(tokenizer, tokenizer.encode(" Ja"), votes)).engine
    assert hear(engine, sound(seconds), **options).language == expected


@pytest.mark.parametrize(("choices", "vote", "expected"), [(2, 8, "en"), (1, 8, "ar"), (2, 6, "ar"), (4, 6, "en")])
def test_a_close_rival_wins_only_if_its_text_makes_up_for_the_odds(tokenizer, choices, vote, expected):
    arabic, english = tokenizer.languages["ar"], tokenizer.languages["en"]
    sure = reciting(tokenizer, tokenizer.encode(" But she said so."), {arabic: 10, english: vote})

    def script(prefix, sampled):
        if arabic in prefix and sampled is not None and len(sampled) < 5:
            return dict.fromkeys(range(1000, 1000 + choices), 5)
        return sure(prefix, sampled)

    assert hear(Scripted(tokenizer, script).engine, sound(6)).language == expected


def test_a_final_in_doubt_about_its_language_is_encoded_once_and_well_enough_for_either(tokenizer):
    votes = {tokenizer.languages["en"]: 10, tokenizer.languages["de"]: 8}
    network = Scripted(tokenizer, reciting(tokenizer, tokenizer.encode(" Yes"), votes))
    hear(network.engine, sound(5), key=(1, 0), final=False)
    hear(network.engine, sound(6), key=(1, 0))
    assert network.efforts == [Effort.RECENT, Effort.AUDIO]


TOKENS = st.lists(st.integers(1000, 1006), max_size=30)


@given(truth=TOKENS.filter(bool), draft=TOKENS)
def test_a_draft_never_changes_the_result(tokenizer, truth, draft):
    def script(prefix, sampled):
        on_course = sampled is None or sampled == truth[: len(sampled)]
        return reciting(tokenizer, truth)(prefix, sampled) if on_course else {2000: 10}

    network = Scripted(tokenizer, script)
    assert decode(network.decoder(), tokenizer, Task([], "en", 30, draft=draft), Cancellation()).tokens == truth


def test_one_wrong_word_in_a_draft_costs_few_passes(tokenizer):
    truth = tokenizer.encode(" Every evening the keeper climbed the stairs to light the lamp.")
    network = Scripted(tokenizer, reciting(tokenizer, truth))
    decode(network.decoder(), tokenizer, Task([], "en", 5, draft=[*truth[:3], 999, *truth[4:]]), Cancellation())
    assert len(network.passes) <= 3
