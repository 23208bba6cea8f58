"""Spoken commands, scripts and replacements, as the settings make them."""

import pytest

from quoth.dictation.context import Context
from quoth.dictation.writer import Writer
from quoth.recognition import Transcript
from quoth.settings import Settings


def write(heard, language="en", before="", after="", **settings):
    writer = Writer(Context(before), Settings(**settings).take_defaults(), after)
    return writer.write(heard, Transcript((), language), may_go_on=False) + writer.finish()


@pytest.mark.parametrize(
    ("heard", "language", "written"),
    [
        ("Hello, comma, how are you? Question mark.", "en", "Hello, how are you?"),
        ("Dear Sam comma new paragraph thanks for that period", "en", "Dear Sam,\n\nThanks for that."),
        ("It rained. New line. It stopped.", "en", "It rained.\nIt stopped."),
        ("First. Comma. Then more. Full stop. New-line.", "en", "First, then more.\n"),
        ("Use it, open parenthesis, or not, close parenthesis, comma, I said.", "en", "Use it, (or not), I said."),
        ("The commas and a periodic colony.", "en", "The commas and a periodic colony."),
        ("Hallo Komma Welt, Ausrufezeichen. Neue Zeile, gut.", "de", "Hallo, Welt!\nGut."),
        ("Tu viens point d’interrogation À la ligne, oui, point virgule non.", "fr", "Tu viens ?\nOui ; non."),
        ("Hola, coma, amigo. Punto y aparte. Adiós, punto.", "es", "Hola, amigo.\n\nAdiós."),
        ("Hallo comma Welt.", "de", "Hallo comma Welt."),
    ],
)
def test_spoken_commands(heard, language, written):
    assert write(heard, language, spoken_commands=True) == written
    assert write(heard, language) == heard


def test_commands_at_the_edges_of_a_take():
    assert write("New line.", before="One.", spoken_commands=True) == "\n"
    assert write("Comma, and two.", before="One", spoken_commands=True) == ", and two."
    assert write("Full stop.", before="One.", spoken_commands=True) == ""
    assert write("Done, period.", before="It is", after=" and", spoken_commands=True) == " done."


def test_a_user_adds_and_removes_commands():
    mine = {"spoken_commands": True, "commands": {"EN": {"dash": " —", "period": ""}, "it": {"virgola": ","}}}
    assert write("A period, dash, no comma less.", **mine) == "A period — no, less."
    assert write("Uno virgola due.", "it", **mine) == "Uno, due."


def test_chinese_keeps_to_one_script_and_japanese_is_left_alone():
    assert write("這個问题很難。", "zh") == "这个问题很难。"
    assert write("這個问题很难。", "zh", chinese_script="traditional") == "這個問題很難。"
    assert write("東京の問題。", "ja") == "東京の問題。"


def test_a_replacement_follows_the_case_heard():
    assert write("Colour, colour, COLOUR.", replacements={"colour": "color"}) == "Color, color, COLOR."


def test_punctuation_alone_is_no_text():
    assert write(" .") == ""
