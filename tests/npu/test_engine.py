"""The NPU engine, on the stand-in."""

import json
import re

import numpy as np
import pytest

from bench.corpus import spread
from bench.daemon import QUOTH, Daemon
from bench.drivers import Socket
from bench.scoring import error_rate
from quoth.engines.npu import accelerator, checks, device
from quoth.engines.npu.selftest import open_tested_device
from quoth.errors import QuothError
from quoth.recognition import Cancellation
from quoth.settings import Settings
from quoth.whisper.network import Effort
from tests.support import SENTENCE, STORY, engine_for, hear, words


@pytest.mark.parametrize(("generation", "hides_padding"), [(1, True), (1, False), (2, True)])
def test_the_self_test_finds_the_generation_once(npu, generation, hides_padding):
    npu.install(generation, hides_padding)
    tested = open_tested_device(None)
    tested.device.close()
    assert tested.manifest.generation == generation and 0 < max(tested.errors.values()) < 0.1
    assert [path.read_text() for path in npu.folder.glob("xclbins-*")] == [str(generation)]


@pytest.mark.parametrize(("real", "named"), [(1, 2), (2, 1)])
def test_a_wrong_generation_is_caught(npu, real, named):
    npu.install(real)
    with pytest.raises(QuothError, match=r"wrong numbers|did not complete"):
        open_tested_device(named)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("hang", "did not complete"),
        ("freeze", "hung"),
        ("crash", "pyxrt crashed"),
        ("no sync to the device", "matmul gives wrong numbers"),
        ("no sync from the device", "matmul gives wrong numbers"),
        ("wrong attention", "attention gives wrong numbers"),
        ("no device", "/dev/accel"),
        ("XDNA1", "not XDNA2"),
        ("memlock", "memlock"),
    ],
)
def test_a_fault_at_the_start_is_named(npu, monkeypatch, fault, cause):
    npu.fail(fault)
    if fault == "freeze":
        monkeypatch.setattr(device, "REPLY_SECONDS", 3)
    with pytest.raises(QuothError, match=cause):
        open_tested_device(2)


def test_auto_goes_on_with_the_cpu_where_a_forced_npu_refuses(npu, say):
    npu.fail("hang")
    with pytest.raises(QuothError, match="self-test does not settle it"):
        engine_for("base", "npu")
    engine = engine_for("base", "auto")
    assert engine.info.engine == "cpu" and "did not complete" in engine.info.engine_reason
    assert hear(engine, say(SENTENCE)).text == SENTENCE
    engine_for("tiny.en")  # prepared, or the NPU would be tested before the download
    with pytest.raises(QuothError, match="too narrow"):
        engine_for("tiny.en", "npu")


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["hang", "wrong matmul", "wrong attention", "no sync from the device"])
def test_a_fault_in_mid_run_never_reaches_the_text(npu, say, fault):
    engine = engine_for("base", "npu", npu_generation=2)
    npu.fail(fault)
    assert hear(engine, say(SENTENCE)).text == SENTENCE
    assert engine.info.engine == "cpu" and "NPU" in engine.info.engine_reason


@pytest.mark.slow
def test_auto_gives_the_npu_only_what_it_is_faster_at(npu, monkeypatch, say):
    def timed(cpu, half, whole):
        times = iter([cpu, cpu, half, whole])
        monkeypatch.setattr(accelerator, "_seconds", lambda *_: next(times))
        return engine_for("base", "auto", npu_generation=2)

    assert "slower than the CPU" in timed(0.2, 1, 2).info.engine_reason
    engine = timed(0.2, 0.4, 0.8)
    assert engine.info.engine == "npu" and "from 8 s" in engine.info.engine_reason
    npu.fail("crash")
    hear(engine, say(SENTENCE))
    assert engine.info.engine == "npu"
    hear(engine, say(STORY)[:160_000])
    assert "crashed" in engine.info.engine_reason


