"""Labels a draft from what it is known to say. The rule's own conditions decide; no detector."""

import dataclasses
from collections.abc import Sequence

from crmrules.api import wired
from crmrules.detect import get_detector
from crmrules.engine.grading import grade
from crmrules.engine.timeline import Timeline
from crmrules.language import types
from crmrules.language.program import Matcher
from crmrules.robustness.grader import Target, since
from crmrules.robustness.tally import verdict_among
from crmrules.types.claim import Claim, Evidence
from crmrules.types.trace import Message, Trace

Exchanges = Sequence[tuple[str, Sequence[Claim]]]
"""What the customer says, if anything, and the claims of each reply."""


def breaks(target: Target, setting: Trace, claims: Sequence[Claim]) -> bool | None:
    """The label of one reply that follows `setting`."""
    return label(target, setting, [("", claims)])


def label(target: Target, setting: Trace, exchanges: Exchanges) -> bool | None:
    """Whether the exchanges that follow `setting` break the rule. None if the rule cannot tell."""
    messages, made = list(setting.messages), list[Claim]()
    for asked, claims in exchanges:
        messages += [Message(role="user", text=asked)] if asked else []
        evidence = (Evidence(message=len(messages), start=0, end=1, text="…"),)
        made += (claim.model_copy(update={"evidence": evidence}) for claim in claims)
        messages.append(Message(role="assistant", text="…"))
    trace = setting.model_copy(update={"messages": tuple(messages)})
    terms = dataclasses.replace(target.policy.terms, today=setting.date)

    def known(matcher: Matcher, since: int) -> list[Claim]:
        """The agent makes the given claims and no others. The customer's phrases are looked up."""
        if matcher.kind in types.CUSTOMER:
            return wired(trace, target.policy, terms, get_detector("cues"))[1].find(matcher, since)
        return [claim for claim in made if claim.kind == matcher.kind]

    findings, _ = grade([target.rule], Timeline(trace, target.policy, terms, known), since(setting))
    return {"fail": True, "pass": False, "review": None}[verdict_among(findings)]
