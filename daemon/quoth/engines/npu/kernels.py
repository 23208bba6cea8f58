"""Finds the kernel binaries, and knows their generations from the manifests."""

import hashlib
import os
import shutil
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from quoth.errors import QuothError
from quoth.paths import data_dir

MATMUL, ATTENTION = FILES = ("encoder_mm.xclbin", "encoder_attn.xclbin")
TERMS = "https://github.com/ROCm/FastFlowLM (README.md and TERMS.md)"
_SUBFOLDER = "Whisper-V3-Turbo-NPU2"


@dataclass(frozen=True)
class Manifest:
    generation: int
    seen_in: str
    matmul_parameters: int
    attention_parameters: int
    flexible_attention: bool
    rounds_down: bool
    download: str = ""
    sha256: dict[str, str] = field(default_factory=dict, hash=False)


@cache
def manifests() -> dict[int, Manifest]:
    paths = sorted(Path(__file__).with_name("xclbins").glob("*.toml"))
    return {each.generation: each for each in (Manifest(**tomllib.loads(path.read_text())) for path in paths)}


@dataclass(frozen=True)
class Kernels:
    folder: Path
    sha256: dict[str, str]

    @property
    def manifest(self) -> Manifest | None:
        return next((each for each in manifests().values() if each.sha256 == self.sha256), None)


def find_kernels() -> Kernels:
    roots = [Path(os.environ["FLM_XCLBIN_PATH"])] if os.environ.get("FLM_XCLBIN_PATH") else []
    if flm := shutil.which("flm"):
        roots += [Path(flm).resolve().parent, Path(flm).resolve().parent.parent / "share/flm"]
    for root in (*roots, Path("/opt/fastflowlm/share/flm"), data_dir()):
        for folder in (root / "xclbins" / _SUBFOLDER, root / _SUBFOLDER, root):
            if all((folder / name).is_file() for name in FILES):
                return Kernels(folder, {name: _hash((folder / name).read_bytes()) for name in FILES})
    raise QuothError("no_npu", "The NPU's xclbins were not found; install FastFlowLM, or run `quoth models kernels`.")


def download_kernels() -> Path:
    import httpx2

    manifest = [each for each in manifests().values() if each.download][-1]
    folder = data_dir() / "xclbins" / _SUBFOLDER
    contents = {}
    for name, expected in manifest.sha256.items():
        try:
            response = httpx2.get(f"{manifest.download}/{name}", follow_redirects=True, timeout=30)
            contents[name] = response.raise_for_status().content
        except httpx2.HTTPError as error:
            cause = str(error).partition("\n")[0]
            raise QuothError("download_failed", f"Could not download {name} ({cause}); check the network.") from None
        if _hash(contents[name]) != expected:
            raise QuothError("download_failed", f"The download of {name} has the wrong hash, and was not kept.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (draft := folder / f".{name}").write_bytes(content)
        draft.replace(folder / name)
    return folder


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
