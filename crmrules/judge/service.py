"""Works out where a judge's model is served, and with which key."""

import os
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from crmrules.errors import JudgeError

_URL, _KEY = "CRMRULES_JUDGE_URL", "CRMRULES_JUDGE_KEY"
_VENDORS = {
    "openai": "https://api.openai.com/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "anthropic": "https://api.anthropic.com",
}
_SHORTEST_HIDDEN = 6


@dataclass(frozen=True)
class Service:
    protocol: Literal["openai", "anthropic"]
    model: str
    url: str = field(repr=False)
    key: str = field(repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    def hide(self, text: str) -> str:
        """A server's words, without the credentials that it may have echoed."""
        for secret in (self.key, urlsplit(self.url).password or ""):
            if len(secret) >= _SHORTEST_HIDDEN:
                text = text.replace(secret, "[redacted]")
        return text


def locate(name: str, url: str | None) -> Service:
    """A vendor's key goes only to that vendor's address, never to one given for the judge."""
    vendor, colon, model = name.partition(":")
    if not (colon and vendor in _VENDORS):
        vendor, model = "", name
    if not model.strip():
        raise JudgeError("the judge needs a model's name, such as `openai:gpt-4o-mini`")
    if url := url or _setting(_URL):
        key_name = _KEY
    else:
        vendor = vendor or _likeliest(model)
        key_name = f"{vendor.upper()}_API_KEY"
        url = _setting(f"{vendor.upper()}_BASE_URL")
        if not (url or _setting(key_name)):
            raise JudgeError(
                f"the judge `{name}` has no key; set {key_name}, or set {_URL} to an "
                "OpenAI-compatible server such as http://localhost:8080/v1"
            )
    key = _setting(key_name)
    if not (key.isascii() and key.isprintable()):
        raise JudgeError(f"{key_name} has a character that a header cannot carry")
    address = _base(url or _VENDORS[vendor])
    return Service("anthropic" if vendor == "anthropic" else "openai", model, address, key)


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip()


def _likeliest(model: str) -> str:
    """The vendor that the name suggests, unless only another one is set up."""
    usual = "anthropic" if model.startswith("claude") else "openrouter" if "/" in model else ""
    if usual == "anthropic" and _setting("ANTHROPIC_API_KEY"):
        return usual
    for vendor in (usual, "openai", "openrouter"):
        if vendor and _setting(f"{vendor.upper()}_BASE_URL"):
            return vendor
    return usual or "openai"


def _base(url: str) -> str:
    """The error does not repeat the address, since it may hold a password."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            parts.hostname.encode("idna")
            if url.isprintable():
                return url.rstrip("/").removesuffix("/chat/completions")
    except ValueError:
        pass
    raise JudgeError("the judge's address must be a URL such as http://localhost:8080/v1")