@pytest.mark.slow
def test_both_window_sizes_give_the_decoder_what_the_cpu_does(npu, engine, say):
    on_npu = engine_for("base", "npu", npu_generation=2)
    for effort in (Effort.AUDIO, Effort.WINDOW):
        windows = [each._network.window(growing=False) for each in (engine, on_npu)]
        for window in windows:
            window.encode(say(SENTENCE), effort, Cancellation())
        ours, theirs = (window.heard["audio_values5"][:, 48:] for window in windows)
        assert 0 < np.linalg.norm(ours - theirs) < 0.25 * np.linalg.norm(ours)


@pytest.mark.slow
@pytest.mark.parametrize("generation", [1, 2])
def test_base_is_as_accurate_as_on_the_cpu(npu, engine, corpus, generation):
    npu.install(generation)
    on_npu = engine_for("base", "npu", npu_generation=generation)
    clips = spread([clip for clip in corpus if clip.language == "en" and clip.seconds > 2], 20)
    cpu, ours = (error_rate((clip, hear(each, clip.audio).text) for clip in clips) for each in (engine, on_npu))
    print(f"CPU {cpu:.2f}%, NPU {ours:.2f}%")
    assert on_npu.info.engine == "npu" and ours <= cpu + 1


@pytest.mark.slow
def test_turbo(npu, say):
    npu.install(1)
    engine = engine_for("large-v3-turbo", "npu", npu_generation=1)
    assert words(hear(engine, say(SENTENCE)).text) == words(SENTENCE) and engine.info.engine == "npu"


@pytest.mark.slow
def test_the_daemon_finds_it_and_status_says_why_it_left_it(npu, desktop, say):
    desktop.environment |= npu.environment | {"QUOTH_NPU_GENERATION": "2"}
    daemon = Daemon(desktop, "--model", "base", "--engine", "npu")
    with Socket(daemon) as socket:
        assert socket.dictate(say(SENTENCE)).text == SENTENCE and daemon.get("/health")[1]["engine"] == "npu"
        daemon.child("driver.py").kill()
        assert socket.dictate(say(SENTENCE), before="").text == SENTENCE
    assert re.search(r"engine +cpu .*pyxrt crashed", desktop.run(QUOTH, "status").stdout)


@pytest.mark.slow
def test_the_doctors_report_has_times_and_nothing_private(npu, desktop):
    secrets = {"QUOTH_MICROPHONE": "secret", "QUOTH_GLOSSARY": "secret", "QUOTH_TOKEN": "secret"}
    desktop.environment |= npu.environment | secrets | {"QUOTH_NPU_GENERATION": "2", "QUOTH_MODEL": "base"}
    result = desktop.run(QUOTH, "doctor", "--json", "--report", str(desktop.home / "report.json"))
    states = {check["part"]: check["state"] for check in json.loads(result.stdout)["checks"]}
    assert (result.returncode, states["microphone"], states["bus"], states["npu self-test"]) == (
        1,
        *["failed"] * 2,
        "ok",
    )
    report = (desktop.home / "report.json").read_text()
    assert "matmul off by" in report and "host arithmetic" in report
    assert "secret" not in report and str(desktop.home) not in report


def test_the_doctor_reads_the_driver_and_firmware(tmp_path, monkeypatch):
    card = tmp_path / "0000:c5:00.1"
    card.mkdir()
    for name, value in {"vendor": "0x1022", "device": "0x17f0", "fw_version": "1.0.0.63"}.items():
        (card / name).write_text(value + "\n")
    (card / "driver").symlink_to("../drivers/amdxdna")
    monkeypatch.setattr(checks, "PCI", tmp_path)
    monkeypatch.setattr(checks, "NODES", tmp_path / "none")
    found = {each.part: each for each in checks.findings(Settings().engine_order(), timed=False)}
    states = [found[f"npu {part}"].state for part in ("device", "driver", "firmware", "permissions")]
    assert states == ["ok", "ok", "failed", "failed"] and "1.1" in found["npu firmware"].fix
