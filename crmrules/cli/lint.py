"""`crmrules lint`: parse and type-check rulesets."""

import click

from crmrules.language.diagnostics import Diagnostic, InvalidRulesetError
from crmrules.language.grouping import programs
from crmrules.terminal import printable


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


@click.command()
@click.argument("rulesets", nargs=-1, required=True, metavar="R...")
@click.option("--strict", is_flag=True, help="Exit with 1 if there are warnings.")
def command(rulesets: tuple[str, ...], strict: bool) -> None:
    """Parse and type-check rulesets, and warn of rules that can never fire.

    R is a .crm file, a folder or the name of a built-in ruleset.
    """
    found: dict[Diagnostic, None] = {}
    for program in programs(rulesets):
        if isinstance(program, InvalidRulesetError):
            found |= dict.fromkeys(program.diagnostics)
            continue
        found |= dict.fromkeys(program.warnings)
        policies = (program.outer, *program.scenarios.values())
        summary = counted(len({rule.span for policy in policies for rule in policy.rules}), "rule")
        if program.scenarios:
            summary += f", {counted(len(program.scenarios), 'scenario')}"
        click.echo(printable(f"{program.name}: {summary}, no errors"))
    for diagnostic in found:
        click.echo(printable(str(diagnostic)), err=True)
    errors = sum(diagnostic.severity == "error" for diagnostic in found)
    if errors:
        click.echo(counted(errors, "error"), err=True)
    raise SystemExit(2 if errors else 1 if strict and found else 0)
