"""`quoth models`."""

from quoth.engines.choice import Choice, choose_model
from quoth.engines.models import NAMES, Model, prepared_root
from quoth.errors import QuothError
from quoth.settings import Settings


def prepared_choice(settings: Settings) -> Choice:
    choice = choose_model(settings.engine_order())
    if not choice.model.prepared.exists():
        choice.model.prepare(settings.threads)
    return choice


def list_models() -> None:
    names = {Model.named(name).prepared: name for name in NAMES}
    for folder in sorted(prepared_root().glob("[!.]*/")):
        names.setdefault(folder, folder.name.replace("--", "/"))
    for folder, name in names.items():
        megabytes = sum(file.stat().st_size for file in folder.glob("*")) / 1e6
        print(f"{name:16} {f'ready, {megabytes:.0f} MB' if megabytes else '-'}")


def remove_model(name: str) -> None:
    model = Model.named(name)
    if not model.remove():
        raise QuothError("bad_model", f"{name} is not on this machine; `quoth models` lists what is.")
    print(f"Removed {name}.")
    if isinstance(model.source, str):
        print(f"Its download is in a cache that other programs share; `hf cache rm model/{model.source}` frees that.")
