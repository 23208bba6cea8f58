"""Whisper's encoder on AMD's XDNA2 NPU, through pyxrt and FastFlowLM's kernels."""
