"""A small builder for ONNX graphs whose weights go straight to a file beside them."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

Value = str  # the name of a tensor in the graph

_RUNTIME_OPS = {"FusedMatMul", "Gelu", "MatMulIntegerToFloat", "MultiHeadAttention"}
_INLINE_BYTES = 16_384
_ALIGNMENT = 65_536  # lets the runtime map each weight on its own, and drop it once packed


class Graph:
    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._names = (f"t{number}" for number in count())
        self._public: dict[Value, str] = {}
        self._nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.inputs: list[ValueInfoProto] = []
        self.outputs: list[ValueInfoProto] = []

    def input(self, name: str, kind: int = TensorProto.FLOAT) -> Value:
        self.inputs.append(helper.make_tensor_value_info(name, kind, None))
        return name

    def index_input(self, name: str) -> Value:
        return self.input(name, TensorProto.INT64)

    def half_input(self, name: str) -> Value:
        """Stored in 16 bits, and computed with in 32."""
        return self.op("Cast", self.input(name, TensorProto.FLOAT16), to=TensorProto.FLOAT)

    def half_output(self, name: str, value: Value) -> None:
        self.output(name, self.op("Cast", value, to=TensorProto.FLOAT16), TensorProto.FLOAT16)

    def output(self, name: str, value: Value, kind: int = TensorProto.FLOAT) -> None:
        """Give `value` a public name, by renaming it: an Identity node would copy it."""
        self._public[value] = name
        self.outputs.append(helper.make_tensor_value_info(name, kind, None))

    def finished_nodes(self) -> list[NodeProto]:
        for node in self._nodes:
            for names in (node.input, node.output):
                names[:] = [self._public.get(name, name) for name in names]
        return self._nodes

    def op(self, kind: str, *operands: Value | ArrayLike, **attributes: Any) -> Value:
        return self._node(kind, operands, 1, attributes)[0]

    def split(self, value: Value, widths: list[int]) -> list[Value]:
        return self._node("Split", (value, widths), len(widths), {"axis": -1})

    def _node(
        self, kind: str, operands: tuple[Value | ArrayLike, ...], results: int, attributes: dict[str, Any]
    ) -> list[Value]:
        inputs = [item if isinstance(item, Value) else self._constant(item) for item in operands]
        outputs = [next(self._names) for _ in range(results)]
        domain = "com.microsoft" if kind in _RUNTIME_OPS else ""
        self._nodes.append(helper.make_node(kind, inputs, outputs, domain=domain, **attributes))
        return outputs

    def _constant(self, data: ArrayLike) -> Value:
        array, name = np.asarray(data), next(self._names)
        if array.nbytes <= _INLINE_BYTES:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        offset = self._weights.seek(-self._weights.tell() % _ALIGNMENT, 1)
        place = {"location": Path(self._weights.name).name, "offset": offset, "length": array.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._weights.write(array.tobytes())
        self.constants.append(tensor)
        return name


@contextmanager
def build_graph(path: Path) -> Iterator[Graph]:
    with path.with_suffix(".weights").open("wb") as weights:
        graph = Graph(weights)
        yield graph
    body = helper.make_graph(graph.finished_nodes(), path.stem, graph.inputs, graph.outputs, graph.constants)
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    path.write_bytes(helper.make_model(body, opset_imports=opsets, ir_version=10).SerializeToString())
