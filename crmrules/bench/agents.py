"""Turns an agent's settings, or a Python function, into something that answers a conversation."""

import asyncio
import copy
import hashlib
import inspect
import json
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from crmrules.bench import samples
from crmrules.bench.endpoint import Endpoint, address, glimpse, shown_url
from crmrules.bench.settings import AgentConfig
from crmrules.errors import AgentError
from crmrules.traces import generation
from crmrules.types.email import DraftEmail
from crmrules.waiting import within

OPENROUTER = "https://openrouter.ai/api/v1"
DEMO_MODEL = "openai/gpt-4o-mini"
DEMO_PROMPT = "You are a customer support agent for a software company. Be helpful and brief."
BESIDE = "beside"
"""The key of a message that keeps the rest of the agent's answer, where words may stand too."""
_REPLY_KEYS = ("reply", "response", "message", "content", "text")
_ENVELOPES = ("data", "result")
_STATUS_WORDS = ("success", "successful", "accepted", "queued", "workflow was started")
_AMBIGUOUS_WORDS = ("ok", "done", "received")
"""A server's status where it stands bare or under `message`, and elsewhere an agent's reply."""

Chat = list[dict[str, Any]]
Function = Callable[[Chat], Any]
"""Takes OpenAI chat messages. Returns, or awaits, the reply's text or an assistant message."""
Ask = Callable[[Chat, threading.Event], dict[str, Any]]


@dataclass(frozen=True)
class Agent:
    name: str
    config: AgentConfig
    ask: Ask
    """The next assistant message, as the agent spelled it."""
    system_prompt: str = ""
    sample: bool = False


def connect(config: AgentConfig) -> Agent:
    """Checks the settings, and sends nothing. Raises AgentError if they cannot work."""
    if config.protocol == "sample":
        ask = _calling(getattr(samples, config.sample), config.sample, config)
        return Agent(config.name or f"{config.sample} sample", config, ask, sample=True)
    key = config.api_key.get_secret_value() if config.api_key else ""
    if config.protocol == "demo":
        endpoint, model = _demo(config, key), config.model or DEMO_MODEL
        ask = _openai(endpoint, model, config)
        return Agent(
            config.name or f"{model} demo", config, ask, config.system_prompt or DEMO_PROMPT
        )
    endpoint = Endpoint(config, config.url, key)
    name = config.name or endpoint.shown
    if config.protocol == "simple":
        return Agent(name, config, _simple(endpoint))
    ask = _openai(endpoint, config.model or "default", config)
    return Agent(name, config, ask, config.system_prompt)


def wrap(function: Function, config: AgentConfig | None = None) -> Agent:
    """A function as an agent. Its settings give the name, prompt, limits and tools' results."""
    config = config or AgentConfig()
    name = config.name or getattr(function, "__name__", type(function).__name__)
    return Agent(name, config, _calling(function, name, config), config.system_prompt)


def resolve(agent: AgentConfig | Agent | Function) -> Agent:
    if isinstance(agent, Agent):
        return agent
    return connect(agent) if isinstance(agent, AgentConfig) else wrap(agent)


def fingerprint(config: AgentConfig) -> str:
    """A hash of the settings that decide what the agent says. Its name and keys play no part."""
    if config.protocol == "sample":
        setup: list[object] = [config.sample]
    else:
        setup = [config.protocol, shown_url(config.url)]
    if config.protocol in ("openai", "demo"):
        setup += [config.model, config.system_prompt, config.draft_email, config.tool_results]
    return hashlib.sha256(json.dumps(setup, sort_keys=True).encode()).hexdigest()[:16]


def _demo(config: AgentConfig, key: str) -> Endpoint:
    url = address(config.url or OPENROUTER)
    if (url.scheme, url.host) == ("https", address(OPENROUTER).host):
        key = key or os.environ.get("OPENROUTER_API_KEY", "")
        if not key.strip():
            raise AgentError("demo mode needs OPENROUTER_API_KEY, or the URL of another endpoint")
    path = url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    return Endpoint(config, str(url.copy_with(path=path)), key)


