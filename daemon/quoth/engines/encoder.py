"""The order of the steps in Whisper's encoder, for whatever does their arithmetic."""

from typing import Protocol, TypeVar

from quoth.engines.checkpoint import Shape

Rows = TypeVar("Rows")


class EncoderSteps(Protocol[Rows]):
    """Weights are given by their names in the checkpoint."""

    def convolve(self, x: Rows, name: str, stride: int) -> Rows:
        """A convolution over three frames, and GELU."""

    def add_positions(self, x: Rows, name: str) -> Rows: ...

    def attend(self, x: Rows, norm: str, attention: str, layer: int) -> Rows:
        """A layer norm and self-attention, without the projection that follows it."""

    def expand(self, x: Rows, norm: str, name: str) -> Rows:
        """A layer norm, a linear layer and GELU."""

    def add(self, residual: Rows, x: Rows, name: str) -> Rows:
        """The residual, plus `x` through a linear layer."""

    def hand_over(self, x: Rows, norm: str, attention: str, layer: int) -> None:
        """A layer norm, and the keys and values by which a decoder layer hears the audio."""


def feed_forward(steps: EncoderSteps[Rows], x: Rows, layer: str) -> Rows:
    return steps.add(x, steps.expand(x, f"{layer}.final_layer_norm", f"{layer}.fc1"), f"{layer}.fc2")


def run_encoder(steps: EncoderSteps[Rows], shape: Shape, features: Rows) -> None:
    x = steps.convolve(steps.convolve(features, "encoder.conv1", 1), "encoder.conv2", 2)
    x = steps.add_positions(x, "encoder.embed_positions.weight")
    for index in range(shape.encoder_layers):
        layer = f"encoder.layers.{index}"
        attended = steps.attend(x, f"{layer}.self_attn_layer_norm", f"{layer}.self_attn", index)
        x = feed_forward(steps, steps.add(x, attended, f"{layer}.self_attn.out_proj"), layer)
    for index in range(shape.decoder_layers):
        steps.hand_over(x, "encoder.layer_norm", f"decoder.layers.{index}.encoder_attn", index)
