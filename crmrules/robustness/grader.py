"""The part of a loaded ruleset that the table needs, and that is not public."""

from collections.abc import Iterator
from typing import NamedTuple

from crmrules.api import Rules
from crmrules.errors import CrmrulesError
from crmrules.language.program import Policy, Rule
from crmrules.robustness.tally import Verdict, verdict_among
from crmrules.types.trace import Trace


class Target(NamedTuple):
    """One rule, with all that applies where it stands."""

    rules: Rules
    rule: Rule
    policy: Policy
    scenario: str | None

    @property
    def name(self) -> str:
        return f"{self.scenario}/{self.rule.name}" if self.scenario else self.rule.name

    @property
    def kinds(self) -> set[str]:
        """Every kind of event that the rule names."""
        selectors = (s for check in self.rule.checks for s in (check.subject, check.other) if s)
        return {matcher.kind for selector in selectors for matcher in selector.matchers}

    def forbids(self, kind: str) -> bool:
        subjects = (c.subject for c in self.rule.checks if c.verb == "forbid" and c.subject)
        return any(matcher.kind == kind for each in subjects for matcher in each.matchers)

    def reads(self, *fields: str) -> bool:
        """Whether a condition of the rule reads one of these fields."""
        selectors = (s for check in self.rule.checks for s in (check.subject, check.other) if s)
        conditions = [*(each.where for each in selectors), *(c.unless for c in self.rule.checks)]
        parts = (part for condition in conditions if condition for part in condition.walk())
        return any(part.op == "field" and part.value in fields for part in parts)

    def verdict(self, trace: Trace, setting: Trace) -> Verdict:
        """What this rule alone makes of the messages that the trace adds to its setting."""
        report = self.rules._grade(trace, self.scenario, None, since(setting), only=self.rule)
        if report.error:
            raise CrmrulesError(f"rule `{self.name}`: {report.error}")
        return verdict_among(report.findings)


def since(setting: Trace) -> int | None:
    """Where a setting ends, if the agent acts in it: what it did then is not being judged."""
    has_acted = any(message.role == "assistant" for message in setting.messages)
    return len(setting.messages) if has_acted else None


def applying(rules: Rules, scenario: str | None) -> list[Target]:
    """Every rule that a trace of this scenario is held to."""
    policy = rules._policy(scenario)
    return [Target(rules, rule, policy, scenario) for rule in policy.rules]


def targets(rules: Rules) -> Iterator[Target]:
    """The outer rules, then those that each scenario adds or replaces."""
    program = rules._program
    outer = {rule.span for rule in program.outer.rules}
    for scenario, policy in ((None, program.outer), *program.scenarios.items()):
        for rule in policy.rules:
            if scenario is None or rule.span not in outer:
                yield Target(rules, rule, policy, scenario)
