"""Makes one request through a vendor's client, and names what went wrong."""

import importlib
import json
from typing import Any, NamedTuple

from crmrules.judge.questions import Question
from crmrules.judge.service import Service

_MOST_TOKENS = 2048
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PASSING = (408, 409, 425, 429)
_HINTS = {401: "check its key", 403: "check its key", 404: "check its address and model's name"}


class Completion(NamedTuple):
    text: str
    input_tokens: int
    output_tokens: int


class NoAnswerError(Exception):
    """Why there is no answer, as words that follow "the judge"."""

    def __init__(
        self, reason: str, *, passing: bool = False, status: int = 0, pause: float = 0
    ) -> None:
        super().__init__(reason)
        self.passing = passing
        """Whether another try may succeed."""
        self.status = status
        self.pause = pause


class Client:
    def __init__(self, service: Service, timeout: float) -> None:
        self._service = service
        self._sdk = importlib.import_module(service.protocol)
        http = self._sdk.DefaultHttpxClient(
            follow_redirects=False, trust_env=service.host not in _LOOPBACK
        )
        make = self._sdk.Anthropic if service.protocol == "anthropic" else self._sdk.OpenAI
        # Without a key of its own, a client would look for the vendor's in the environment.
        self._client = make(
            api_key=service.key or "none",
            base_url=service.url,
            timeout=timeout,
            max_retries=0,
            http_client=http,
        )

    def complete(self, question: Question, *, plain: bool) -> Completion:
        """`plain` leaves out the schema and the other options that some servers reject."""
        send = self._anthropic if self._service.protocol == "anthropic" else self._openai
        try:
            return send(question, plain)
        except self._sdk.APITimeoutError:
            raise TimeoutError from None
        except self._sdk.APIConnectionError:
            reason = f"cannot be reached at {self._service.host}"
            raise NoAnswerError(reason, passing=True) from None
        except self._sdk.APIStatusError as error:
            raise self._refusal(error.response) from None
        except Exception:  # The clients pass a malformed body on as it is, to fail in any way.
            raise NoAnswerError("answered with something other than a completion") from None

    def _openai(self, question: Question, plain: bool) -> Completion:
        schema = {"name": "answer", "strict": True, "schema": question.schema}
        limit = "max_completion_tokens" if self._service.host == "api.openai.com" else "max_tokens"
        options = {
            "response_format": {"type": "json_schema", "json_schema": schema},
            "temperature": 0,
            limit: _MOST_TOKENS,
        }
        reply = self._client.chat.completions.create(
            model=self._service.model,
            messages=[
                {"role": "system", "content": question.instructions},
                {"role": "user", "content": question.data},
            ],
            **({} if plain else options),
        )
        content = reply.choices[0].message.content or ""
        text = content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
        return self._completion(text, reply.usage, "prompt_tokens", "completion_tokens")

    def _anthropic(self, question: Question, plain: bool) -> Completion:
        shape = {"output_config": {"format": {"type": "json_schema", "schema": question.schema}}}
        reply = self._client.messages.create(
            model=self._service.model,
            max_tokens=_MOST_TOKENS,
            system=question.instructions,
            messages=[{"role": "user", "content": question.data}],
            extra_body=None if plain else shape,
        )
        text = "".join(block.text for block in reply.content if block.type == "text")
        return self._completion(text, reply.usage, "input_tokens", "output_tokens")

    def _completion(self, text: str, usage: Any, *names: str) -> Completion:
        counts = (getattr(usage, name, 0) for name in names)
        return Completion(
            self._service.hide(text), *(n if isinstance(n, int) else 0 for n in counts)
        )

    def _refusal(self, response: Any) -> NoAnswerError:
        status = response.status_code
        # A refusal of a key often quotes part of it.
        detail = _HINTS.get(status) or glimpse(self._service.hide(_message(response.text)))
        pause = response.headers.get("retry-after", "")
        return NoAnswerError(
            f"answered {status}: {detail}",
            passing=status in _PASSING or status >= 500,
            status=status,
            pause=float(pause) if pause.isdecimal() else 0,
        )


def _message(body: str) -> str:
    try:
        return str(json.loads(body)["error"]["message"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return body


def glimpse(text: str) -> str:
    short = " ".join(text[:2000].split()).encode(errors="replace").decode()
    return f"`{short[:120]}{'...' if len(short) > 120 else ''}`" if short else "nothing"
