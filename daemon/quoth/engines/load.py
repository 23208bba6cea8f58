"""Builds the engine that the settings ask for."""

import json
import shutil
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from quoth.engines.choice import Choice, EngineOrder, choose_model
from quoth.engines.cpu.network import CpuNetwork
from quoth.errors import QuothError, explain
from quoth.recognition import Engine, EngineInfo
from quoth.whisper.recognizer import WhisperEngine
from quoth.whisper.tokenizer import Tokenizer


def prepare_engine(order: EngineOrder) -> bool:
    """Download and prepare what is missing, and say whether anything was."""
    if order.engine == "remote" or (model := choose_model(order).model).prepared.exists():
        return False
    if order.engine == "npu":  # a refusal should not wait for a download
        from quoth.engines.npu.selftest import open_tested_device

        open_tested_device(order.npu_generation).device.close()
    model.prepare(order.threads)
    return True


def load_engine(order: EngineOrder, lanes: int = 1) -> Engine:
    """The threads are shared among `lanes` passes that will run side by side."""
    if order.engine == "remote":
        from quoth.engines.remote.engine import RemoteEngine

        return RemoteEngine(order)
    choice = choose_model(order)
    name, folder = choice.model.name, choice.model.prepared
    try:
        network = CpuNetwork(folder, -(-order.threads // lanes))
        tokenizer = Tokenizer(
            json.loads((folder / "tokenizer.json").read_bytes()),
            json.loads((folder / "generation_config.json").read_bytes()),
        )
    except Exception:
        shutil.rmtree(folder)
        raise QuothError("bad_model", f"The prepared copy of {name} was damaged; start again to rebuild it.") from None
    engine = WhisperEngine(network, tokenizer, EngineInfo("cpu", name, choice.reason, frozenset(tokenizer.languages)))
    if order.engine == "npu" or (order.engine == "auto" and (Path("/dev/accel").exists() or find_spec("pyxrt"))):
        _add_npu(engine, network, choice, order)
    elif order.engine == "auto":
        engine.info = replace(engine.info, engine_reason="There is no NPU in /dev/accel.")
    return engine


def _add_npu(engine: WhisperEngine, network: CpuNetwork, choice: Choice, order: EngineOrder) -> None:
    from quoth.engines.npu.accelerator import NpuAccelerator

    def back_to_the_cpu(error: Exception) -> None:
        engine.info = replace(engine.info, engine="cpu", engine_reason=explain(error).message)

    try:
        network.accelerator = npu = NpuAccelerator(network, choice.model, order, back_to_the_cpu)
        engine.info = replace(engine.info, engine="npu", engine_reason=npu.reason)
    except Exception as error:
        if order.engine == "npu":
            raise
        back_to_the_cpu(error)
