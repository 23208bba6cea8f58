import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from quoth.engines.npu import kernels
from quoth.errors import QuothError


def test_a_download_is_kept_only_with_the_right_hash(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "*")
    hashes = {name: hashlib.sha256(name.encode()).hexdigest() for name in kernels.FILES}
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        manifest = replace(kernels.manifests()[1], download=f"http://127.0.0.1:{server.server_port}", sha256=hashes)
        monkeypatch.setitem(kernels.manifests(), 1, manifest)
        with pytest.raises(QuothError, match="404"):
            kernels.download_kernels()
        (tmp_path / kernels.MATMUL).write_text(kernels.MATMUL)
        (tmp_path / kernels.ATTENTION).write_text("something else")
        with pytest.raises(QuothError, match="wrong hash"):
            kernels.download_kernels()
        assert not (tmp_path / "data").exists()
        (tmp_path / kernels.ATTENTION).write_text(kernels.ATTENTION)
        monkeypatch.setenv("FLM_XCLBIN_PATH", str(kernels.download_kernels()))
        server.shutdown()
    assert kernels.find_kernels().manifest.generation == 1


def test_they_are_found_beside_a_portable_flm(npu, monkeypatch):
    monkeypatch.delenv("FLM_XCLBIN_PATH")
    (npu.folder / "flm").touch(0o755)
    monkeypatch.setenv("PATH", str(npu.folder))
    found = kernels.find_kernels()
    assert found.folder.is_relative_to(npu.folder) and found.manifest is None
