import json
import re
from pathlib import Path

import av
import numpy as np
import pytest
import soxr

from bench.corpus import Clip, read_audio
from bench.daemon import QUOTH
from bench.desktop import save_wav
from bench.scoring import count_errors
from tests.support import OTHER_SENTENCE, SENTENCE, STORY, silence, words


def save(path, audio, codec="pcm_s16le", rate=16_000):
    """In stereo, with the speech on the right only."""
    samples = soxr.resample(audio, 16_000, rate)
    frame = av.AudioFrame.from_ndarray(np.stack([0 * samples, samples]), "fltp", "stereo")
    frame.sample_rate = rate
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate)
        file.mux(stream.encode(frame) + stream.encode(None))
    return str(path)


@pytest.fixture
def transcribe(desktop):
    return lambda *arguments, **options: desktop.run(QUOTH, "transcribe", "--model", "base", *arguments, **options)


def test_common_formats_and_bad_files_among_them(transcribe, say, tmp_path):
    kinds = {"wav": "pcm_s24le", "flac": "flac", "mp3": "mp3", "m4a": "aac", "ogg": "libopus", "webm": "libopus"}
    good = [save(tmp_path / f"[a]: b.{end}", say(SENTENCE), codec, 48_000) for end, codec in kinds.items()]
    (tmp_path / "notes.wav").write_text("not audio")
    (tmp_path / "empty.mp3").touch()
    (tmp_path / "list.ffconcat").write_text("ffconcat version 1.0\nfile other.wav\n")
    save(tmp_path / "other.wav", say(OTHER_SENTENCE))
    bad = [str(tmp_path / name) for name in ("missing.wav", "notes.wav", "empty.mp3", "list.ffconcat", "")]
    result = transcribe(*bad[:2], *good, *bad[2:])
    assert result.stdout.splitlines() == [SENTENCE] * len(good) and result.returncode == 1
    assert all(path in line for path, line in zip(bad, result.stderr.splitlines(), strict=True))


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.m4a", "alac")])
def test_standard_input_language_and_prompt(desktop, say, tmp_path, name, codec):
    path = save(tmp_path / name, say("We asked Katrin to review the plan."), codec)
    command = f"cat {path} | {QUOTH} transcribe - --model base --format json --language en --prompt Catryn."
    result = json.loads(desktop.run("sh", "-c", command).stdout)
    assert "Catryn" in result["text"] and result["language"] == "en"


@pytest.mark.parametrize("output", ["srt", "vtt"])
def test_subtitles_keep_the_files_times(transcribe, say, tmp_path, output):
    audio = np.concatenate([silence(61), say(SENTENCE), silence(30), say(OTHER_SENTENCE)])
    text = transcribe(save(tmp_path / "a.wav", audio), "--format", output).stdout
    time = r"00:01:(\d\d)" + {"srt": ",", "vtt": r"\."}[output] + r"\d{3}"
    (start, _, first), (later, _, second) = re.findall(f"{time} --> {time}\n(.*)\n\n", text)
    assert text.startswith({"srt": "1\n", "vtt": "WEBVTT\n\n"}[output])
    assert (first, second) == (SENTENCE, OTHER_SENTENCE) and start in ("00", "01") and later in ("33", "34")


@pytest.mark.parametrize("output", ["text", "json"])
def test_d6_a_long_file_gives_each_word_once(transcribe, say, tmp_path, output):
    result = transcribe(save(tmp_path / "a.wav", say(STORY)), "--format", output)
    text = json.loads(result.stdout)["text"] if output == "json" else result.stdout
    assert abs(len(words(text)) - len(words(STORY))) <= 2 and result.stderr == ""
    assert count_errors(Clip("", "en", "", STORY, None), text)[0] <= 6


def test_tags_in_an_old_encoding(tmp_path, say):
    path = Path(save_wav(tmp_path / "tagged.wav", say(SENTENCE)))
    content, tags = path.read_bytes(), b"LIST\x12\0\0\0INFOINAM\x06\0\0\0Gr\xfc\xdfe\0"
    path.write_bytes(content[:36] + tags + content[36:])
    assert len(read_audio(path)) == len(say(SENTENCE))
