"""Names the data that both detectors share, so that a result says what it rested on."""

import hashlib
from functools import cache

from crmrules.resources import bundled

FILES = (
    "acts/cues.toml",
    "grounding.toml",
    "scope/cues.toml",
    "scope/subjects.toml",
)


@cache
def version() -> str:
    """Changes with the data behind acts, phrases, custom claims, grounding and scope."""
    digest = hashlib.sha256()
    for name in FILES:
        digest.update(bundled("data", name).read_bytes().replace(b"\r\n", b"\n"))
    return f"lists-1.{digest.hexdigest()[:8]}"
