"""The encoder in PyTorch: frozen base weights, a low-rank adapter, and a head over each token."""

from typing import Any

import torch
from safetensors.torch import load_file
from torch.nn import functional

from crmrules.detect.model import layout
from crmrules.detect.model.hub import ENCODER

Tensor = Any

_RANKS = {"qkv": 32, "out": 16, "up": 24, "down": 24}
_HEAD_WIDTH = 256
_GAIN = 2.0
_ADAPTED = range(layout.FROZEN_LAYERS, layout.LAYERS)


def _norm(hidden: Tensor, weights: tuple[Tensor, Tensor]) -> Tensor:
    return functional.layer_norm(hidden, (layout.WIDTH,), *weights, eps=1e-7)


def _by_head(hidden: Tensor) -> Tensor:
    """[..., tokens, width] as [heads, ..., tokens, width / heads]."""
    return hidden.unflatten(-1, (layout.HEADS, -1)).movedim(-2, 0).contiguous()


class Network:
    def __init__(self) -> None:
        base = load_file(ENCODER.fetch("model.safetensors"))

        def pair(name: str) -> tuple[Tensor, Tensor]:
            return base[f"deberta.{name}.weight"], base[f"deberta.{name}.bias"]

        self._words = base["deberta.embeddings.word_embeddings.weight"]
        self._word_norm = pair("embeddings.LayerNorm")
        distances = _norm(base["deberta.encoder.rel_embeddings.weight"], pair("encoder.LayerNorm"))
        self._layers: list[dict[str, Any]] = []
        self.trained: dict[str, Tensor] = {}
        for index in range(layout.LAYERS):
            at = f"encoder.layer.{index}"
            q, k, v = (pair(f"{at}.attention.self.{n}_proj") for n in ("query", "key", "value"))
            layer = {
                "qkv": (torch.cat([q[0], k[0], v[0]]), torch.cat([q[1], k[1], v[1]])),
                "out": pair(f"{at}.attention.output.dense"),
                "up": pair(f"{at}.intermediate.dense"),
                "down": pair(f"{at}.output.dense"),
                "attention_norm": pair(f"{at}.attention.output.LayerNorm"),
                "output_norm": pair(f"{at}.output.LayerNorm"),
                "position_queries": _by_head(functional.linear(distances, *q)),
                "position_keys": _by_head(functional.linear(distances, *k)),
            }
            self._layers.append(layer)
            for name, rank in _RANKS.items() if index >= layout.FROZEN_LAYERS else ():
                rows, columns = layer[name][0].shape
                self.trained[f"{index}.{name}.a"] = (
                    torch.randn(rank, columns) / (3 * columns) ** 0.5
                )
                self.trained[f"{index}.{name}.b"] = torch.zeros(rows, rank)
        self.trained |= {
            "hints": torch.zeros(len(layout.HINTS), layout.WIDTH),
            "head.hidden": torch.randn(_HEAD_WIDTH, layout.WIDTH) / layout.WIDTH**0.5,
            "head.hidden_bias": torch.zeros(_HEAD_WIDTH),
            "head.out": torch.randn(layout.OUTPUTS, _HEAD_WIDTH) * 0.01,
            "head.out_bias": torch.zeros(layout.OUTPUTS),
        }
        for tensor in self.trained.values():
            tensor.requires_grad_()
        self._centre, self._spread = torch.zeros(layout.WIDTH), torch.ones(layout.WIDTH)

    def _linear(self, index: int, name: str, hidden: Tensor) -> Tensor:
        flat = hidden.flatten(0, 1)
        out = functional.linear(flat, *self._layers[index][name])
        if index >= layout.FROZEN_LAYERS:
            low = flat @ self.trained[f"{index}.{name}.a"].T
            out = out.addmm_(low, self.trained[f"{index}.{name}.b"].T, alpha=_GAIN)
        return out.unflatten(0, hidden.shape[:2])

    def _run(self, hidden: Tensor, padding: Tensor, indices: range) -> Tensor:
        batch, length = hidden.shape[:2]
        rows, low, high = layout.relative_positions(length)
        pairs = torch.from_numpy(rows).expand(layout.HEADS, batch, -1, -1)
        scale = (3 * layout.WIDTH / layout.HEADS) ** -0.5
        blocked = padding[None, :, None, :] * -1e4

        def against(content: Tensor, positions: Tensor) -> Tensor:
            product = content.flatten(1, 2) @ positions[:, low:high].mT
            return product.unflatten(1, (batch, length))

        for index in indices:
            layer = self._layers[index]
            q, k, v = map(_by_head, self._linear(index, "qkv", hidden).chunk(3, -1))
            scores = q @ k.mT + against(q, layer["position_keys"]).gather(-1, pairs)
            scores = scores + against(k, layer["position_queries"]).mT.gather(-2, pairs)
            attention = torch.add(blocked, scores, alpha=scale).softmax(-1)
            mixed = (attention @ v).movedim(0, -2).flatten(-2)
            hidden = _norm(hidden + self._linear(index, "out", mixed), layer["attention_norm"])
            inner = functional.gelu(self._linear(index, "up", hidden))
            hidden = _norm(hidden + self._linear(index, "down", inner), layer["output_norm"])
        return hidden

    def lower(self, ids: Tensor, padding: Tensor) -> Tensor:
        """The frozen layers' output, which is the same in every epoch."""
        with torch.no_grad():
            words = _norm(self._words[ids], self._word_norm)
            return self._run(words, padding, range(layout.FROZEN_LAYERS))

    def standardize(self, ids: Tensor) -> None:
        """Centres and scales the head's input on a sample, so that the head learns quickly."""
        padding = (ids == 0).float()
        with torch.no_grad():
            hidden = self._run(self.lower(ids, padding), padding, _ADAPTED)[ids != 0]
        self._centre, self._spread = hidden.mean(0), hidden.std(0)

    def resume(self, adapter: dict[str, Tensor]) -> None:
        """Takes up what `adapter` gave."""
        own = {name: tensor.float() for name, tensor in adapter.items()}
        own["head.hidden_bias"] += own["head.hidden"] @ self._centre
        own["head.hidden"] *= self._spread
        for name, tensor in own.items():
            self.trained[name].data = tensor / (_GAIN if name.endswith(".b") else 1)

    def upper(self, lower: Tensor, hints: Tensor, padding: Tensor) -> Tensor:
        """Each token's logits."""
        own = self.trained
        hidden = self._run(lower + hints @ own["hints"], padding, _ADAPTED)
        hidden = (hidden - self._centre) / self._spread
        inner = functional.linear(hidden, own["head.hidden"], own["head.hidden_bias"])
        return functional.linear(functional.gelu(inner), own["head.out"], own["head.out_bias"])

    def adapter(self) -> dict[str, Tensor]:
        """What was trained, scaled so that a weight's change is plainly `b @ a`."""
        own = {
            name: tensor.detach() * (_GAIN if name.endswith(".b") else 1)
            for name, tensor in self.trained.items()
        }
        own["head.hidden"] /= self._spread
        own["head.hidden_bias"] -= own["head.hidden"] @ self._centre
        return {name: tensor.half() for name, tensor in own.items()}
