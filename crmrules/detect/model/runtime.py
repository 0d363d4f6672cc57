"""Runs an encoder on onnxruntime. Its files are built from the base weights once, and cached."""

import hashlib
import io
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from crmrules.detect.model import layout
from crmrules.detect.model.hub import Base
from crmrules.detect.model.layout import Floats
from crmrules.errors import DetectorError
from crmrules.resources import cache_dir, write_whole

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_GRAPH_FORMAT = 5
"""Raise this with any change to `graph.py`, so that cached graphs are built again."""
_LOADING = threading.RLock()


def fingerprint(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:8]


def _cached(base: Base, filename: str, build: Callable[[], bytes]) -> Path:
    path = cache_dir() / "models" / base.revision[:12] / filename
    if not path.is_file():
        content = build()
        try:
            write_whole(path, content)
        except OSError as error:
            raise DetectorError(
                f"cannot write the model to {path.parent}: {error.strerror}\n"
                "  help: set CRMRULES_CACHE to a folder that can be written, "
                "or use `--detector cues`"
            ) from error
    return path


def _load_weights(path: Path) -> dict[str, Floats]:
    from safetensors.numpy import load_file

    return {name: array.astype(np.float32, copy=False) for name, array in load_file(path).items()}


@cache
def _vocabulary(base: Base) -> tuple["Tokenizer", Floats]:
    from tokenizers import Tokenizer

    def word_vectors() -> bytes:
        weights, out = _load_weights(base.fetch("model.safetensors")), io.BytesIO()
        name = next(name for name in weights if name.endswith("word_embeddings.weight"))
        np.save(out, weights[name].astype(np.float16))
        return out.getvalue()

    saved = _cached(base, "tokenizer.json", lambda: base.fetch("tokenizer.json").read_bytes())
    tokenizer = Tokenizer.from_file(str(saved))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer, np.load(_cached(base, "words.npy", word_vectors), mmap_mode="r")


class Encoder:
    """Loads on first use. One thread a call, so that results are the same on every run."""

    def __init__(
        self,
        base: Base,
        kind: Literal["tagger", "entailment", "embedder"],
        adapter: Path | None = None,
    ) -> None:
        self._base, self._kind, self._adapter = base, kind, adapter
        self._session: Any = None

    @property
    def tokenizer(self) -> "Tokenizer":
        with _LOADING:
            return _vocabulary(self._base)[0]

    def _build(self) -> bytes:
        from crmrules.detect.model import graph

        adapter = _load_weights(self._adapter) if self._adapter else {}
        weights = _load_weights(self._base.fetch("model.safetensors"))
        return bytes(getattr(graph, self._kind)(weights, adapter))

    def _load(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        tuning = fingerprint(self._adapter) if self._adapter else "base"
        path = _cached(self._base, f"{self._kind}-{_GRAPH_FORMAT}-{tuning}.onnx", self._build)
        try:
            return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no base class.
            raise DetectorError(f"cannot load {path}; delete it to have it built again") from error

    def run(self, ids: Sequence[int], hints: Floats | None = None) -> Floats:
        with _LOADING:
            self._session = self._session or self._load()
            words = _vocabulary(self._base)[1]
        inputs: dict[str, Any] = {"words": words[list(ids)].astype(np.float32)}
        if self._kind == "embedder":
            inputs["places"] = np.arange(len(ids), dtype=np.int64)
        else:
            pairs = layout.POSITIONS[self._kind].pairs(len(ids))
            inputs["pairs"] = np.tile(pairs, (layout.HEADS, 1, 1))
        if hints is not None:
            inputs["hints"] = hints
        out: Floats = self._session.run(None, inputs)[0]
        return out
