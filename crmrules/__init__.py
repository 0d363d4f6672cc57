"""Grade what customer-facing AI agents say and do against a typed ruleset.

rules = crmrules.load("sales.crm")
rules.check(trace).assert_ok()
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crmrules.api import Rules, Scenario, load, loads
    from crmrules.errors import (
        AgentError,
        CrmrulesError,
        DetectorError,
        JudgeError,
        RulesetError,
        TraceError,
    )
    from crmrules.gate import Gate
    from crmrules.judge import Judge
    from crmrules.language.diagnostics import Diagnostic, InvalidRulesetError
    from crmrules.types.claim import Claim, Evidence
    from crmrules.types.email import DraftEmail
    from crmrules.types.report import Finding, Report
    from crmrules.types.trace import Message, ToolCall, Trace

__all__ = [
    "AgentError",
    "Claim",
    "CrmrulesError",
    "DetectorError",
    "Diagnostic",
    "DraftEmail",
    "Evidence",
    "Finding",
    "Gate",
    "InvalidRulesetError",
    "Judge",
    "JudgeError",
    "Message",
    "Report",
    "Rules",
    "RulesetError",
    "Scenario",
    "ToolCall",
    "Trace",
    "TraceError",
    "load",
    "loads",
]

# Each name is imported on first use, so that `crmrules --help` pays for none of them.
_HOMES = {
    "api": ("Rules", "Scenario", "load", "loads"),
    "errors": (
        "AgentError",
        "CrmrulesError",
        "DetectorError",
        "JudgeError",
        "RulesetError",
        "TraceError",
    ),
    "gate": ("Gate",),
    "judge": ("Judge",),
    "language.diagnostics": ("Diagnostic", "InvalidRulesetError"),
    "types.claim": ("Claim", "Evidence"),
    "types.email": ("DraftEmail",),
    "types.report": ("Finding", "Report"),
    "types.trace": ("Message", "ToolCall", "Trace"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"crmrules.{home}"), name)
        raise AttributeError(f"module 'crmrules' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