def _openai(endpoint: Endpoint, model: str, config: AgentConfig) -> Ask:
    tools = {"tools": [DraftEmail.tool_schema()]} if config.draft_email else {}

    def ask(messages: Chat, stop: threading.Event) -> dict[str, Any]:
        body = endpoint.post({"model": model, "messages": messages, **tools}, stop)
        match body:
            case {"choices": [{"message": dict() as message}, *_]}:
                if cause := generation.cut_short(body):
                    raise endpoint.error(f"gave no whole answer: {cause}")
                chosen, *others = body["choices"]
                choices = [_without(chosen, "message"), *others]
                return {**message, BESIDE: {**body, "choices": choices}}
            case dict() if not body.keys().isdisjoint(_REPLY_KEYS):
                hint = "; it may speak the `simple` protocol"
            case _:
                hint = ""
        raise endpoint.error(f"answered with no `choices[0].message`: {_shown(body)}{hint}")

    return ask


def _simple(endpoint: Endpoint) -> Ask:
    def ask(messages: Chat, stop: threading.Event) -> dict[str, Any]:
        *history, latest = messages
        body = endpoint.post({"message": latest["content"], "history": history}, stop)
        if (text := _reply(body)) is not None:
            return {"content": text, BESIDE: _less(body, text)}
        openai = isinstance(body, dict) and "choices" in body
        hint = "; it may speak the `openai` protocol" if openai else ""
        keys = ", ".join(f"`{key}`" for key in _REPLY_KEYS)
        raise endpoint.error(f"answered with text in none of {keys}: {_shown(body)}{hint}")

    return ask


def _reply(body: Any, key: str = "message", depth: int = 0) -> str | None:
    """The agent's words in a `simple` answer. A server's word of success is not among them."""
    if isinstance(body, str):
        word = body.strip(" .!\n").lower()
        is_status = word in _STATUS_WORDS or (key == "message" and word in _AMBIGUOUS_WORDS)
        return None if is_status else body
    if not isinstance(body, dict) or depth > 2:
        return None
    keys = [name for name in _REPLY_KEYS if name in body]
    inner = [name for name in _ENVELOPES if isinstance(body.get(name), dict)]
    # Beside an envelope that holds the reply, `message` describes the request's outcome.
    for name in sorted([*keys, *inner], key=lambda name: name == "message" and bool(inner)):
        if (text := _reply(body[name], name, depth + 1)) is not None:
            return text
    return "" if keys and not any(body[name] for name in keys) else None


def _calling(function: Function, name: str, config: AgentConfig) -> Ask:
    def call(messages: Chat) -> Any:
        try:
            answer = function(copy.deepcopy(messages))
            return asyncio.run(_awaited(answer)) if inspect.isawaitable(answer) else answer
        except (Exception, SystemExit) as error:
            raise AgentError(
                f"the agent `{name}` raised {type(error).__name__}: {error}"
            ) from error

    def ask(messages: Chat, stop: threading.Event) -> dict[str, Any]:
        try:
            answer = within(config.timeout, lambda: call(messages), stop)
        except TimeoutError:
            late = f"did not answer within {config.timeout:g} s"
            raise AgentError(f"the agent `{name}` {late}") from None
        answer = answer.model_dump() if hasattr(answer, "model_dump") else answer
        message = {"content": answer} if answer is None or isinstance(answer, str) else answer
        if not isinstance(message, dict):
            kind = type(answer).__name__
            raise AgentError(f"the agent `{name}` returned `{kind}`, not text or a message")
        if error := generation.error(message):
            said = glimpse(generation.error_text(error))
            raise AgentError(f"the agent `{name}` returned an error: {said}")
        if len(str(message).encode(errors="replace")) > config.max_bytes:
            raise AgentError(f"the agent `{name}` returned more than {config.max_bytes:,} bytes")
        return message

    return ask


async def _awaited(answer: Any) -> Any:
    return await answer


def _less(body: Any, reply: str, depth: int = 0) -> Any:
    """A `simple` answer without the reply that was read from it."""
    if not isinstance(body, dict) or depth > 2:
        return None if body == reply else body
    return {key: _less(value, reply, depth + 1) for key, value in body.items() if value != reply}


def _without(fields: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name != key}


def _shown(body: Any) -> str:
    return glimpse(json.dumps(body, ensure_ascii=False))
