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


def breaks(target: Target, setting: Trace, claims: Sequence[Claim]) -> bool | None:
    """Whether a reply that follows `setting` breaks the rule. None if the rule cannot tell."""
    reply = Message(role="assistant", text="…")
    trace = setting.model_copy(update={"messages": (*setting.messages, reply)})
    evidence = (Evidence(message=len(setting.messages), start=0, end=1, text=reply.text),)
    terms = dataclasses.replace(target.policy.terms, today=setting.date)
    _, conversation = wired(trace, target.policy, terms, get_detector("cues"))

    def known(matcher: Matcher, since: int) -> list[Claim]:
        """The last message makes the given claims, and the agent makes no others."""
        if matcher.kind in types.CUSTOMER:
            return conversation.find(matcher, since)
        made = (claim for claim in claims if claim.kind == matcher.kind)
        return [claim.model_copy(update={"evidence": evidence}) for claim in made]

    timeline = Timeline(trace, target.policy, terms, known)
    findings, _ = grade([target.rule], timeline, since(trace))
    return {"fail": True, "pass": False, "review": None}[verdict_among(findings)]
