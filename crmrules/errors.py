"""The exceptions that crmrules raises on purpose. The CLI prints any of them and exits with 2.

CrmrulesError
├── RulesetError    a ruleset does not load
├── TraceError      a trace cannot be read or graded
├── DetectorError   the detector's model cannot be had
├── JudgeError      a judge is not set up
└── AgentError      a live agent cannot be reached or understood
"""


class CrmrulesError(Exception):
    """Something could not be graded. The message names the place and the cause."""


class RulesetError(CrmrulesError):
    """A ruleset does not load."""


class TraceError(CrmrulesError):
    """A trace cannot be read or graded."""


class DetectorError(CrmrulesError):
    """The detector's model cannot be had."""


class JudgeError(CrmrulesError):
    """A judge is not set up: it has no key, or a bad address or setting."""


class AgentError(CrmrulesError):
    """A live agent cannot be reached or understood."""


def excerpt(text: str, longest: int = 200) -> str:
    """Someone else's words in backticks, on one line, or "" if there are none.

    A cut is marked with an ellipsis, by which redaction finds a secret that the cut split.
    """
    line = " ".join(text[: 10 * longest].split()).encode(errors="replace").decode()
    is_cut = len(line) > longest or len(text) > 10 * longest
    return f"`{line[:longest]}{'…' * is_cut}`" if line else ""


def fault(error: Exception) -> str:
    """Words for an exception that nothing expected. Its traceback goes to the debug log."""
    import logging

    logging.getLogger("crmrules.faults").debug("unexpected exception", exc_info=error)
    return f"a fault in crmrules stopped the grading: {type(error).__name__}: {error}"
