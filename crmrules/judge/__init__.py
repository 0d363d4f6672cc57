"""A language model that settles findings for review, and scores an agent's responses."""

import os
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any

from crmrules.errors import JudgeError
from crmrules.judge import answers, questions
from crmrules.judge.channel import Answer, Channel
from crmrules.judge.service import locate
from crmrules.judge.vendors import NoAnswerError
from crmrules.resources import cache_dir
from crmrules.types.finding import UNDECLARED
from crmrules.types.report import UNREAD, Dimension, Finding, JudgeUsage, Report, verdict_of
from crmrules.types.trace import Trace

__all__ = ["Judge"]


class Judge:
    """Can be shared by threads. Its key is read from the environment, and is never pickled.

    `url` is an OpenAI-compatible server. `timeout` is in seconds for each try, and `retries`
    counts the tries after the first. Raises JudgeError at once if there is nowhere to ask.
    """

    def __init__(
        self,
        model: str,
        *,
        url: str | None = None,
        timeout: float | None = None,
        retries: int | None = None,
        cache: bool | None = None,
    ) -> None:
        self.model = model
        timeout = _setting("timeout", timeout, 60, least=0.001)
        retries = int(_setting("retries", retries, 2, least=0))
        cache = bool(_setting("cache", cache, 1, least=0))
        self._options = url, timeout, retries, cache
        folder = cache_dir() / "judge" if cache else None
        self._channel = Channel(locate(model, url), timeout, retries, folder)
        self._lock = threading.Lock()
        self._total = Counter[str]()

    def __repr__(self) -> str:
        return f"<Judge {self.model}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.model, *self._options)

    @property
    def usage(self) -> JudgeUsage:
        """What this judge has cost so far."""
        with self._lock:
            return JudgeUsage(model=self.model, **self._total)

    def settle(self, report: Report, trace: Trace) -> Report:
        """The report with each `review` finding failed, cleared into a note, or left with a reason.

        The trace is sent as it is given. A ruleset that calls this has taken its secrets out.
        """
        if not any(finding.verdict == "review" for finding in report.findings):
            return report
        tally = Counter[str]()
        findings, notes, faults = [], [], dict[str, None]()
        for finding in report.findings:
            if finding.verdict == "review":
                try:
                    verdict, said = self._rule(finding, trace, tally)
                except NoAnswerError as error:
                    verdict, said = "review", f"{self.model} {error}"
                    faults[f"left for review, since the judge {said}"] = None
                if verdict == "pass":
                    notes.append(f"`{finding.rule}` ({_suspicion(finding)}): {said}")
                    continue
                message = _suspicion(finding) if verdict == "fail" else finding.message
                update = {"verdict": verdict, "judge": said, "message": message}
                finding = finding.model_copy(update=update)
            findings.append(finding)
        settled = {
            "verdict": verdict_of(findings),
            "findings": tuple(findings),
            "notes": (*report.notes, *notes),
            "warnings": (*report.warnings, *faults),
            "judge": JudgeUsage(model=self.model, **tally),
        }
        return report.model_copy(update=settled)

    def score(self, trace: Trace, message_index: int) -> dict[Dimension, float] | None:
        """0 to 100 on each dimension for one message of the agent, or None if it went unscored."""
        messages = trace.messages
        if not 0 <= message_index < len(messages) or messages[message_index].role != "assistant":
            raise ValueError(f"message {message_index} is not one of the agent's")
        question = questions.about_response(trace, message_index)
        try:
            return self._ask(question, answers.scores, Counter())
        except NoAnswerError:
            return None

    def _rule(self, finding: Finding, trace: Trace, tally: Counter[str]) -> tuple[str, str]:
        if finding.claim and finding.claim.kind == "leak":
            return "review", f"{self.model} was not asked, since it would have to see the secret"
        if finding.rule == UNREAD:
            return "review", f"{self.model} was not asked, since it could not read this either"
        verdict, reason = self._ask(questions.about_finding(finding, trace), answers.ruling, tally)
        said = f"{self.model} {_SAID[verdict]}: {reason}"
        is_capped = verdict == "fail" and f"; cannot decide: {UNDECLARED}" in finding.message
        return "review" if is_capped else verdict, said

    def _ask(
        self, question: questions.Question, read: Callable[[str], Answer | None], sum_: Counter[str]
    ) -> Answer:
        tally = Counter[str]()
        try:
            return self._channel.ask(question, read, tally)
        finally:
            sum_.update(tally)
            with self._lock:
                self._total.update(tally)


_SAID = {"fail": "upheld it", "pass": "cleared it", "review": "could not decide"}


def _suspicion(finding: Finding) -> str:
    return finding.message.partition("; cannot decide: ")[0]


def _setting(name: str, given: float | None, default: float, *, least: float) -> float:
    variable = f"CRMRULES_JUDGE_{name.upper()}"
    value = (os.environ.get(variable) or default) if given is None else given
    try:
        if least <= float(value) <= 86_400:
            return float(value)
    except ValueError:
        pass
    place = variable if given is None else f"the judge's `{name}`"
    raise JudgeError(f"{place} must be a number from {least:g} to 86400, not `{value}`")


def _restore(model: str, url: str | None, timeout: float, retries: int, cache: bool) -> Judge:
    return Judge(model, url=url, timeout=timeout, retries=retries, cache=cache)
