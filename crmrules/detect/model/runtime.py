"""Runs an encoder on onnxruntime. Its files are built from the base weights once, and cached."""

import contextlib
import hashlib
import io
import os
import threading
import time
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from crmrules.detect.model.hub import Base
from crmrules.detect.model.layout import Floats
from crmrules.errors import DetectorError
from crmrules.resources import cache_dir, write_whole

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_Loaded = TypeVar("_Loaded")

_LOADING = threading.RLock()
_UNUSED_SECONDS = {".onnx": 7 * 24 * 3600, ".part": 3600}
"""How long a cached file may lie unused. Another installed version may still use its graphs."""


def fingerprint(*paths: Path) -> str:
    contents = (path.read_bytes().replace(b"\r\n", b"\n") for path in paths)
    return hashlib.sha256(b"".join(contents)).hexdigest()[:8]


def _prune(folder: Path) -> None:
    for path in folder.iterdir():
        with contextlib.suppress(OSError):
            if time.time() - path.stat().st_mtime > _UNUSED_SECONDS.get(path.suffix, np.inf):
                path.unlink()
                path.with_name(f"{path.name}.crc").unlink()


def _cached(
    base: Base, filename: str, build: Callable[[], bytes], load: Callable[[Path], _Loaded]
) -> _Loaded:
    """Loads a file of the cache, which is built first if it is missing or damaged."""
    path = cache_dir() / "models" / base.revision[:12] / filename
    checksum = path.with_name(f"{filename}.crc")
    with contextlib.suppress(OSError):
        if checksum.read_bytes() == _checksum(path):
            with contextlib.suppress(OSError):  # A cache may be read-only.
                os.utime(path)
                _prune(path.parent)
            return load(path)
    content = build()
    try:
        write_whole(path, content)
        write_whole(checksum, _checksum(path))
        _prune(path.parent)
    except OSError as error:
        raise DetectorError(
            f"cannot write the model to {path.parent}: {error.strerror}\n"
            "  help: set CRMRULES_CACHE to a folder that can be written, or use `--detector cues`"
        ) from error
    return load(path)


def _checksum(path: Path) -> bytes:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return b"%08x" % total


def _load_weights(path: Path) -> dict[str, Floats]:
    from safetensors.numpy import load_file

    return {name: array.astype(np.float32, copy=False) for name, array in load_file(path).items()}


@cache
def _tokenizer(base: Base) -> "Tokenizer":
    from tokenizers import Tokenizer

    def build() -> bytes:
        return base.fetch("tokenizer.json").read_bytes()

    tokenizer = _cached(base, "tokenizer.json", build, lambda path: Tokenizer.from_file(str(path)))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


@cache
def _word_vectors(base: Base) -> Floats:
    def build() -> bytes:
        weights, out = _load_weights(base.fetch("model.safetensors")), io.BytesIO()
        name = next(name for name in weights if name.endswith("word_embeddings.weight"))
        np.save(out, weights[name].astype(np.float16))
        return out.getvalue()

    vectors: Floats = _cached(base, "words.npy", build, lambda path: np.load(path, mmap_mode="r"))
    return vectors


def _session(path: Path) -> Any:
    # Without this, onnxruntime writes a device id and queues telemetry as it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no base class.
        raise DetectorError(f"onnxruntime cannot load {path}: {error}") from error


class Encoder:
    """One graph of graph.py, by the name of its function there.

    It loads on first use, and runs on one thread so that results are the same on every run.
    """

    def __init__(self, base: Base, graph: str, adapter: Path | None = None) -> None:
        self._base, self._graph, self._adapter = base, graph, adapter
        self._session: Any = None

    @property
    def tokenizer(self) -> "Tokenizer":
        with _LOADING:
            return _tokenizer(self._base)

    def words(self, ids: Sequence[int] | NDArray[np.int64]) -> Floats:
        with _LOADING:
            vectors = _word_vectors(self._base)
        return np.asarray(vectors[np.asarray(ids)], np.float32)

    def _build(self) -> bytes:
        from crmrules.detect.model import graph

        adapter = _load_weights(self._adapter) if self._adapter else {}
        weights = _load_weights(self._base.fetch("model.safetensors"))
        return bytes(getattr(graph, self._graph)(weights, adapter))

    def run(self, **inputs: NDArray[Any]) -> Floats:
        with _LOADING:
            if self._session is None:
                sources = [Path(__file__).with_name(name) for name in ("graph.py", "layout.py")]
                made_from = fingerprint(*sources, *filter(None, [self._adapter]))
                filename = f"{self._graph}-{made_from}.onnx"
                self._session = _cached(self._base, filename, self._build, _session)
        out: Floats = self._session.run(None, inputs)[0]
        return out
