"""Our streams equal FastFlowLM's own, byte for byte."""

import hashlib

import pytest

from quoth.engines.npu.kernels import manifests
from quoth.engines.npu.streams import attention_stream, matmul_stream


@pytest.mark.parametrize(
    ("shape", "size", "sha256"),
    [
        ((1536, 1280, 1280), 28304, "41ab6f7e6e6ea38654e3959e6ea7d9b83d5cef25687d86c9cd5e134020b9c28d"),
        ((1536, 1280, 1280, 1638400), 28304, "061666d95e5f8e8880de6db337bb332863859f00e1fec0ff6b35d2208083a7cc"),
        ((1536, 1280, 5120), 110864, "9b9cb46c691eac72546849d47ccdfa208412cfd52d55ec438e7e598db9da4f7a"),
        ((1536, 5120, 1280), 28304, "06986cc9dac08884c28bec780aa0c99cafe9281993b93f76094e0b99c2a7d32d"),
        ((1536, 768, 768), 17296, "481b1a829bbf78a7ff9b9bcb1685d9272547c5f12881d50bfe2f403ecd29cfb1"),
        ((1536, 3072, 768), 17296, "3dd18b2a69de614d6b4035d137000e5a3e520960e8e9ec294bd11ff2aae7615c"),
        ((3072, 512, 1280), 55824, "9e412fe5747f360fd6ce782bb55b54ac383262d72f2731c3cec4138cf2469982"),
        ((768, 1280, 3840), 42064, "4a3085f37c14689888c812b742af60f38044c10b66dd99762882d8ac1f68d23c"),
        ((768, 512, 2048), 22800, "40d74de817c23fa99d6e23194c0bd90f1cd6ef9a4221d223eb5249d30f0d7209"),
        (None, 49264, "5dfdc29c24dde96eb0555c639b2745951507462ba949899152429f5cf2a40fa7"),
    ],
)
def test_generation_1(shape, size, sha256):
    stream = matmul_stream(manifests()[1], *shape) if shape else attention_stream(manifests()[1], 20, 1536, 1500)
    assert (len(stream), hashlib.sha256(stream).hexdigest()) == (size, sha256)
