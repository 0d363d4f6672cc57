"""The sentence embedder in torch, with a low-rank adapter to train."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from crmrules.detect.model.hub import EMBEDDER
from crmrules.detect.model.layout import WIDTH
from training.network import Tensor


class AdaptedEmbedder:
    def __init__(self, rank: int) -> None:
        self._base = load_file(EMBEDDER.fetch("model.safetensors"))
        self.tokenizer = Tokenizer.from_file(str(EMBEDDER.fetch("tokenizer.json")))
        self.tokenizer.no_padding()
        self._linears: dict[str, list[Tensor]] = {}
        self.trained: dict[str, Tensor] = {}
        parts = {
            "qkv": [f"attention.self.{part}" for part in ("query", "key", "value")],
            "out": ["attention.output.dense"],
            "up": ["intermediate.dense"],
            "down": ["output.dense"],
        }
        for index in range(6):
            for part, names in parts.items():
                pairs = [self._pair(f"encoder.layer.{index}.{name}") for name in names]
                key = f"{index}.{part}"
                self._linears[key] = [torch.cat(tensors) for tensors in zip(*pairs, strict=True)]
                rows, columns = self._linears[key][0].shape
                low = torch.randn(rank, columns) / (3 * columns) ** 0.5
                self.trained[f"{key}.a"] = low.requires_grad_()
                self.trained[f"{key}.b"] = torch.zeros(rows, rank, requires_grad=True)

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._base[f"{name}.weight"], self._base[f"{name}.bias"]

    def _norm(self, hidden: Tensor, name: str) -> Tensor:
        return functional.layer_norm(hidden, (WIDTH,), *self._pair(name), eps=1e-12)

    def _linear(self, hidden: Tensor, key: str) -> Tensor:
        change = hidden @ self.trained[f"{key}.a"].T @ self.trained[f"{key}.b"].T
        return functional.linear(hidden, *self._linears[key]) + change

    def tokens(self, sequences: Sequence[list[int]]) -> Tensor:
        """Each token's vector, with zeros for padding."""
        ids = pad_sequence([torch.tensor(each) for each in sequences], batch_first=True)
        words, places, kinds = (
            self._base[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        x = self._norm(words[ids] + places[: ids.shape[1]] + kinds[0], "embeddings.LayerNorm")
        for index in range(6):
            at, seen = f"encoder.layer.{index}", (ids != 0)[:, None, None]
            heads = self._linear(x, f"{index}.qkv").unflatten(-1, (3, 12, -1))
            query, key, value = heads.permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(query, key, value, seen)
            out = self._linear(mixed.transpose(1, 2).flatten(2), f"{index}.out")
            x = self._norm(x + out, f"{at}.attention.output.LayerNorm")
            inner = functional.gelu(self._linear(x, f"{index}.up"))
            x = self._norm(x + self._linear(inner, f"{index}.down"), f"{at}.output.LayerNorm")
        return x * (ids != 0)[..., None]

    def __call__(self, texts: list[str]) -> Tensor:
        sequences = [self.tokenizer.encode(text).ids for text in texts]
        return functional.normalize(self.tokens(sequences).sum(1))

    def learner(self, rate: float, steps: int) -> Callable[[Tensor], None]:
        """Takes one step down a loss, at a rate that warms up and then falls to nothing."""
        optimizer = torch.optim.AdamW(self.trained.values(), lr=rate, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / 20, 1 - step / steps)
        )

        def learn(loss: Tensor) -> None:
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()

        return learn

    def save(self, path: Path) -> None:
        save_file({name: tensor.detach().half() for name, tensor in self.trained.items()}, path)
