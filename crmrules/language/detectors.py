"""Fits a ruleset to the `cues` detector, which cannot read every kind of claim."""

from pathlib import Path

from crmrules.language.diagnostics import Problems, Span
from crmrules.language.program import Policy, Program
from crmrules.resources import bundled


def without_model(program: Program) -> Program:
    """Leaves out the built-in rules that need the model. A user's own such rule is an error."""
    problems = Problems()
    for policy in (program.outer, *program.scenarios.values()):
        for event in policy.model_events:
            if not Path(event.source.path).resolve().is_relative_to(bundled("rulesets").resolve()):
                message = f"the `cues` detector cannot find `{event.text}`"
                problems.error(event, message, "use `--detector model`, or take the rule out")
    problems.raise_errors()
    scenarios = {name: _reduced(policy) for name, policy in program.scenarios.items()}
    return program._replace(outer=_reduced(program.outer), scenarios=scenarios)


def _reduced(policy: Policy) -> Policy:
    def needs_model(span: Span) -> bool:
        events = (event for event in policy.model_events if event.source == span.source)
        return any(span.start <= event.start < span.end for event in events)

    rules = (r for r in policy.rules if not any(needs_model(check.span) for check in r.checks))
    kinds = frozenset(name for name in policy.kinds if policy.kind(name).needs != "model")
    return policy._replace(rules=tuple(rules), kinds=kinds)
