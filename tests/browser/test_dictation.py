"""Speech into the page, as a person would give it."""

import json
import wave
from pathlib import Path

import numpy as np
import pytest
import soxr
from playwright.sync_api import expect

from bench.desktop import pcm
from tests.browser.pad import Pad, launch
from tests.support import OTHER_SENTENCE, SENTENCE, trimmed, words

pytestmark = pytest.mark.slow


def starts(pad):
    messages = (json.loads(frame) for frame in pad.frames if isinstance(frame, str))
    return [message for message in messages if message["type"] == "start"]


def test_space_dictates_and_the_text_goes_only_where_it_is_sent(pad, say):
    page = pad.open().page
    assert (page.url, pad.tracks) == (pad.daemon.address + "/", [])
    page.get_by_label("Language").select_option(label="English")
    page.get_by_label("Glossary").fill("Szczecin")
    page.keyboard.press("Escape")
    with pad.holding():
        pad.daemon.desktop.speak(say(SENTENCE))
        pad.until(lambda: page.get_by_role("meter").evaluate("meter => meter.value") > 0.3)
        expect(page.locator("#mirror")).to_contain_text("Friday")
        looks = page.locator(".stable, .tentative").evaluate_all("all => all.map(e => getComputedStyle(e).fontStyle)")
        assert looks == ["normal", "italic"]
        assert pad.text == ""
    assert pad.text == SENTENCE
    assert starts(pad)[0].items() >= {"language": "en", "prompt": "Szczecin", "before": ""}.items()

    pad.button("Copy").click()
    expect(pad.notice).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == SENTENCE
    with page.expect_download() as download:
        pad.button("Download").click()
    assert Path(download.value.path()).read_text() == SENTENCE
    pad.button("Clear").click()
    assert pad.text == ""
    pad.box.press("Control+z")
    assert pad.text == SENTENCE

    stored = page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie, history.state])")
    assert not any(secret in stored for secret in ("report", "Szczecin", pad.daemon.token))
    assert all(url.removeprefix("blob:").startswith(pad.daemon.address) for url in pad.requests)
    pad.until(lambda: pad.tracks == ["ended"])


@pytest.fixture(params=["synthetic", "recorded"])
def speech(request, say):
    """Audio that begins with its first word, and its text."""
    if request.param == "synthetic":
        return trimmed(say(SENTENCE)), SENTENCE
    clips = (clip for clip in request.getfixturevalue("corpus") if "121-127105-0010" in clip.name)
    clip = next(clips, None) or pytest.skip("the recorded speech lacks LibriSpeech's 121-127105-0010")
    return trimmed(clip.audio), clip.text


def test_the_first_word_survives_a_cold_microphone_and_no_connection_yet(playwright, daemon, speech, tmp_path):
    audio, text = speech
    with wave.open(str(tmp_path / "speech.wav"), "wb") as file:
        file.setparams((1, 2, 48_000, 0, "NONE", ""))
        file.writeframes(pcm(soxr.resample(audio, 16_000, 48_000)))
    # This file plays from the moment at which the device opens.
    device = "--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={tmp_path}/speech.wav%noloop"
    with launch(playwright, daemon.desktop, *device) as browser:
        pad = Pad(browser.new_context(permissions=["microphone"]), daemon)
        pad.page.add_init_script("""
            const real = fetch, allowed = new Promise(resolve => window.allow = resolve);
            window.fetch = url => allowed.then(() => real(url));
        """)
        with pad.open(status="Connecting…").holding():
            pad.until(lambda: pad.page.get_by_role("meter").evaluate("meter => meter.value") > 0.3)
            pad.page.evaluate("allow()")
            expect(pad.page.locator("#mirror")).to_contain_text(words(text)[-1], ignore_case=True)
        assert words(pad.text) == words(text)


def test_dictation_replaces_the_selection_while_editing_and_can_be_undone(pad, say):
    keyboard = pad.open().page.keyboard
    pad.box.press_sequentially("<b>We</b> walked home before lunch.")
    assert pad.tracks == []
    pad.select(17, 21)
    keyboard.down("Control")
    with pad.holding():
        keyboard.up("Control")
        keyboard.down("Space")  # a repeat
        pad.hear(say("to the garden"))
    assert pad.text == "<b>We</b> walked to the garden before lunch."
    expect(pad.box).to_be_focused()
    assert pad.page.locator("b").count() == 0
    keyboard.press("Control+z")
    assert pad.text == "<b>We</b> walked home before lunch."


def test_words_keep_their_place_while_the_user_types_elsewhere(pad, say):
    pad.open().box.fill("Notes.")
    with pad.holding("F8"):
        pad.hear(say(SENTENCE))
        pad.select(0)
        pad.page.keyboard.type("My ")
    pad.page.keyboard.type("own ")
    assert pad.text == f"My own Notes. {SENTENCE}"


