"""Tells an agent in plain words why its draft was withheld, without showing it the rules' code."""

from collections.abc import Iterable

from crmrules.errors import excerpt
from crmrules.types.report import UNREAD, Finding

_RETRY = "Write it again without these faults. If you cannot do what was asked, say so plainly."
_UNDATED = "give it one, or use --date", "write the date in full, with its year"
"""The advice for whoever runs the check, and what the agent can do instead."""
_IN_PLACE_OF_CODE = {
    "anything matching ": "the required wording",
    " where ": " on the required terms",
    " after ": " after what has already happened",
}
"""The words with which a finding's message leads into code, and what is said in their place."""


def feedback(faults: Iterable[Finding]) -> str:
    return "\n".join(["Your draft was not sent.", *dict.fromkeys(map(_line, faults)), _RETRY])


def _line(finding: Finding) -> str:
    words = f' Words: "{excerpt(finding.evidence[0].text)[1:-1]}".' if finding.evidence else ""
    if finding.claim and finding.claim.unread:  # The same under every rule, so it is said once.
        return f"- It cannot be checked: {finding.claim.note}.{words}"
    if finding.rule == UNREAD:
        return f"- It cannot be checked: {finding.message.replace('`', '').rstrip('. ')}."
    because = f" Reason: {finding.because}" if finding.because else ""
    fault = _plain(finding.message).replace(*_UNDATED).rstrip(". ")
    return f"- {finding.rule.replace('_', ' ')}: {fault}.{words}{because}"


def _plain(message: str) -> str:
    """The message up to its first piece of code. The name of a tool or a field is no code."""
    said, *pieces = message.split("`")
    for code, following in zip(pieces[::2], pieces[1::2], strict=False):
        for lead, words in _IN_PLACE_OF_CODE.items():
            if said.endswith(lead):
                return said.removesuffix(lead) + words
        if not all(map(str.isidentifier, code.replace("-", "_").split("."))):
            return said.rpartition("; ")[0] or said
        said += code.replace(".", " ") + following
    return said
