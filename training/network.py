"""The encoder in PyTorch: frozen base weights, a low-rank adapter, and a head over each token."""

from typing import Any, NamedTuple

import torch
from torch.nn import functional

from crmrules.detect.model import layout

Tensor = Any

_FACTORS = [f"{part}.{side}" for part in ("qkv", "out", "up", "down") for side in "ab"]
_GAIN = 2.0


class Places(NamedTuple):
    """Where the tokens of one row stand. A token sees only those of its own example."""

    offsets: Tensor
    owners: Tensor


def _norm(hidden: Tensor, weights: tuple[Tensor, Tensor]) -> Tensor:
    return functional.layer_norm(hidden, (layout.WIDTH,), *weights, eps=1e-7)


class Network:
    def __init__(
        self, base: dict[str, Tensor], adapter: dict[str, Tensor], device: str, task: str = "tagger"
    ) -> None:
        """It has as many layers as the adapter. `task` names one of `layout.POSITIONS`."""
        depth = sum(name.endswith(".qkv.a") for name in adapter)

        def pair(name: str) -> tuple[Tensor, Tensor]:
            weight, bias = (base[f"deberta.{name}.{part}"] for part in ("weight", "bias"))
            return weight.to(device), bias.to(device)

        def linear(*names: str) -> tuple[Tensor, Tensor]:
            weight, bias = map(torch.cat, zip(*map(pair, names), strict=True))
            return weight.T.contiguous(), bias

        self._words = base["deberta.embeddings.word_embeddings.weight"].to(device)
        self._word_norm = pair("embeddings.LayerNorm")
        positions = layout.POSITIONS[task]
        self._pairs = torch.from_numpy(positions.pairs(512)).to(device)
        rows = base["deberta.encoder.rel_embeddings.weight"][positions.rows()].to(device)
        distances = _norm(rows, pair("encoder.LayerNorm"))

        def by_head(projection: str) -> Tensor:
            projected = functional.linear(distances, *pair(projection)) * layout.SCALE
            return projected.unflatten(1, (layout.HEADS, -1)).permute(1, 2, 0).contiguous()

        self._layers: list[dict[str, Any]] = []
        for index in range(depth):
            at = f"encoder.layer.{index}"
            q, k, v = (f"{at}.attention.self.{n}_proj" for n in ("query", "key", "value"))
            self._layers.append({
                "qkv": linear(q, k, v),
                "out": linear(f"{at}.attention.output.dense"),
                "up": linear(f"{at}.intermediate.dense"),
                "down": linear(f"{at}.output.dense"),
                "attention_norm": pair(f"{at}.attention.output.LayerNorm"),
                "output_norm": pair(f"{at}.output.LayerNorm"),
                "position_queries": by_head(q),
                "position_keys": by_head(k),
            })  # fmt: skip

        def trained(tensor: Tensor) -> Tensor:
            return tensor.float().to(device).requires_grad_()

        self.low_rank = {
            name: trained(
                torch.stack([adapter[f"{index}.{name}"] for index in range(depth)])
                / (_GAIN if name.endswith(".b") else 1)
            )
            for name in _FACTORS
        }
        """Each factor, for all the layers at once."""
        self.heads = {name: trained(each) for name, each in adapter.items() if name[0].isalpha()}
        self._centre: Tensor = 0.0
        self._spread: Tensor = 1.0

    def encode(self, ids: Tensor, places: Places, shift: Tensor = 0.0) -> Tensor:
        """Each token's vector after all the layers. `shift` is added to the words' vectors."""
        hidden = _norm(self._words[ids], self._word_norm) + shift
        pairs = self._pairs[places.offsets[:, None], places.offsets]
        forth, back = (p.contiguous().expand(layout.HEADS, -1, -1) for p in (pairs, pairs.T))
        apart = (places.owners[:, None] != places.owners) * -1e4
        factors = {name: stack.unbind() for name, stack in self.low_rank.items()}

        def linear(index: int, name: str, hidden: Tensor) -> Tensor:
            weight, bias = self._layers[index][name]
            low = hidden @ factors[f"{name}.a"][index].T
            out = torch.addmm(bias, hidden, weight)
            return out.addmm_(low, factors[f"{name}.b"][index].T, alpha=_GAIN)

        for index, layer in enumerate(self._layers):
            heads = linear(index, "qkv", hidden).unflatten(-1, (3, layout.HEADS, -1))
            q, k, v = heads.permute(1, 2, 0, 3).contiguous()
            bias = (q @ layer["position_keys"]).gather(-1, forth).add_(apart)
            bias = bias.add_((k @ layer["position_queries"]).gather(-1, back).mT)
            attention = torch.baddbmm(bias, q, k.mT, alpha=layout.SCALE).softmax(-1)
            out = linear(index, "out", (attention @ v).transpose(0, 1).flatten(1))
            hidden = _norm(hidden + out, layer["attention_norm"])
            out = linear(index, "down", functional.gelu(linear(index, "up", hidden)))
            hidden = _norm(hidden + out, layer["output_norm"])
        return hidden

    def logits(self, ids: Tensor, hints: Tensor, places: Places, shift: Tensor = 0.0) -> Tensor:
        """The tagger's outputs for each token."""
        own = self.heads
        hidden = self.encode(ids, places, shift + hints @ own["hints"])
        hidden = (hidden - self._centre) / self._spread
        inner = functional.gelu(
            functional.linear(hidden, own["head.hidden"], own["head.hidden_bias"])
        )
        return functional.linear(inner, own["head.out"], own["head.out_bias"])

    def standardize(self, ids: Tensor, hints: Tensor, places: Places) -> None:
        """Centres and scales the head's input, so that it learns quickly. No output changes."""
        with torch.no_grad():
            hidden = self.encode(ids, places, hints @ self.heads["hints"])
            self._centre, self._spread = hidden.mean(0), hidden.std(0)
            self.heads["head.hidden_bias"] += self.heads["head.hidden"] @ self._centre
            self.heads["head.hidden"] *= self._spread

    def adapter(self) -> dict[str, Tensor]:
        """What was trained, scaled so that a weight's change is plainly `b @ a`."""
        own = {name: tensor.detach().clone() for name, tensor in self.heads.items()}
        if own:
            own["head.hidden"] /= self._spread
            own["head.hidden_bias"] -= own["head.hidden"] @ self._centre
        for name, stack in self.low_rank.items():
            gain = _GAIN if name.endswith(".b") else 1
            own |= {f"{index}.{name}": each * gain for index, each in enumerate(stack.detach())}
        return {name: tensor.half().cpu() for name, tensor in own.items()}
