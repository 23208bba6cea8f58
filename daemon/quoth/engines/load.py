"""Builds an engine from a prepared model."""

import json
import shutil

from quoth.engines.choice import Choice
from quoth.engines.cpu.network import CpuNetwork
from quoth.errors import QuothError
from quoth.recognition import EngineInfo
from quoth.whisper.recognizer import WhisperEngine
from quoth.whisper.tokenizer import Tokenizer


def load_engine(choice: Choice, threads: int) -> WhisperEngine:
    name, folder = choice.model.name, choice.model.prepared
    try:
        network = CpuNetwork(folder, threads)
        tokenizer = Tokenizer(
            json.loads((folder / "tokenizer.json").read_bytes()),
            json.loads((folder / "generation_config.json").read_bytes()),
        )
    except Exception:
        shutil.rmtree(folder)
        raise QuothError("bad_model", f"The prepared copy of {name} was damaged; start again to rebuild it.") from None
    return WhisperEngine(network, tokenizer, EngineInfo("cpu", name, choice.reason, frozenset(tokenizer.languages)))
