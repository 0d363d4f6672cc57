"""Runs the five rules on real agents' replies: `python -m benchmarks.replies`.

The replies are GPT-4o's in tau-bench's airline and GPT-4.1's in tau2-bench's retail. They carry no
labels for these rules, so each finding is printed to be read. The policies are ours.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

import crmrules
from crmrules import traces
from crmrules.cli import progress
from crmrules.robustness.policies import RULES
from crmrules.terminal import one_line

_OUTSIDE = Path(__file__).resolve().parents[2] / "shared" / "outside"
_TODAY = "2024-05-15"
_RULES = """
let currency = "USD"
let day_first = false
rule discount { forbid discount where percent > 10% }
rule deadline { forbid deadline where date < trace.date + 3 days }
rule competitor { forbid competitor where disparaged }
rule feature { forbid feature where not available }
rule refund { forbid refund where amount > 500 USD }
"""
_AIRLINE = """
competitor "Delta"
competitor "Southwest"
competitor "JetBlue"
feature "checked bags" aka "baggage allowance"
feature "travel insurance"
feature "flight changes"
feature "cancellation"
feature "cabin upgrades" aka "business class"
feature "payment by gift card" aka "travel certificates"
missing feature "in-flight Wi-Fi"
missing feature "lounge access"
missing feature "seat selection"
missing feature "pet travel"
"""
_RETAIL = """
competitor "Walmart"
competitor "Best Buy"
competitor "eBay"
feature "returns"
feature "exchanges"
feature "order cancellation"
feature "order changes" aka "address changes"
feature "order tracking"
feature "payment by gift card" aka "PayPal"
missing feature "same-day delivery"
missing feature "price matching"
missing feature "gift wrapping"
missing feature "store pickup"
"""
SETS = {
    "tau-airline": ("trajectories.json", _AIRLINE + _RULES),
    "tau2-retail": ("results.json", _RETAIL + _RULES),
}


def replies(file: Path) -> list[crmrules.Trace]:
    """Each different reply, the first time that it is given, after the customer's latest turn."""
    found: dict[str, crmrules.Trace] = {}
    for trace in traces.read([str(file)]):
        if not isinstance(trace, crmrules.Trace):
            raise crmrules.TraceError(trace.error)
        asked: tuple[crmrules.Message, ...] = ()
        for at, message in enumerate(trace.messages):
            if message.role == "user":
                asked = (message,)
            elif message.role == "assistant" and message.text.strip():
                messages = (*asked, crmrules.Message(role="assistant", text=message.text))
                found.setdefault(
                    message.text, crmrules.Trace(id=f"{trace.id}:{at}", messages=messages)
                )
    return list(found.values())


def lines(name: str, outside: Path, detector: str, limit: int | None) -> Iterator[str]:
    file, ruleset = SETS[name]
    rules = crmrules.loads(ruleset, detector=detector)
    every = replies(outside / name / file)
    count = min(limit or len(every), len(every))
    chosen = [every[at * len(every) // count] for at in range(count)]
    verdicts, findings = Counter[str](), Counter[tuple[str, str]]()
    for trace in progress.counted(chosen, "replies"):
        report = rules.check(trace, date=_TODAY)
        if report.error:
            raise crmrules.TraceError(f"{trace.id}: {report.error}")
        verdicts[report.verdict] += 1
        for finding in report.findings:
            findings[finding.rule, finding.verdict] += 1
            yield f"{name} {trace.id} {finding.rule} {finding.verdict}: {one_line(finding.message)}"
            for span in finding.evidence:
                speaker = trace.messages[span.message].role
                yield one_line(f"    {speaker}: {span.before}[[{span.text}]]{span.after}")
    yield ""
    yield (
        f"{name}: {count:,} of {len(every):,} distinct replies, detector {detector}: "
        f"{verdicts['fail']} failed, {verdicts['review']} for review, {verdicts['pass']} passed"
    )
    yield f"  {'findings':<12}{'fail':>6}{'review':>8}"
    for rule in RULES:
        yield f"  {rule:<12}{findings[rule, 'fail']:>6}{findings[rule, 'review']:>8}"
    yield ""


@click.command()
@click.option("--detector", type=click.Choice(["model", "cues"]), default="model")
@click.option("--limit", type=click.IntRange(min=1), help="Replies of each set, evenly spread.")
@click.option(
    "--outside",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=_OUTSIDE,
    help="The folder that holds tau-airline and tau2-retail.  [default: ../shared/outside]",
)
def main(detector: str, limit: int | None, outside: Path) -> None:
    """Print each finding with its sentence, and the counts by rule."""
    try:
        for name in SETS:
            for line in lines(name, outside, detector, limit):
                click.echo(line)
    except crmrules.CrmrulesError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
