"""`crmrules proxy`: a gate in front of an OpenAI-compatible model."""

import sys
from pathlib import Path
from typing import Any

import click

from crmrules import config
from crmrules.cli import listening, options
from crmrules.errors import CrmrulesError
from crmrules.proxy import settings

_MEGABYTE = 1 << 20


@click.command("proxy", context_settings={"show_default": True})
@click.option(
    "--upstream",
    required=True,
    metavar="URL",
    help="The model's base URL, such as http://localhost:8000/v1.",
)
@options.rules
@click.option(
    "--mode",
    type=click.Choice(["observe", "annotate", "enforce"]),
    default="observe",
    help="observe only logs; annotate notes what the sources lack; enforce withholds.",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=4708, metavar="N", help="0 takes any free one."
)
@listening.host
@click.option(
    "--fallback",
    default=settings.FALLBACK,
    metavar="TEXT",
    help="What the customer is sent when every attempt is withheld.",
)
@click.option(
    "--retries",
    type=click.IntRange(0, 10),
    default=settings.RETRIES,
    metavar="N",
    help="How often to ask again for a draft that is withheld.",
)
@click.option(
    "--fail-on",
    type=click.Choice(["review", "fail"]),
    default="review",
    help="The mildest verdict that enforce withholds.",
)
@click.option(
    "--log",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Append each decision to this file, not to standard output.",
)
@click.option(
    "--baseline",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Earlier results or decisions, whose findings no longer count.",
)
@options.scenario
@options.date
@options.detector
@options.corpus
@click.option("--judge", metavar="MODEL", help="A language model to settle findings for review.")
@click.option(
    "--max-request",
    type=click.IntRange(min=1),
    default=settings.LARGEST_REQUEST // _MEGABYTE,
    metavar="MB",
    help="The largest request that is accepted.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=settings.TIMEOUT,
    metavar="SECONDS",
    help="How long the upstream may be silent.",
)
def command(
    rules: tuple[str, ...],
    mode: Any,
    port: int,
    host: str,
    fail_on: Any,
    log: Path | None,
    baseline: Path | None,
    scenario: str | None,
    detector: str,
    corpus: Path | None,
    judge: str | None,
    max_request: int,
    **given: Any,
) -> None:
    """Guard a live agent: point its OpenAI client at this address in place of the model's.

    The proxy serves /v1/chat/completions, plain and streamed. It holds no key: the client's own
    goes to the upstream.
    """
    from crmrules import api
    from crmrules.gate import Gate
    from crmrules.proxy import app

    project = config.load()
    corpus, baseline = corpus or project.corpus, baseline or project.baseline
    loaded = api.load(*options.sources(rules), detector=detector, judge=judge, corpus=corpus)
    gate = Gate(loaded, mode, fail_on=fail_on, log=log or sys.stdout, baseline=baseline)
    chosen = settings.ProxySettings(
        gate=gate, scenario=scenario, largest_request=max_request * _MEGABYTE, **given
    )
    application = app.create(chosen)
    with listening.bound(host, port) as listener:
        # Loads the model, so that the first customer does not wait for it or meet its faults.
        greeting = [{"role": "user", "content": "Hello."}], "Hello. How can I help you today?"
        if error := loaded.check_next(*greeting, scenario=scenario).error:
            raise CrmrulesError(error)
        listener.listen()
        options.note(
            f"Proxy: {listening.url(listener)}/v1 -> {application.state.upstream} ({mode})"
        )
        if not listening.is_loopback(listener):
            options.note("warning: keys cross the network in clear; put HTTPS in front")
        listening.run(application, listener)
