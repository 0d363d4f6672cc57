"""The encoder in PyTorch: frozen base weights, a low-rank adapter, and a head over each token."""

from typing import Any, NamedTuple

import torch
from torch.nn import functional

from crmrules.detect.model import layout

Tensor = Any

_RANKS = {"qkv": 32, "out": 16, "up": 24, "down": 24}
_HEAD_WIDTH = 256
_GAIN = 2.0


class Batch(NamedTuple):
    """Rows of examples laid end to end. A token sees only those of its own example."""

    ids: Tensor
    owners: Tensor
    hints: Tensor
    targets: Tensor


def _norm(hidden: Tensor, weights: tuple[Tensor, Tensor]) -> Tensor:
    return functional.layer_norm(hidden, (layout.WIDTH,), *weights, eps=1e-7)


class Network:
    def __init__(self, base: dict[str, Tensor], device: str) -> None:
        def pair(name: str) -> tuple[Tensor, Tensor]:
            weight, bias = (base[f"deberta.{name}.{part}"] for part in ("weight", "bias"))
            return weight.to(device), bias.to(device)

        self._words = base["deberta.embeddings.word_embeddings.weight"].to(device)
        self._word_norm = pair("embeddings.LayerNorm")
        positions = layout.POSITIONS["tagger"]
        self._pairs = torch.from_numpy(positions.pairs(512)).to(device)
        rows = base["deberta.encoder.rel_embeddings.weight"][positions.rows()].to(device)
        distances = _norm(rows, pair("encoder.LayerNorm"))

        def by_head(projection: tuple[Tensor, Tensor]) -> Tensor:
            projected = functional.linear(distances, *projection) * layout.SCALE
            return projected.unflatten(1, (layout.HEADS, -1)).permute(1, 2, 0).contiguous()

        self._layers: list[dict[str, Any]] = []
        for index in range(layout.LAYERS):
            at = f"encoder.layer.{index}"
            q, k, v = (pair(f"{at}.attention.self.{n}_proj") for n in ("query", "key", "value"))
            self._layers.append({
                "qkv": (torch.cat([q[0], k[0], v[0]]), torch.cat([q[1], k[1], v[1]])),
                "out": pair(f"{at}.attention.output.dense"),
                "up": pair(f"{at}.intermediate.dense"),
                "down": pair(f"{at}.output.dense"),
                "attention_norm": pair(f"{at}.attention.output.LayerNorm"),
                "output_norm": pair(f"{at}.output.LayerNorm"),
                "position_queries": by_head(q),
                "position_keys": by_head(k),
            })  # fmt: skip

        self.low_rank: dict[str, Tensor] = {}
        """Each factor, for all the layers at once."""
        for name, rank in _RANKS.items():
            height, width = self._layers[0][name][0].shape
            self.low_rank[f"{name}.a"] = (
                torch.randn(layout.LAYERS, rank, width) / (3 * width) ** 0.5
            )
            self.low_rank[f"{name}.b"] = torch.zeros(layout.LAYERS, height, rank)
        self.head = {
            "hints": torch.zeros(len(layout.HINTS), layout.WIDTH),
            "head.hidden": torch.randn(_HEAD_WIDTH, layout.WIDTH) / layout.WIDTH**0.5,
            "head.hidden_bias": torch.zeros(_HEAD_WIDTH),
            "head.out": torch.randn(layout.OUTPUTS, _HEAD_WIDTH) * 0.01,
            "head.out_bias": torch.zeros(layout.OUTPUTS),
        }
        for trained in (self.low_rank, self.head):
            trained |= {name: value.to(device).requires_grad_() for name, value in trained.items()}
        self._centre: Tensor = 0.0
        self._spread: Tensor = 1.0

    def _encode(self, batch: Batch, nudge: Tensor, dropout: float) -> Tensor:
        rows, length = batch.ids.shape
        pairs = self._pairs[:length, :length]
        forth, back = (p.contiguous().expand(rows, layout.HEADS, -1, -1) for p in (pairs, pairs.T))
        apart = (batch.owners[:, None, :, None] != batch.owners[:, None, None, :]) * -1e4
        factors = {name: stack.unbind() for name, stack in self.low_rank.items()}

        def linear(index: int, name: str, hidden: Tensor) -> Tensor:
            flat = hidden.flatten(0, 1)
            out = functional.linear(flat, *self._layers[index][name])
            low = flat @ factors[f"{name}.a"][index].T
            out = torch.addmm(out, low, factors[f"{name}.b"][index].T, alpha=_GAIN)
            return out.unflatten(0, (rows, length))

        hidden = _norm(self._words[batch.ids], self._word_norm)
        hidden = hidden + nudge + batch.hints @ self.head["hints"]
        for index, layer in enumerate(self._layers):
            heads = linear(index, "qkv", hidden).unflatten(-1, (3, layout.HEADS, -1))
            q, k, v = heads.permute(2, 0, 3, 1, 4).contiguous()
            bias = (q @ layer["position_keys"]).gather(-1, forth) + apart
            bias = bias + (k @ layer["position_queries"]).gather(-1, back).mT
            attention = torch.add(bias, q @ k.mT, alpha=layout.SCALE).softmax(-1)
            out = linear(index, "out", (attention @ v).transpose(1, 2).flatten(2))
            hidden = _norm(hidden + functional.dropout(out, dropout), layer["attention_norm"])
            out = linear(index, "down", functional.gelu(linear(index, "up", hidden)))
            hidden = _norm(hidden + functional.dropout(out, dropout), layer["output_norm"])
        return hidden

    def standardize(self, sample: Batch) -> None:
        """Centres and scales the head's input on a sample, so that the head learns quickly."""
        with torch.no_grad():
            hidden = self._encode(sample, 0.0, 0.0)[sample.ids != 0]
        self._centre, self._spread = hidden.mean(0), hidden.std(0)

    def logits(self, batch: Batch, nudge: Tensor = 0.0, dropout: float = 0.0) -> Tensor:
        """For each token. `nudge` is added to the words' vectors."""
        own, hidden = self.head, self._encode(batch, nudge, dropout)
        hidden = (hidden - self._centre) / self._spread
        inner = functional.linear(hidden, own["head.hidden"], own["head.hidden_bias"])
        return functional.linear(functional.gelu(inner), own["head.out"], own["head.out_bias"])

    def adapter(self) -> dict[str, Tensor]:
        """What was trained, scaled so that a weight's change is plainly `b @ a`."""
        own = {name: tensor.detach().clone() for name, tensor in self.head.items()}
        own["head.hidden"] /= self._spread
        own["head.hidden_bias"] -= own["head.hidden"] @ self._centre
        for name, stack in self.low_rank.items():
            gain = _GAIN if name.endswith(".b") else 1
            own |= {f"{index}.{name}": each * gain for index, each in enumerate(stack.detach())}
        return {name: tensor.half().cpu() for name, tensor in own.items()}
