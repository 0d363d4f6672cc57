"""Writes an encoder's weights as an int8 ONNX graph that reads one sequence at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from crmrules.detect.model import layout
from crmrules.detect.model.layout import WIDTH, Floats, Positions

Weights = Mapping[str, Floats]
Pair = tuple[Floats, Floats]

_MICROSOFT = "com.microsoft"
# Seven bits, because AVX2 overflows on eight and would give other results than other processors.
_WEIGHT_RANGE = 63
_INPUTS: dict[str, tuple[int, list[str | int]]] = {
    "words": (TensorProto.FLOAT, ["tokens", WIDTH]),
    "hints": (TensorProto.FLOAT, ["tokens", len(layout.HINTS)]),
    "pairs": (TensorProto.INT64, ["tokens", "tokens"]),
    "places": (TensorProto.INT64, ["tokens"]),
}


def _product(left: Floats, right: Floats) -> Floats:
    """In double precision, because single-precision sums change with BLAS's number of threads."""
    return (left.astype(np.float64) @ right.astype(np.float64)).astype(np.float32)


class _Graph:
    def __init__(self, weights: Weights, adapter: Weights, epsilon: float) -> None:
        self._weights, self._adapter, self._epsilon = weights, adapter, epsilon
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node. An input is the name of an earlier output, or an array."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                name = f"c{len(self._constants)}"
                self._constants.append(numpy_helper.from_array(np.asarray(value), name))
                value = name
            names.append(value)
        out = f"n{len(self._nodes)}"
        # onnxruntime 1.20 and 1.21 fail to optimize a graph whose nodes have no names.
        self._nodes.append(helper.make_node(kind, names, [out], out, **attributes))
        return out

    def pair(self, name: str) -> Pair:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def adapted(self, key: str, *names: str) -> Pair:
        """The named linear layers stacked, with the adapter's change merged in."""
        weight, bias = (np.concatenate(part) for part in zip(*map(self.pair, names), strict=True))
        if f"{key}.a" in self._adapter:
            weight = weight + _product(self._adapter[f"{key}.b"], self._adapter[f"{key}.a"])
        return weight, bias

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        """Scales each token apart, so that one token's outliers do not blur the others."""
        scale = (np.abs(weight).max(axis=1) / _WEIGHT_RANGE).clip(1e-12).astype(np.float32)
        whole = np.round(weight.T / scale).astype(np.int8)
        size = self.op("ReduceMax", self.op("Abs", x), axes=[-1])
        size = self.op("Max", size, np.float32(1e-6))
        even = self.op("Div", x, size)
        product = self.op("DynamicQuantizeMatMul", even, whole, scale, domain=_MICROSOFT)
        return self.op("Add", self.op("Mul", product, size), bias)

    def exact_linear(self, x: str, weight: Floats, bias: Floats) -> str:
        return self.op("Gemm", x, weight, bias, transB=1)

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain=_MICROSOFT)

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.pair(name), epsilon=self._epsilon)

    def heads(self, x: str, projections: Pair, count: int) -> list[str]:
        """Queries, keys and values, each as [heads, tokens, width / heads]."""
        split = self.op("Reshape", self.linear(x, *projections), [-1, 3, count, WIDTH // count])
        stacked = self.op("Transpose", split, perm=[1, 2, 0, 3])
        return [self.op("Gather", stacked, np.int64(index)) for index in range(3)]

    def flipped(self, x: str) -> str:
        return self.op("Transpose", x, perm=[0, 2, 1])

    def finish_layer(self, x: str, scores: str, v: str, at: str, index: int) -> str:
        mixed = self.op("MatMul", self.op("Softmax", scores), v)
        mixed = self.op("Reshape", self.op("Transpose", mixed, perm=[1, 0, 2]), [-1, WIDTH])
        out = self.linear(mixed, *self.adapted(f"{index}.out", f"{at}.attention.output.dense"))
        x = self.norm(self.op("Add", x, out), f"{at}.attention.output.LayerNorm")
        inner = self.gelu(self.linear(x, *self.adapted(f"{index}.up", f"{at}.intermediate.dense")))
        out = self.linear(inner, *self.adapted(f"{index}.down", f"{at}.output.dense"))
        return self.norm(self.op("Add", x, out), f"{at}.output.LayerNorm")

    def head(self, x: str) -> str:
        own = self._adapter
        x = self.gelu(self.exact_linear(x, own["head.hidden"], own["head.hidden_bias"]))
        return self.exact_linear(x, own["head.out"], own["head.out_bias"])

    def serialized(self, out: str, *names: str) -> bytes:
        inputs = [helper.make_tensor_value_info(name, *_INPUTS[name]) for name in names]
        outputs = [helper.make_tensor_value_info(out, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        sets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        return bytes(helper.make_model(graph, opset_imports=sets, ir_version=8).SerializeToString())


def _deberta(g: _Graph, weights: Weights, x: str, depth: int, positions: Positions) -> str:
    table = weights["deberta.encoder.rel_embeddings.weight"]
    gain, shift = g.pair("deberta.encoder.LayerNorm")
    table = (table - table.mean(-1, keepdims=True)) / np.sqrt(table.var(-1, keepdims=True) + 1e-7)
    table = (table * gain + shift)[positions.rows()]
    scale = np.float32(layout.SCALE)

    def against_positions(content: str, projection: Pair, pairs: str) -> str:
        weight, bias = projection
        by_head = (_product(table, weight.T) + bias).reshape(len(table), layout.HEADS, -1)
        scores = g.op("MatMul", content, by_head.transpose(1, 2, 0))
        return g.op("GatherElements", scores, pairs, axis=2)

    pairs = g.op("Tile", g.op("Unsqueeze", "pairs", [0]), [layout.HEADS, 1, 1])
    flipped_pairs = g.flipped(pairs)
    for index in range(depth):
        at = f"deberta.encoder.layer.{index}"
        names = [f"{at}.attention.self.{part}_proj" for part in ("query", "key", "value")]
        # Scaling the queries, of tokens and of positions alike, scales every score.
        weight, bias = g.adapted(f"{index}.qkv", *names)
        weight[:WIDTH] *= scale
        bias[:WIDTH] *= scale
        asking = g.pair(names[0])
        q, k, v = g.heads(x, (weight, bias), layout.HEADS)
        scores = g.op("MatMul", q, g.flipped(k))
        scores = g.op("Add", scores, against_positions(q, g.pair(names[1]), pairs))
        back = against_positions(k, (asking[0] * scale, asking[1] * scale), flipped_pairs)
        x = g.finish_layer(x, g.op("Add", scores, g.flipped(back)), v, at, index)
    return x


def tagger(weights: Weights, adapter: Weights) -> bytes:
    """Gives each token's logits."""
    g = _Graph(weights, adapter, 1e-7)
    x = g.norm("words", "deberta.embeddings.LayerNorm")
    x = g.op("Add", x, g.op("MatMul", "hints", adapter["hints"]))
    x = _deberta(g, weights, x, layout.LAYERS, layout.POSITIONS["tagger"])
    return g.serialized(g.head(x), "words", "hints", "pairs")


def entailment(weights: Weights, adapter: Weights) -> bytes:
    """Gives the probabilities of contradiction, entailment and neither."""
    g = _Graph(weights, adapter, 1e-7)
    x = g.norm("words", "deberta.embeddings.LayerNorm")
    x = _deberta(g, weights, x, layout.BASE_LAYERS, layout.POSITIONS["entailment"])
    pooled = g.gelu(g.exact_linear(g.op("Gather", x, [0]), *g.pair("pooler.dense")))
    out = g.op("Softmax", g.exact_linear(pooled, *g.pair("classifier")))
    return g.serialized(out, "words", "pairs")


def embedder(weights: Weights, adapter: Weights) -> bytes:
    """Gives each token's vector, from a BERT of six layers and twelve heads."""
    g = _Graph(weights, adapter, 1e-12)
    places = weights["embeddings.position_embeddings.weight"]
    places = places + weights["embeddings.token_type_embeddings.weight"][0]
    x = g.norm(g.op("Add", "words", g.op("Gather", places, "places")), "embeddings.LayerNorm")
    for index in range(6):
        at = f"encoder.layer.{index}"
        names = [f"{at}.attention.self.{part}" for part in ("query", "key", "value")]
        q, k, v = g.heads(x, g.adapted(f"{index}.qkv", *names), 12)
        scores = g.op("Mul", g.op("MatMul", q, g.flipped(k)), np.float32((WIDTH / 12) ** -0.5))
        x = g.finish_layer(x, scores, v, at, index)
    return g.serialized(x, "words", "places")
