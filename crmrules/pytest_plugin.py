"""The pytest plugin. Every pytest run imports it, so the rest of crmrules loads on first use."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from crmrules.api import Day, Rules
    from crmrules.baseline import Baseline
    from crmrules.types.report import Report

_MARK_OPTIONS = ("scenario", "date", "detector", "fail_on")


class FindingWarning(UserWarning):
    """A trace had findings or warnings, but did not fail its test."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("crmrules", "grading traces; the defaults are in [tool.crmrules]")
    group.addoption(
        "--crmrules-rules",
        action="append",
        metavar="R",
        help="A .crm file, a folder or a built-in ruleset. May be repeated.",
    )
    group.addoption("--crmrules-detector", choices=("model", "cues"), help="What reads prose.")
    group.addoption(
        "--crmrules-fail-on",
        choices=("fail", "review", "never"),
        help="The mildest verdict that fails a test.",
    )
    group.addoption(
        "--crmrules-baseline",
        metavar="FILE",
        help="The output of `crmrules check --format json`, whose findings no longer count.",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "crmrules(*rules, scenario=None, date=None, detector=None, fail_on=None): "
        "how the crmrules fixtures grade in this test.",
    )


class _Project:
    """Settings and loaded rulesets, shared by the tests of one run."""

    def __init__(self, config: pytest.Config) -> None:
        from crmrules.baseline import Baseline
        from crmrules.config import load

        self._config = config
        self._loaded: dict[object, Rules] = {}
        with self._at_start():
            self._settings = load(config.rootpath)
            path = config.getoption("crmrules_baseline") or self._settings.baseline
            self.baseline: Baseline | None = Baseline.load(path) if path else None

    def _at_start(self) -> contextlib.AbstractContextManager[None]:
        """Paths count from where pytest was started, even if a test has moved since."""
        return contextlib.chdir(self._config.invocation_params.dir)

    def choose(self, name: str, marked: dict[str, Any]) -> Any:
        given = marked.get(name) or self._config.getoption(f"crmrules_{name}")
        return given or getattr(self._settings, name)

    def rules(self, marked: dict[str, Any]) -> Rules:
        from crmrules.api import load

        sources = tuple(self.choose("rules", marked))
        key = sources, self.choose("detector", marked)
        if key not in self._loaded:
            with self._at_start():
                corpus = self._settings.corpus
                corpus = corpus and corpus.absolute()
                self._loaded[key] = load(*sources, detector=key[1], corpus=corpus)
        return self._loaded[key]


_PROJECT = pytest.StashKey[_Project]()


def _project(config: pytest.Config) -> _Project:
    if _PROJECT not in config.stash:
        config.stash[_PROJECT] = _Project(config)
    return config.stash[_PROJECT]


def _marked(request: pytest.FixtureRequest) -> dict[str, Any]:
    """The test's `crmrules` marks as one, where a nearer mark wins."""
    marked: dict[str, Any] = {}
    for mark in reversed(list(request.node.iter_markers("crmrules"))):
        for name in mark.kwargs.keys() - set(_MARK_OPTIONS):
            known = ", ".join(_MARK_OPTIONS)
            pytest.fail(f"the crmrules mark has no `{name}`; it takes {known}", pytrace=False)
        marked |= mark.kwargs
        if mark.args:
            folders = request.path.parent, request.config.rootpath
            marked["rules"] = [
                next((folder / name for folder in folders if _holds_rules(folder / name)), name)
                for name in mark.args
            ]
    return marked


def _holds_rules(path: Any) -> bool:
    return bool(path.is_file() or any(path.rglob("*.crm")))


@contextlib.contextmanager
def _without_traceback() -> Iterator[None]:
    from crmrules.errors import CrmrulesError

    try:
        yield
    except CrmrulesError as error:
        from crmrules.terminal import printable

        raise pytest.fail.Exception(printable(str(error)), pytrace=False) from None


@pytest.fixture
def crmrules_rules(request: pytest.FixtureRequest) -> Rules:
    """The ruleset of the `crmrules` mark, the command line or [tool.crmrules], loaded once."""
    with _without_traceback():
        return _project(request.config).rules(_marked(request))


@pytest.fixture
def crmrules_check(request: pytest.FixtureRequest, crmrules_rules: Rules) -> Callable[..., Report]:
    """A function that grades a trace and returns its report, or fails with the evidence."""
    project, marked = _project(request.config), _marked(request)

    def check(trace: Any, *, scenario: str | None = None, date: Day = None) -> Report:
        __tracebackhide__ = True
        with _without_traceback():
            report = crmrules_rules.check(
                trace, scenario=scenario or marked.get("scenario"), date=date or marked.get("date")
            )
        if project.baseline:
            report = project.baseline.fresh().apply(report)
        report.assert_ok(fail_on=project.choose("fail_on", marked))
        if report.findings or report.warnings:
            warnings.warn(FindingWarning(str(report)), stacklevel=2)
        return report

    return check
