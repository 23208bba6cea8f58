"""How clients find the daemon and prove that they may use it."""

import fcntl
import hashlib
import hmac
import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from quoth.errors import QuothError
from quoth.paths import address_file, token_file


def read_token() -> str:
    """The token from QUOTH_TOKEN, or else from its file, which is made on first use."""
    if token := os.environ.get("QUOTH_TOKEN", "").strip():
        return _checked(token, "QUOTH_TOKEN")
    path = token_file()
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Linked into place, so that two first starts agree and neither reads half a token.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(secrets.token_hex(24), file=draft, flush=True)
            os.link(draft.name, path)
    if path.stat().st_mode & 0o077:
        path.chmod(0o600)
    return _checked(path.read_text(encoding="utf-8-sig", errors="replace").strip(), str(path))


def _checked(token: str, place: str) -> str:
    if not re.fullmatch(r"[!-~]+", token):
        raise QuothError("bad_token", f"The token in {place} must be one word of ASCII; remove it to get a new one.")
    return token


def transcribe_only_token(token: str) -> str:
    """Derived, so that nothing more is stored and a new main token revokes it."""
    return hmac.new(token.encode(), b"transcribe-only", hashlib.sha256).hexdigest()[:48]


def proof_of(token: str, port: int, challenge: str) -> str:
    """Shows that the listener on `port` knows the token. With the port in it, it is useless to a relay."""
    return hmac.new(token.encode(), f"proof:{port}:{challenge}".encode(), hashlib.sha256).hexdigest()


@contextmanager
def publish_address(address: str) -> Iterator[bool]:
    """Tell clients where the daemon is, unless another already does. The lock ends with the process."""
    path = address_file()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.parent.stat().st_uid != os.getuid():
        raise QuothError("system", f"{path.parent} belongs to another user; set XDG_RUNTIME_DIR to your own.")
    with path.open("a") as file:
        if ours := _lock(file.fileno(), fcntl.LOCK_EX):
            file.truncate(0)
            print(address, file=file, flush=True)
        yield ours


def find_address() -> str | None:
    """The running daemon's address. A dead daemon's is ignored: its port may be someone else's by now."""
    with suppress(FileNotFoundError), address_file().open() as file:
        if os.fstat(file.fileno()).st_uid == os.getuid() and not _lock(file.fileno(), fcntl.LOCK_SH):
            return file.read().strip() or None
    return None


def _lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
