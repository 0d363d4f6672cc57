"""Posts JSON to an agent, with retries and a size cap, and hides its key in what comes back."""

import functools
import json
import re
import ssl
import threading
import time
from typing import Any
from urllib.parse import unquote

import httpx
import tenacity

from crmrules import encoding
from crmrules.bench.settings import AgentConfig
from crmrules.errors import AgentError, TraceError, excerpt
from crmrules.traces import generation
from crmrules.traces.decoding import loads
from crmrules.waiting import within

HIDDEN = "***"
_PASSING = (408, 425, 429, 500, 502, 503, 504, 529)
_BACKOFF, _LONGEST_PAUSE = tenacity.wait_exponential(multiplier=0.5), 30.0
_SHORTEST_HIDDEN = 6
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HINTS = {
    401: "check the agent's key",
    403: "check the agent's key",
    404: "give the whole address, such as one that ends in /v1/chat/completions",
    405: "the address must take POST",
}


class _PassingError(AgentError):
    """A fault that another try may not meet."""

    def __init__(self, message: str, pause: float = 0) -> None:
        super().__init__(message)
        self.pause = pause


def _pause(state: tenacity.RetryCallState) -> float:
    """The seconds that the agent asked for in `Retry-After`, or else the backoff."""
    fault = state.outcome and state.outcome.exception()
    return min(getattr(fault, "pause", 0) or _BACKOFF(state), _LONGEST_PAUSE)


class Endpoint:
    def __init__(self, config: AgentConfig, url: str, key: str) -> None:
        self._config = config
        self._url = address(url)
        self.shown = str(self._url.copy_with(userinfo=b"", query=None, fragment=None))
        self._headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if key := key.strip():
            header = config.key_header
            if not (key.isascii() and key.isprintable()):
                raise AgentError("the agent's key has a character that a header cannot carry")
            if not (header.isascii() and header.replace("-", "").replace("_", "").isalnum()):
                raise AgentError(f"`{header}` is not the name of a header")
            self._headers[header] = f"Bearer {key}" if header.lower() == "authorization" else key
        keyed = (v for k, v in self._url.params.multi_items() if names_a_key(k))
        hidden = (key, self._url.password, *keyed)
        self._hidden = [each for each in hidden if len(each) >= _SHORTEST_HIDDEN]

    def post(self, payload: object, stop: threading.Event) -> Any:
        """The decoded answer. Raises AgentError when there is none to be had."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_PassingError),
            stop=tenacity.stop_after_attempt(self._config.retries + 1),
            wait=_pause,
            sleep=tenacity.sleep_using_event(stop),
        )
        try:
            return retrying(self._in_time, json.dumps(payload).encode(), stop)
        except tenacity.RetryError as error:
            last = error.last_attempt
            tries = f" (tried {last.attempt_number} times)" * (last.attempt_number > 1)
            raise self.error(f"{last.exception()}{tries}") from None

    def error(self, what: str) -> AgentError:
        return AgentError(self._hide(f"the agent at {self.shown} {what}"))

    def _in_time(self, body: bytes, stop: threading.Event) -> Any:
        try:
            return within(self._config.timeout, lambda: self._once(body), stop)
        except (TimeoutError, httpx.TimeoutException):
            raise _PassingError(f"did not answer within {self._config.timeout:g} s") from None
        except httpx.HTTPError as error:
            raise _PassingError(f"cannot be reached: {error or type(error).__name__}") from None

    def _once(self, body: bytes) -> Any:
        config = self._config
        deadline = time.monotonic() + config.timeout
        proxied = self._url.host not in _LOOPBACK
        with (
            httpx.Client(timeout=config.timeout, verify=_tls(), trust_env=proxied) as client,
            client.stream("POST", self._url, content=body, headers=self._headers) as response,
        ):
            data = bytearray()
            for chunk in response.iter_bytes():
                data += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(data) > config.max_bytes:
                    if response.is_success:
                        raise self.error(f"answered with more than {config.max_bytes:,} bytes")
                    break
        text = self._hide(encoding.decode(bytes(data), response.encoding or "utf-8"))
        if not response.is_success:
            raise self._refusal(response, text)
        try:
            answer = loads(text)
        except TraceError:
            streams = "event-stream" in response.headers.get("content-type", "")
            what = "a stream, not one JSON object" if streams else "something other than JSON"
            raise self.error(f"answered with {what}: {glimpse(text)}") from None
        if error := generation.error(answer):
            status = generation.status_of(error)
            # A refusal of a key often quotes part of it.
            said = _HINTS[401] if status in (401, 403) else glimpse(generation.error_text(error))
            what = f"answered with an error: {said}"
            raise _PassingError(what) if status in _PASSING else self.error(what)
        return answer

    def _refusal(self, response: httpx.Response, text: str) -> AgentError:
        status = response.status_code
        what = f"answered {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
        # A refusal of a key often quotes part of it.
        what += f": {glimpse(text)}" if text.strip() and status not in (401, 403) else ""
        if status in _PASSING:
            pause = response.headers.get("retry-after", "")
            return _PassingError(what, float(pause) if pause.isdecimal() else 0)
        moved = "redirects are not followed, so give the final address" if status < 400 else None
        hint = _HINTS.get(status, moved)
        return self.error(f"{what}; {hint}" if hint else what)

    def _hide(self, text: str) -> str:
        for secret in self._hidden:
            escaped = json.dumps(secret)[1:-1]
            for spelling in (secret, escaped, escaped.replace("/", "\\/")):
                text = text.replace(spelling, "[redacted]")
        return text


def address(url: str) -> httpx.URL:
    """An http or https URL. The error does not repeat it, since it may hold a password."""
    try:
        parsed = httpx.URL(url.strip())
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 2**16:
            parsed.raw_host.decode().encode("idna")
            return parsed
    except (httpx.InvalidURL, ValueError):
        pass
    raise AgentError("the agent's address must be a URL such as http://localhost:8000/chat")


def glimpse(text: str) -> str:
    return excerpt(text) or "an empty body"


def shown_url(url: str) -> str:
    """The address without its user and password, or a key in its query."""

    def parameter(found: re.Match[str]) -> str:
        return f"{found[1]}={HIDDEN}" if names_a_key(unquote(found[1])) else found[0]

    url = re.sub(r"^([^/]*//)[^/?#]*@", rf"\g<1>{HIDDEN}@", url)
    path, mark, query = url.partition("?")
    return path + mark + re.sub(r"(?<![^&])([^&=]*)=[^&]+", parameter, query)


def names_a_key(name: str) -> bool:
    return any(part in name.lower() for part in ("key", "token", "secret", "sig", "auth", "code"))


@functools.cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()
