"""Gets the pretrained models that the adapters sit on, and checks that they are the right files."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from crmrules.errors import DetectorError

MODELS_VARIABLE = "CRMRULES_MODELS"


@dataclass(frozen=True)
class Base:
    repository: str
    revision: str
    checksums: tuple[tuple[str, str], ...]

    def fetch(self, filename: str) -> Path:
        """One verified file: from the user's folder if they named one, else from Hugging Face."""
        folder = os.environ.get(MODELS_VARIABLE)
        try:
            path = Path(folder, self.repository, filename) if folder else self._download(filename)
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except Exception as error:  # The hub's client raises its HTTP library's errors as they are.
            raise self._unavailable(filename, str(error).partition("\n")[0]) from error
        if digest != dict(self.checksums)[filename]:
            raise self._unavailable(filename, f"{path} does not have the pinned checksum")
        return path

    def _download(self, filename: str) -> Path:
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(self.repository, filename, revision=self.revision))

    def _unavailable(self, filename: str, cause: str) -> DetectorError:
        return DetectorError(
            f"cannot get `{filename}` of the base model `{self.repository}`: {cause}\n"
            f"  help: set {MODELS_VARIABLE} to a folder that holds {self.repository}/{filename}, "
            "or use `--detector cues`, which needs no download"
        )


ENCODER = Base(
    "cross-encoder/nli-deberta-v3-xsmall",
    "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    (
        ("model.safetensors", "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9"),
        ("tokenizer.json", "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964"),
    ),
)
EMBEDDER = Base(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    (
        ("model.safetensors", "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
        ("tokenizer.json", "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
    ),
)
