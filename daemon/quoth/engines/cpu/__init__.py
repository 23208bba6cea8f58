"""Whisper on the CPU, as 8-bit ONNX Runtime graphs built from the safetensors."""