def test_a_tap_goes_hands_free_and_follows_the_cursor(pad, say):
    pad.open().tap("F8")
    pad.shows("Listening")
    expect(pad.button("Hands-free")).to_have_attribute("aria-pressed", "true")
    pad.hear(say(SENTENCE))
    pad.reads(SENTENCE)
    pad.select(0)
    pad.until(lambda: len(starts(pad)) == 2)
    pad.hear(say(OTHER_SENTENCE))
    pad.button("Stop").click()
    pad.shows("Ready")
    assert pad.text == f"{OTHER_SENTENCE} {SENTENCE}"


def test_takes_that_overlap_keep_their_order_and_spacing(pad, say):
    mouse = pad.open().page.mouse
    worker = pad.daemon.child()
    pad.button("Hold to talk").hover()
    worker.suspend()
    try:
        for sentence in (SENTENCE, OTHER_SENTENCE):
            mouse.down()
            pad.shows("Listening")
            pad.hear(say(sentence))
            mouse.up()
            pad.shows("Finishing…")
    finally:
        worker.resume()
    pad.shows("Ready")
    assert pad.text == f"{SENTENCE} {OTHER_SENTENCE}"


def test_escape_discards_and_leaving_the_window_ends_a_hold(pad, say):
    page = pad.open().page
    with pad.holding():
        pad.hear(say("Good morning."))
        expect(page.locator("#mirror")).to_contain_text("morning")
        page.keyboard.press("Escape")
    assert pad.text == ""
    with pad.holding():
        pad.hear(say("Good morning."))
        page.evaluate("dispatchEvent(new Event('blur'))")
        pad.shows("Ready")
    assert words(pad.text) == ["good", "morning"]


def test_the_keyboard_alone_works_the_controls(pad):
    page = pad.open().page
    pad.box.press("Tab")
    page.keyboard.press("Space")
    expect(pad.button("Live captions")).to_have_attribute("aria-pressed", "true")
    assert pad.tracks == []
    pad.button("Hold to talk").press("Enter")
    pad.shows("Listening")
    page.keyboard.press("Enter")
    pad.shows("Ready")


def test_a_chosen_microphone_is_used_and_a_silent_one_is_reported(pad):
    with pad.open().holding():
        pad.hear(np.zeros(24_000, np.float32))
    expect(pad.notice).to_contain_text("muted")
    choice = pad.page.get_by_label("Microphone")
    (device,) = choice.select_option(index=1)
    with pad.holding():
        pad.hear(np.zeros(8_000, np.float32))
    assert pad.tracks[0] == "ended"
    assert pad.page.evaluate("tracks[1].getSettings().deviceId") == device


def test_a_denied_microphone_is_explained_and_can_be_allowed_later(pad, context):
    context.clear_permissions()
    context.grant_permissions([])
    pad.open().button("Hands-free").click()
    expect(pad.notice).to_contain_text("denied")
    pad.shows("Microphone denied")
    context.grant_permissions(["microphone"])
    pad.button("Hands-free").click()
    pad.shows("Listening")
    expect(pad.notice).to_be_empty()


def test_an_unplugged_microphone_is_not_replaced_by_the_speakers(pad, say):
    pad.open().button("Hands-free").click()
    pad.shows("Listening")
    pad.hear(say("Good morning."))
    pad.daemon.desktop.unplug()
    try:
        expect(pad.notice).to_contain_text("disconnected")
        pad.shows("Ready")
        assert (words(pad.text), pad.tracks) == (["good", "morning"], ["ended"])
        pad.button("Hands-free").click()
        pad.shows("No microphone")
    finally:
        pad.daemon.desktop.plug_in()
    # About one time in fifty, Chromium refuses a replugged device to every page until it is plugged in once more.
    for _ in range(3):
        pad.button("Hands-free").click()
        pad.until(lambda: pad.status.inner_text() == "Listening" or "NotReadableError" in pad.notice.text_content())
        if pad.status.inner_text() == "Listening":
            break
        pad.daemon.desktop.unplug()
        pad.daemon.desktop.plug_in()
        pad.page.reload()
        pad.shows("Ready")
    pad.shows("Listening")


def test_captions_show_the_daemons_own_takes(pad, socket, say):
    pad.open().button("Live captions").click()
    pad.until(lambda: '{"type": "watch"}' in pad.frames)
    socket.send("start", source="microphone")
    socket.until("listening")
    pad.hear(say(SENTENCE))
    log = pad.page.get_by_role("log")
    expect(log.locator(".stable")).to_contain_text("Please")
    socket.send("stop")
    expect(log.locator(".stable")).to_have_count(0)
    expect(log).to_have_text(SENTENCE)
    assert (pad.text, pad.tracks) == ("", [])


def test_long_right_to_left_text_fits_a_phone_and_the_mirror_wraps_like_the_box(pad):
    pad.page.set_viewport_size({"width": 320, "height": 640})
    pad.open().box.fill("مرحبا بالعالم، هذا نص طويل. " * 40 + "\n" + "x" * 200 + "\n")
    assert pad.box.evaluate("box => [getComputedStyle(box).direction, box.scrollHeight - box.clientHeight]") == [
        "rtl",
        0,
    ]
    assert pad.page.evaluate("document.documentElement.scrollWidth") == 320
    expect(pad.button("Hold to talk")).to_be_in_viewport(ratio=1)
