"""`quoth models`."""

from quoth.engines.choice import choose_model
from quoth.engines.models import NAMES, Model, prepared_root
from quoth.engines.npu.kernels import TERMS, download_kernels
from quoth.errors import QuothError
from quoth.settings import Settings


def pull_model(settings: Settings) -> None:
    if settings.engine == "remote":
        print("The remote engine needs no model on this machine.")
        return
    model = choose_model(settings.engine_order()).model
    model.prepare(settings.threads)
    print(f"{model.name} is ready.")


def pull_kernels() -> None:
    print(f"The NPU kernels are FastFlowLM's, and not open source. Their terms: {TERMS}")
    print(f"Saved in {download_kernels()}.")


def list_models() -> None:
    names = {Model.named(name).prepared: name for name in NAMES}
    for folder in sorted(prepared_root().glob("[!.]*/")):
        names.setdefault(folder, folder.name.replace("--", "/"))
    for folder, name in names.items():
        megabytes = sum(file.stat().st_size for file in folder.rglob("*")) / 1e6
        print(f"{name:16} {f'ready, {megabytes:.0f} MB' if megabytes else '-'}")


def remove_model(name: str) -> None:
    model = Model.named(name)
    if not model.remove():
        raise QuothError("bad_model", f"{name} is not on this machine; `quoth models` lists what is.")
    print(f"Removed {name}.")
    if isinstance(model.source, str):
        print(f"Its download is in a cache that other programs share; `hf cache rm model/{model.source}` frees that.")
