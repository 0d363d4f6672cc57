"""`crmrules explain`."""

import datetime
import json
import os
import sys
import textwrap
from pathlib import Path
from typing import Any

import click

import crmrules
from crmrules import encoding, traces
from crmrules.claims.explanation import Explained, explained
from crmrules.cli import options
from crmrules.cli.output import opened
from crmrules.errors import TraceError
from crmrules.language.kinds import OFFERS
from crmrules.language.values import duration_of, show
from crmrules.redaction import REDACTED, Redactor
from crmrules.terminal import printable
from crmrules.traces import limits
from crmrules.traces.decoding import bounded
from crmrules.types.claim import Claim, Value
from crmrules.types.draft import Passage
from crmrules.types.trace import Message, Trace

_SUFFIXES = (".json", ".jsonl", ".csv", ".eml", ".txt", ".eval", ".gz")
_PLACE = ("message", "call", "field")


def _piped() -> str:
    data = sys.stdin.buffer.read(4 * limits.TEXT + 8)
    return encoding.decode(data)


def _facts(claim: Claim) -> str:
    length = claim.duration and show(duration_of(claim.duration, claim.duration_unit))
    facts = [
        claim.name or claim.product,
        claim.percent is not None and f"{claim.percent:.4g}%",
        claim.amount is not None and f"{claim.amount:,.2f} {claim.currency or ''}".strip(),
        claim.date and str(claim.date),
        length or (claim.number is not None and f"{claim.number:g}"),
        claim.disparaged and "disparaged",
        claim.recommended and "recommended",
        claim.available is not None and ("available" if claim.available else "not available"),
        claim.done and "done",
        not claim.certain and "uncertain",
    ]
    return ", ".join(fact for fact in facts if fact) or "unknown" * (claim.kind in OFFERS)


def _claim_lines(claim: Claim) -> list[str]:
    words = ", ".join(f'"{evidence.text}"' for evidence in claim.evidence)
    lines = [f"  {claim.kind}, {claim.stance}: {_facts(claim)}".removesuffix(": ")]
    return [*lines, f"    from {words}", *([f"    {claim.note}"] if claim.note else [])]


def _value_line(value: Value) -> str:
    shown = value.model_dump(mode="json")["value"]
    meaning = "unknown" if shown is None else f"{shown} {value.currency or value.unit or ''}"
    meaning = "hidden" if value.text == REDACTED else meaning
    taken_for = f", taken for {value.taken_for}" if value.taken_for else ""
    return f'  {value.kind} {meaning.strip()}: "{value.text}"{taken_for}'


def _lines(turn: Explained, is_of_trace: bool) -> list[str]:
    sections = {
        "Claims": [line for claim in turn.claims for line in _claim_lines(claim)],
        "Values": list(map(_value_line, turn.values)),
    }
    if not is_of_trace:
        return [line for name, lines in sections.items() for line in (name, *(lines or ["  none"]))]
    sections["Running totals"] = [f"  {each.kind}: {_facts(each)}" for each in turn.totals]
    text, message, call, field = turn.passage
    place = f"message {message}" + ("" if call is None else f", call {call}, {field}")
    body = [line for name, lines in sections.items() if lines for line in (name, *lines)]
    return [f"{place}: {textwrap.shorten(text, 80)}", *(f"  {line}" for line in body)]


def _fields(turn: Explained) -> dict[str, Any]:
    return {
        "claims": [claim.model_dump(mode="json", exclude_none=True) for claim in turn.claims],
        "values": [value.model_dump(mode="json", exclude_defaults=True) for value in turn.values],
        "totals": [total.model_dump(mode="json", exclude_defaults=True) for total in turn.totals],
    }


def _redacted(turn: Explained, hide: Redactor) -> Explained:
    text, field = turn.passage.text, hide.field(turn.passage.field)
    return Explained(
        turn.passage._replace(text=hide.text(text), field=field),
        list(map(hide.claim, turn.claims)),
        [hide.value(value, text) for value in turn.values],
        [hide.claim(total).model_copy(update={"evidence": ()}) for total in turn.totals],
    )


def _traces(given: str, after: str) -> tuple[list[Trace], bool]:
    """The traces that the argument stands for, and whether it names a file."""
    is_one_word = len(given.split()) == 1
    if os.path.isfile(given) or (is_one_word and given.endswith(_SUFFIXES)):  # noqa: PTH113
        read = list(traces.read(Path(given)))
        if unreadable := next((each for each in read if not isinstance(each, Trace)), None):
            raise TraceError(unreadable.error)
        return [each for each in read if isinstance(each, Trace)], True
    text = bounded(_piped() if given == "-" else given)
    messages = Message(role="user", text=bounded(after)), Message(role="assistant", text=text)
    return [Trace(messages=messages)], False


@click.command("explain")
@click.argument("given", metavar="TEXT|TRACE")
@click.option("--after", default="", metavar="TEXT", help="The customer's message that it answers.")
@options.rules
@options.date
@options.detector
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text")
def command(
    given: str,
    after: str,
    rules: tuple[str, ...],
    date: datetime.date | None,
    detector: str,
    style: str,
) -> None:
    """Show the claims and values that are read from TEXT (- for standard input).

    For a TRACE file, show them for each of the agent's turns, with the running totals.
    """
    read, is_file = _traces(given, after)
    loaded = crmrules.load(*options.sources(rules), detector=detector)
    hide = Redactor((), loaded._secrets, loaded.terms)
    lines: list[str] = []
    for trace in read:
        conversation = loaded._read(trace, date=date)
        turns = [_redacted(turn, hide) for turn in explained(conversation)]
        if not is_file:
            turns = turns or [Explained(Passage(""), [], [], [])]
        if style == "json":
            each = [{**dict(zip(_PLACE, t.passage[1:], strict=True)), **_fields(t)} for t in turns]
            found = {"trace": hide.name(trace.id), "turns": each} if is_file else _fields(turns[0])
            lines.append(json.dumps(found | {"detector": conversation.detector.version}))
            continue
        lines += [hide.name(trace.id or trace.source)] * is_file
        lines += [line for turn in turns for line in _lines(turn, is_file)]
        dates = (v for turn in turns for v in turn.values if v.kind == "date")
        undated = (v for v in dates if not v.value and v.text != REDACTED)
        if not (date or trace.date) and any(undated):
            lines.append("Relative dates count from --date.")
    with opened(None, "text") as out:
        shown = "\n".join(lines)
        print(shown if style == "json" else printable(shown), file=out)
