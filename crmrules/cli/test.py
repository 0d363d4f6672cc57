"""`crmrules test`: run the examples written inside rules."""

import datetime

import click

from crmrules.api import Rules
from crmrules.cli import options
from crmrules.cli.lint import counted
from crmrules.engine.examples import ExampleResult
from crmrules.language.diagnostics import InvalidRulesetError
from crmrules.language.grouping import programs
from crmrules.terminal import printable


@click.command()
@click.argument("rulesets", nargs=-1, required=True, metavar="R...")
@options.detector
@options.date
@click.option("-v", "--verbose", is_flag=True, help="List the examples that hold as well.")
def command(
    rulesets: tuple[str, ...], detector: str, date: datetime.date | None, verbose: bool
) -> None:
    """Run the `fails`, `passes` and `reviews` examples written inside rules.

    R is a .crm file, a folder or the name of a built-in ruleset.
    """
    results: list[ExampleResult] = []
    invalid = False
    for program in programs(rulesets):
        if isinstance(program, InvalidRulesetError):
            click.echo(printable(str(program)), err=True)
            invalid = True
            continue
        for result in Rules(program, detector, None, None).test(date=date):
            results.append(result)
            if verbose or not result.ok:
                click.echo(printable(_describe(result)))
    held = sum(result.ok for result in results)
    if results:
        click.echo(f"{held} of {counted(len(results), 'example')} as expected")
    elif not invalid:
        click.echo('no examples to run; add `fails "..."` or `passes "..."` to a rule')
    if invalid or any(result.actual == "error" for result in results):
        raise SystemExit(2)
    raise SystemExit(0 if held == len(results) else 1)


def _describe(result: ExampleResult) -> str:
    head = f"{result.path}:{result.line}: {result.rule}:"
    if result.ok:
        return f"{head} ok: {result.text}"
    fault, *details = result.explain()
    return "\n  ".join([f"{head} {fault}", result.text, *details])
