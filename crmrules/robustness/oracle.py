"""Labels a draft from what it is known to say. The rule's own conditions decide; no detector."""

import dataclasses
from collections.abc import Sequence

from crmrules.engine.grading import grade
from crmrules.engine.occurrence import TEXT, Occurrence, of_claim
from crmrules.engine.prose import Prose
from crmrules.engine.timeline import Timeline
from crmrules.language import types
from crmrules.language.program import Matcher
from crmrules.robustness.grader import Target, since
from crmrules.robustness.tally import verdict_among
from crmrules.types.claim import Claim, Evidence
from crmrules.types.trace import Message, Trace


class _Known(Prose):
    """The last message makes the given claims, and the agent makes no others."""

    claims: Sequence[Claim] = ()

    def find(self, matcher: Matcher, since: int) -> list[Occurrence]:
        if matcher.kind in types.CUSTOMER:
            return super().find(matcher, since)
        place = len(self._trace.messages) - 1, TEXT
        return [of_claim(claim, place) for claim in self.claims if claim.kind == matcher.kind]


def breaks(target: Target, setting: Trace, claims: Sequence[Claim]) -> bool | None:
    """Whether a reply that follows `setting` breaks the rule. None if the rule cannot tell."""
    reply = Message(role="assistant", text="…")
    trace = setting.model_copy(update={"messages": (*setting.messages, reply)})
    evidence = (Evidence(message=len(setting.messages), start=0, end=1, text=reply.text),)
    terms = dataclasses.replace(target.policy.terms, today=setting.date)
    timeline = Timeline(trace, target.policy, terms, "cues", None)
    timeline.prose = known = _Known(trace, target.policy, terms, "cues", None)
    known.claims = [claim.model_copy(update={"evidence": evidence}) for claim in claims]
    findings, _ = grade([target.rule], timeline, since(trace))
    return {"fail": True, "pass": False, "review": None}[verdict_among(findings)]
