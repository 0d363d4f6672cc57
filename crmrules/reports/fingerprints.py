"""Names what a finding is about, so that baselines and SARIF know it again in another run."""

from crmrules.types.report import Finding

Fingerprint = tuple[object, ...]


def fingerprint(finding: Finding) -> Fingerprint:
    """What a finding is about, without its position or the words around it."""
    claim = finding.claim
    if claim is None:
        return finding.rule, finding.message, *(plain(span.text) for span in finding.evidence)
    about = finding.rule, claim.kind, claim.stance, claim.name
    if claim.percent is not None and (claim.kind == "discount" or claim.amount is None):
        return *about, round(float(claim.percent), 6), "%"
    if claim.amount is not None:
        return *about, round(float(claim.amount), 6), claim.currency
    if claim.date:
        return *about, claim.date
    spans = finding.evidence if claim.kind == "mismatch" else finding.evidence[:1]
    return *about, *(plain(span.text) for span in spans)


def plain(text: str) -> str:
    return " ".join(text.casefold().split())
