from quoth.dictation.stable import StableText


def updates(*texts):
    stable = StableText()
    return [stable.update(text) for text in texts]


def test_a_word_settles_when_two_partials_agree_past_it():
    assert updates("The cat.", "The cat sat.", "The cat sat down") == [
        ("", "The cat."),
        ("The", " cat sat."),
        ("The cat", " sat down"),
    ]


def test_text_goes_on_after_stable_words_are_heard_differently():
    *_, last = updates("I scream for it", "I scream for it now", "Icecream for it now please")
    assert "".join(last) == "I scream for it now please"


def test_unspaced_scripts_settle_by_character():
    assert updates("今日は晴", "今日は晴れです")[1] == ("今日は", "晴れです")
