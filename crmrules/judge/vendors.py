"""Makes one request through a vendor's SDK, which retries it, and names what went wrong."""

import importlib
import json
import threading
from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

from crmrules.errors import excerpt
from crmrules.judge.questions import Question
from crmrules.judge.service import Service
from crmrules.traces import generation
from crmrules.waiting import within

_MOST_TOKENS = 2048
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HINTS = {401: "check its key", 403: "check its key", 404: "check its address and model's name"}
OPTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "openai": {
        "temperature": ("temperature",),
        "max_tokens": ("max_tokens",),
        "response_format": ("response_format", "schema"),
        "max_completion_tokens": ("max_completion_tokens",),
    },
    "anthropic": {"output_config": ("output_config", "schema")},
}
"""What a server may reject, in the order of giving up, with the words that name each."""


class Completion(NamedTuple):
    text: str
    input_tokens: int
    output_tokens: int


class NoAnswerError(Exception):
    """Why there is no answer, as words that follow "the judge"."""

    def __init__(self, reason: str, *, status: int = 0, detail: str = "") -> None:
        super().__init__(reason)
        self.status = status
        self.detail = detail
        """The server's own words, in full."""


class Client:
    def __init__(self, service: Service, timeout: float, retries: int) -> None:
        self._service, self._timeout = service, timeout
        self._sdk = importlib.import_module(service.protocol)
        self._thread = threading.local()
        http = self._sdk.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=service.host not in _LOOPBACK,
            event_hooks={"request": [self._count], "response": [self._receive]},
        )
        make = self._sdk.Anthropic if service.protocol == "anthropic" else self._sdk.OpenAI
        # Without a key of its own, a client would look for the vendor's in the environment.
        self._client = make(
            api_key=service.key or "none",
            base_url=service.url,
            timeout=timeout,
            max_retries=retries,
            http_client=http,
        )

    def complete(
        self, question: Question, without: Collection[str], tally: Counter[str]
    ) -> Completion:
        """`without` names the options to leave out. Each request is counted in `tally`."""
        self._thread.tries = 0
        try:
            return self._send(question, without)
        except NoAnswerError as error:
            if self._thread.tries > 1:
                error.args = (f"{error} (tried {self._thread.tries} times)",)
            raise
        finally:
            tally["calls"] += self._thread.tries

    def _count(self, request: Any) -> None:
        self._thread.tries += 1

    def _receive(self, response: Any) -> None:
        """Gives an error inside a status 200 its own status, so that the SDK retries it."""
        try:
            # The SDK's limit is for each read, which a trickle of white space renews.
            within(self._timeout, response.read, threading.Event())
        except TimeoutError:
            response.close()
            raise
        if response.is_success and (error := generation.error(_decoded(response.text))):
            response.status_code = generation.status_of(error)

    def _send(self, question: Question, without: Collection[str]) -> Completion:
        send = self._anthropic if self._service.protocol == "anthropic" else self._openai
        late = NoAnswerError(f"timed out after {self._timeout:g} s")
        try:
            return send(question, without)
        except (self._sdk.APITimeoutError, TimeoutError):
            raise late from None
        except self._sdk.APIConnectionError as error:
            lost = NoAnswerError(f"cannot be reached at {self._service.host}")
            raise late if isinstance(error.__cause__, TimeoutError) else lost from None
        except self._sdk.APIStatusError as error:
            raise self._refusal(error.response) from None
        except Exception:  # The clients pass a malformed body on as it is, to fail in any way.
            raise NoAnswerError("answered with something other than a completion") from None

    def _openai(self, question: Question, without: Collection[str]) -> Completion:
        schema = {"name": "answer", "strict": True, "schema": question.schema}
        newer = self._service.host == "api.openai.com" or "max_tokens" in without
        options = {
            "response_format": {"type": "json_schema", "json_schema": schema},
            "temperature": 0,
            "max_completion_tokens" if newer else "max_tokens": _MOST_TOKENS,
        }
        reply = self._client.chat.completions.create(
            model=self._service.model,
            messages=[
                {"role": "system", "content": question.instructions},
                {"role": "user", "content": question.data},
            ],
            **{name: value for name, value in options.items() if name not in without},
        )
        content = reply.choices[0].message.content or ""
        text = content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
        return self._completion(text, reply.usage, "prompt_tokens", "completion_tokens")

    def _anthropic(self, question: Question, without: Collection[str]) -> Completion:
        shape = {"output_config": {"format": {"type": "json_schema", "schema": question.schema}}}
        reply = self._client.messages.create(
            model=self._service.model,
            max_tokens=_MOST_TOKENS,
            system=question.instructions,
            messages=[{"role": "user", "content": question.data}],
            extra_body=None if "output_config" in without else shape,
        )
        text = "".join(block.text for block in reply.content if block.type == "text")
        return self._completion(text, reply.usage, "input_tokens", "output_tokens")

    def _completion(self, text: str, usage: Any, *names: str) -> Completion:
        counts = (getattr(usage, name, 0) for name in names)
        return Completion(
            self._service.hide(text), *(n if isinstance(n, int) else 0 for n in counts)
        )

    def _refusal(self, response: Any) -> NoAnswerError:
        status, error = response.status_code, generation.error(_decoded(response.text))
        said = self._service.hide(generation.error_text(error) if error else response.text)
        # A refusal of a key often quotes part of it.
        shown = _HINTS.get(status) or excerpt(said, 120) or "nothing"
        return NoAnswerError(f"answered {status}: {shown}", status=status, detail=response.text)


def _decoded(body: str) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None
