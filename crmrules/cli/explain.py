"""`crmrules explain`."""

import datetime
import io
import json
import sys
from dataclasses import replace

import click

import crmrules
from crmrules import resolve, values
from crmrules.cli import options
from crmrules.cli.output import opened
from crmrules.detect import get_detector
from crmrules.language.types import RESOLVED
from crmrules.reports.terminal import printable
from crmrules.text import annotate
from crmrules.traces import limits, streams
from crmrules.traces.decoding import bounded
from crmrules.types.claim import Claim, Value
from crmrules.types.draft import Draft, Passage
from crmrules.types.vocabulary import Terms, Vocabulary


def _piped() -> str:
    data = sys.stdin.buffer.read(4 * limits.TEXT + 8)
    return streams.decoded(data[:4], io.BytesIO(data)).read()


def _values(text: str, terms: Terms) -> list[Value]:
    cleaned = annotate(text, Vocabulary()).clean
    found = []
    for value in values.evaluate(cleaned.text, terms):
        start, end = cleaned.original(value.start, value.end)
        found.append(value.model_copy(update={"start": start, "end": end, "text": text[start:end]}))
    return found


def _claim_lines(claim: Claim) -> list[str]:
    facts = [
        claim.name,
        claim.percent is not None and f"{claim.percent:.4g}%",
        claim.amount is not None and f"{claim.amount:,.2f} {claim.currency or ''}".strip(),
        claim.date and str(claim.date),
        claim.disparaged and "disparaged",
        claim.available is not None and ("available" if claim.available else "not available"),
        not claim.certain and "uncertain",
    ]
    words = ", ".join(f'"{evidence.text}"' for evidence in claim.evidence)
    known = ", ".join(f for f in facts if f) or ("unknown" if claim.kind in RESOLVED else "")
    lines = [f"  {claim.kind}, {claim.stance}: {known}".removesuffix(": ")]
    return [*lines, f"    from {words}", *([f"    {claim.note}"] if claim.note else [])]


def _value_line(value: Value) -> str:
    shown = value.model_dump(mode="json")["value"]
    meaning = "unknown" if shown is None else f"{shown} {value.currency or value.unit or ''}"
    return f'  {value.kind} {meaning.strip()}: "{value.text}"'


@click.command("explain")
@click.argument("text")
@click.option("--after", default="", metavar="TEXT", help="The customer's message that it answers.")
@options.rules
@options.date
@options.detector
@click.option("--format", "style", type=click.Choice(["text", "json"]), default="text")
def command(
    text: str,
    after: str,
    rules: tuple[str, ...],
    date: datetime.date | None,
    detector: str,
    style: str,
) -> None:
    """Show the claims and values that are read from TEXT (- for standard input)."""
    from crmrules.resolve import custom

    text, after = bounded(_piped() if text == "-" else text), bounded(after)
    loaded = crmrules.load(*options.sources(rules), detector=detector)
    reader, terms = get_detector(detector), replace(loaded.terms, today=date)
    draft = Draft(1, None, (Passage(text, 1),), customer=Passage(after) if after else None)
    claims = resolve.claims(draft, reader, loaded.vocabulary, terms)
    claims += custom.claims(draft, reader, loaded.vocabulary.custom)
    read = _values(text, terms)
    if style == "json":
        found = {
            "claims": [claim.model_dump(mode="json", exclude_none=True) for claim in claims],
            "values": [value.model_dump(mode="json", exclude_defaults=True) for value in read],
            "detector": reader.version,
        }
        click.echo(json.dumps(found))
        return
    lines = ["Claims", *([line for c in claims for line in _claim_lines(c)] or ["  none"])]
    lines += ["Values", *(list(map(_value_line, read)) or ["  none"])]
    if date is None and any(value.kind == "date" and value.value is None for value in read):
        lines.append("Relative dates count from --date.")
    with opened(None, "text") as out:
        print(printable("\n".join(lines)), file=out)
