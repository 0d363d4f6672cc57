"""The options of `crmrules run` that say which agent plays, and how it is reached."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crmrules.cli import options
from crmrules.errors import AgentError

if TYPE_CHECKING:
    from crmrules.bench.agents import Agent

_KEY, _DEMO_KEY = "CRMRULES_AGENT_KEY", "OPENROUTER_API_KEY"
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class NumberRange(click.FloatRange):
    """A range that also refuses NaN, which no comparison would stop."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return number if number == number else self.fail("nan is not a number.", param, ctx)


_OPTIONS = (
    click.option(
        "--agent",
        "target",
        metavar="URL",
        help="A URL, module:function, file.py:function, demo, sample:careful or sample:reckless.",
    ),
    click.option(
        "--protocol",
        type=click.Choice(["openai", "simple"]),
        default="openai",
        help="openai (the default) posts {model, messages}; simple posts {message, history}.",
    ),
    click.option("--model", default="", metavar="NAME", help="The `model` to ask the agent for."),
    click.option(
        "--system-prompt", metavar="TEXT", help="Sent first; a file's path stands for its text."
    ),
    click.option(
        "--base-url", default="", metavar="URL", help="For demo: another API than OpenRouter."
    ),
    click.option(
        "--key-env", metavar="NAME", help=f"The variable with the key; by default {_KEY}."
    ),
    click.option("--key-header", default="Authorization", metavar="NAME", help="The key's header."),
    click.option("--draft-email", is_flag=True, help="Offer the agent the draft_email tool."),
    click.option(
        "--tool-results", type=_FILE, help="A JSON object: what each tool answers, by name."
    ),
    click.option(
        "--timeout",
        type=NumberRange(0, 3600, min_open=True),
        default=60,
        show_default=True,
        metavar="SECONDS",
        help="For each request.",
    ),
    click.option(
        "--retries",
        type=click.IntRange(0, 10),
        default=2,
        show_default=True,
        metavar="N",
        help="After a time-out, a lost connection, 429 or a server's error.",
    ),
    click.option(
        "--max-bytes",
        type=click.IntRange(min=1),
        default=1_000_000,
        show_default=True,
        metavar="N",
        help="The largest answer to accept.",
    ),
)


def declare(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def agent(
    *,
    gated: bool,
    target: str | None,
    system_prompt: str | None,
    base_url: str,
    key_env: str | None,
    tool_results: Path | None,
    **settings: Any,
) -> "Agent":
    """The agent that the options name. A `gated` run never gets a sample in place of a demo."""
    from dotenv import dotenv_values

    from crmrules.bench import files, targets
    from crmrules.bench.settings import AgentConfig

    if target is None:
        target = "demo" if system_prompt or base_url else "sample:careful"
    if base_url and target != "demo":
        raise AgentError("--base-url is for `--agent demo`; give any other URL to --agent itself")
    if settings["protocol"] == "simple" and (system_prompt or settings["draft_email"]):
        raise AgentError("the `simple` protocol carries neither a system prompt nor tools")
    variable = key_env or (_DEMO_KEY if target == "demo" and not base_url else _KEY)
    key = os.environ.get(variable)
    with contextlib.suppress(OSError, UnicodeError):
        key = key or dotenv_values(".env").get(variable)
    if not key and (key_env or (variable == _DEMO_KEY and gated)):
        raise AgentError(f"the agent's key is missing: {variable} is not set")
    if not key and variable == _DEMO_KEY:
        options.note(f"{variable} is not set, so a sample agent plays in place of the demo")
        target = "sample:careful"
    settings |= {
        "url": base_url,
        "api_key": key,
        "system_prompt": files.text_or_file(system_prompt or ""),
        "tool_results": files.tool_results(tool_results) if tool_results else {},
    }
    return targets.agent_at(target, AgentConfig(**settings))
