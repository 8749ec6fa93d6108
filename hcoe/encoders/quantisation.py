"""Rewrites an ONNX model so that it multiplies by its weights in int8.

ONNX Runtime's own quantiser gives a whole batch one scale, so that a text's vector would depend on
the texts beside it. Here each token has a scale of its own, which also halves the error.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from hcoe.common.arrays import LARGEST_BYTE, Floats

_OWN_OPERATORS = "com.microsoft"
_CONSTANTS: dict[str, NDArray[Any]] = {
    "int8.one": np.array(1, np.float32),
    "int8.step": np.array(1 / LARGEST_BYTE, np.float32),
    "int8.zero": np.array(LARGEST_BYTE + 1, np.uint8),
}


def quantise(model: ModelProto) -> None:
    """Change `model` in place. Its tables of token vectors become float16."""
    graph, nodes = model.graph, list[NodeProto]()
    weights = {tensor.name: tensor for tensor in graph.initializer}
    matrices = {
        name
        for name, tensor in weights.items()
        if len(tensor.dims) == 2 and tensor.data_type == TensorProto.FLOAT
    }
    added, rounded = dict(_CONSTANTS), set()
    for node in graph.node:
        if node.op_type == "MatMul" and (name := node.input[1]) in matrices:
            added |= _rounded_weights(name, numpy_helper.to_array(weights[name]))
            if (tokens := node.input[0]) not in rounded:
                rounded.add(tokens)
                nodes += _rounding(tokens)
            nodes += _product(tokens, name, node.output[0])
        elif node.op_type == "Gather" and (name := node.input[0]) in matrices:
            added[f"{name}.half"] = numpy_helper.to_array(weights[name]).astype(np.float16)
            result = node.output[0]
            node.input[0], node.output[0] = f"{name}.half", f"{result}.half"
            nodes += [node, helper.make_node("Cast", node.output, [result], to=TensorProto.FLOAT)]
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    kept = [tensor for name, tensor in weights.items() if name in used]
    kept += [numpy_helper.from_array(array, name) for name, array in added.items()]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, kept))
    model.opset_import.append(helper.make_opsetid(_OWN_OPERATORS, 1))


def _rounded_weights(name: str, matrix: Floats) -> dict[str, NDArray[Any]]:
    """Give each column a scale at which no weight, and no pair of them, exceeds a byte.

    An x86 without VNNI adds each pair of products in 16 bits, which would otherwise overflow.
    """
    pairs = np.add.reduceat(matrix, np.arange(0, len(matrix), 2))
    scales = np.abs(np.vstack([matrix, pairs])).max(axis=0).clip(min=1e-20) / LARGEST_BYTE
    return {f"{name}.int8": np.rint(matrix / scales).astype(np.int8), f"{name}.scale": scales}


def _rounding(x: str) -> list[NodeProto]:
    """Compute `x.scale`, from each token's largest value, and the bytes `x.int8`."""
    return [
        helper.make_node("Abs", [x], [f"{x}.size"]),
        helper.make_node("ReduceMax", [f"{x}.size"], [f"{x}.largest"], axes=[-1]),
        helper.make_node("Mul", [f"{x}.largest", "int8.step"], [f"{x}.scale"]),
        helper.make_node("Div", ["int8.one", f"{x}.scale"], [f"{x}.gain"]),
        helper.make_node("Mul", [x, f"{x}.gain"], [f"{x}.scaled"]),
        helper.make_node("QuantizeLinear", [f"{x}.scaled", "int8.one", "int8.zero"], [f"{x}.int8"]),
    ]


def _product(x: str, weights: str, result: str) -> list[NodeProto]:
    inputs = [f"{x}.int8", f"{weights}.int8", "int8.one", f"{weights}.scale", "int8.zero"]
    return [
        helper.make_node("MatMulIntegerToFloat", inputs, [f"{result}.raw"], domain=_OWN_OPERATORS),
        helper.make_node("Mul", [f"{result}.raw", f"{x}.scale"], [result]),
    ]
