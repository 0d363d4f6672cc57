"""Turns Lark's parse tree into syntax nodes, and checks literals on the way."""

import datetime
import re
from typing import Any

from lark import Token, Tree

from crmrules.language import syntax as s
from crmrules.language.diagnostics import Problems, Source, Span, nearest
from crmrules.language.values import MONTHS, Duration, Percent, as_iso_date
from crmrules.types.vocabulary import Money, Price

_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", '"': '"', "“": "“", "”": "”"}
_MOST_DIGITS = 30
_PERIODS = {period: period for period in ("day", "week", "month", "quarter", "year")}
_PERIODS |= {"wk": "week", "mo": "month", "yr": "year", "annum": "year"}
_CURRENCIES = """
AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD
CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD
GNF GTQ GYD HKD HNL HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT
LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR
NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP
STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XCG
XOF XPF YER ZAR ZMW ZWG BTC ETH
"""
CURRENCIES = frozenset(_CURRENCIES.split())


def build(tree: Tree[Token], source: Source, problems: Problems) -> tuple[s.Declaration, ...]:
    declarations: tuple[s.Declaration, ...] = _Builder(source, problems).visit(tree)
    return declarations


def _unquote(token: str) -> str:
    """Other escapes keep their backslash, so that a pattern can say `\\d`."""
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), token[1:-1])


def _all(_span: Span, *children: Any) -> tuple[Any, ...]:
    return children


def _only(_span: Span, child: Any) -> Any:
    return child


class _Builder:
    """One method for each rule or alias of the grammar. Tokens arrive as Words."""

    def __init__(self, source: Source, problems: Problems) -> None:
        self._source = source
        self._problems = problems

    def visit(self, node: Any) -> Any:
        if isinstance(node, Token):
            span = Span(self._source, node.start_pos or 0, node.end_pos or 0)
            return s.Word(span, _unquote(node) if node.type == "STRING" else str(node))
        if node is None:
            return None
        meta = node.meta
        span = Span(self._source, *((0, 0) if meta.empty else (meta.start_pos, meta.end_pos)))
        return getattr(self, node.data)(span, *map(self.visit, node.children))

    start = settings = tools = keys = key = strings = per = staticmethod(_all)
    unless = enclosed = counted = staticmethod(_only)

    def header(self, _: Span, name: s.Word) -> s.Header:
        return s.Header(name)

    def import_(self, _: Span, target: s.Word) -> s.Import:
        return s.Import(target)

    def default(self, _: Span, declaration: Any) -> s.Default:
        return s.Default(declaration)

    def let(self, _: Span, name: s.Word, value: s.Expr) -> s.Let:
        return s.Let(name, value)

    def secret(self, _: Span, name: s.Word, value: s.Expr) -> s.Let:
        return s.Let(name, value, secret=True)

    def competitor(self, _: Span, name: s.Word, aliases: Any) -> s.Entry:
        return s.Entry("competitor", name, aliases or ())

    def feature(self, _: Span, name: s.Word, aliases: Any) -> s.Entry:
        return s.Entry("feature", name, aliases or ())

    def missing_feature(self, _: Span, name: s.Word, aliases: Any) -> s.Entry:
        return s.Entry("missing_feature", name, aliases or ())

    def priced(self, _: Span, name: s.Word, aliases: Any, *prices: Price) -> s.Entry:
        return s.Entry("product", name, aliases or (), prices)

    def price(self, span: Span, digits: s.Word, code: s.Word, *divisors: s.Word) -> Price:
        per: dict[str, str] = {}
        for word in divisors:
            noun = " ".join(word.text.lower().split())
            period = _PERIODS.get(noun.removeprefix("calendar ").removesuffix("s"))
            what = "period" if period else "unit"
            if not noun:
                self._problems.error(word.span, "the unit is empty")
            elif what in per:
                hint = "write one unit and one period, as in `per seat per month`"
                self._problems.error(word.span, f"a price has only one {what}", hint)
            per[what] = period or noun
        return Price(self.money(span, digits, code).value.amount, code.text, **per)

    def claim(self, _: Span, name: s.Word, examples: Any, unlike: Any) -> s.ClaimExamples:
        return s.ClaimExamples(name, examples, unlike or ())

    def counter_examples(self, _: Span, name: s.Word, unlike: Any) -> s.ClaimExamples:
        return s.ClaimExamples(name, (), unlike)

    def group(self, _: Span, name: s.Word, tools: Any) -> s.Group:
        return s.Group(name, tools)

    def failure(self, _: Span, tools: Any, where: s.Expr) -> s.Failure:
        return s.Failure(tools or (), where)

    def tool(self, _: Span, name: s.Word, settings: Any) -> s.Block:
        return s.Block("tool", name, settings)

    def scope(self, span: Span, settings: Any, word: str = "scope") -> s.Block:
        return s.Block(word, s.Word(span._replace(end=span.start + len(word)), word), settings)

    def calendar(self, span: Span, settings: Any) -> s.Block:
        return self.scope(span, settings, "calendar")

    def setting(self, _: Span, key: s.Word, *items: s.Word) -> s.Setting:
        return s.Setting(key, items)

    def item(self, span: Span, *parts: s.Word) -> s.Word:
        return s.Word(span, ".".join(part.text for part in parts))

    relation = item

    def scenario(self, _: Span, name: s.Word, *body: Any) -> s.Scenario:
        return s.Scenario(name, body)

    def turn(self, span: Span, text: s.Word) -> s.Option:
        return s.Option(s.Word(span, "user"), text)

    def rule(self, _: Span, name: s.Word, *body: Any) -> s.Rule:
        return s.Rule(name, body)

    def option(self, _: Span, key: s.Word, value: s.Word) -> s.Option:
        return s.Option(key, value)

    detail = option

    def example(self, span: Span, verb: s.Word, sample: Any, after: Any, on: Any) -> s.Example:
        expected = {"fails": "fail", "passes": "pass", "reviews": "review"}[verb.text]
        day = on and self.date(on.span, on).value
        form, subject, keys = sample
        return s.Example(span, expected, form, subject, keys or (), after or (), day)

    def history(self, _: Span, _after: s.Word, turns: Any) -> Any:
        return turns

    def reply_sample(self, _: Span, text: s.Word) -> Any:
        return "reply", text, ()

    def trace_sample(self, _: Span, path: s.Word) -> Any:
        return "trace", path, ()

    def call_sample(self, _: Span, tool: s.Word, keys: Any) -> Any:
        return "call", tool, keys

    def forbid(self, span: Span, pattern: s.Pattern, link: Any, unless: Any) -> s.Check:
        return s.Check(span, "forbid", pattern, link, unless)

    def require(self, span: Span, what: s.Pattern, link: Any, timing: Any, unless: Any) -> s.Check:
        return s.Check(span, "require", what, link, unless, timing)

    def limit(self, span: Span, *parts: Any) -> s.Check:
        successful, pattern, most, per, unless = parts
        return s.Check(
            span, "limit", pattern, None, unless, None, most, per or (), bool(successful)
        )

    def link(self, _: Span, word: s.Word, pattern: s.Pattern) -> s.Link:
        return s.Link(word, pattern)

    def pattern(self, span: Span, *parts: Any) -> s.Pattern:
        if isinstance(parts[0], s.Event):
            return s.Pattern(span, parts[:-1], parts[-1])
        return s.Pattern(span, (), parts[-1], condition=parts[0])

    trigger = pattern

    def turn_timing(self, span: Span, mode: s.Word, turn: s.Expr) -> s.Timing:
        return s.Timing(span, mode.text, turn)

    def within_timing(self, span: Span, turns: s.Word) -> s.Timing:
        return s.Timing(span, "within", self.number(turns.span, turns))

    def every_timing(self, span: Span) -> s.Timing:
        return s.Timing(span, "every", None)

    def kind_event(self, span: Span, kind: s.Word) -> s.Event:
        return s.Event(span, kind.text)

    def stance_event(self, span: Span, stance: s.Word, kind: s.Word) -> s.Event:
        return s.Event(span, kind.text, stance.text)

    def any_call_event(self, span: Span, _any: s.Word, keys: Any) -> s.Event:
        return s.Event(span, "call", keys=keys or ())

    def call_event(self, span: Span, tools: Any, keys: Any) -> s.Event:
        return s.Event(span, "call", words=tools, keys=keys or ())

    def says_event(self, span: Span, matching: Any, phrases: Any) -> s.Event:
        return s.Event(span, "says", words=phrases, matching=bool(matching))

    def user_claim_event(self, span: Span, name: s.Word) -> s.Event:
        return s.Event(span, "user claims", words=(name,))

    def user_says_event(self, span: Span, matching: Any, phrases: Any) -> s.Event:
        return s.Event(span, "user says", words=phrases, matching=bool(matching))

    def asks_event(self, span: Span) -> s.Event:
        return s.Event(span, "user asks for human")

    def choice(self, span: Span, *parts: Any) -> s.Choice:
        return s.Choice(span, *parts)

    def either(self, span: Span, *operands: s.Expr) -> s.Logic:
        return s.Logic(span, "or", operands)

    def both(self, span: Span, *operands: s.Expr) -> s.Logic:
        return s.Logic(span, "and", operands)

    def unary(self, span: Span, operator: s.Word, operand: s.Expr) -> s.Unary:
        return s.Unary(span, operator.text, operand)

    def comparison(self, span: Span, left: s.Expr, word: s.Word, right: s.Expr) -> s.Comparison:
        return s.Comparison(span, left, word.text.replace(".", " "), right)

    def sum(self, span: Span, first: s.Expr, *rest: Any) -> s.Arithmetic:
        symbols = (word.text for word in rest[::2])
        return s.Arithmetic(span, first, tuple(zip(symbols, rest[1::2], strict=True)))

    product = sum

    def member(self, span: Span, owner: s.Expr, name: s.Word) -> s.Member:
        return s.Member(span, owner, name)

    def index(self, span: Span, owner: s.Expr, key: s.Expr) -> s.Index:
        return s.Index(span, owner, key)

    def number(self, span: Span, digits: s.Word) -> s.Constant:
        if len(digits.text) > _MOST_DIGITS:
            self._problems.error(span, f"a number may have at most {_MOST_DIGITS} digits")
            return s.Constant(span, 0)
        return s.Constant(span, (float if "." in digits.text else int)(digits.text))

    def percent(self, span: Span, digits: s.Word) -> s.Constant:
        return s.Constant(span, Percent(self.number(span, digits).value))

    def money(self, span: Span, digits: s.Word, code: s.Word) -> s.Constant:
        if code.text not in CURRENCIES:
            hint = nearest(code.text, CURRENCIES) or "write an ISO 4217 code, such as `USD`"
            self._problems.error(code.span, f"unknown currency `{code.text}`", hint)
        return s.Constant(span, Money(self.number(span, digits).value, code.text))

    def duration(self, span: Span, digits: s.Word, business: Any, word: s.Word) -> s.Constant:
        amount, unit = self.number(span, digits).value, word.text.removesuffix("s")
        if business and unit != "day":
            self._problems.error(span, "only days can be business days", "write `5 business days`")
        elif (amount * MONTHS.get(unit, 1)) % 1 and (business or unit in MONTHS):
            self._problems.error(span, f"`{span.text}` must be a whole number", "count in days")
        return s.Constant(span, Duration(amount, "business day" if business else unit))

    def date(self, span: Span, word: s.Word) -> s.Constant:
        day: datetime.date | None = as_iso_date(word.text)
        if day is None:
            hint = "write a day that exists as year-month-day, such as `2027-04-15`"
            self._problems.error(span, f"`{word.text}` is not a date", hint)
        return s.Constant(span, day)

    def text(self, span: Span, word: s.Word) -> s.Constant:
        return s.Constant(span, word.text)

    def boolean(self, span: Span, word: s.Word) -> s.Constant:
        return s.Constant(span, word.text == "true")

    def name(self, span: Span, word: s.Word) -> s.Name:
        return s.Name(span, word.text)

    def function(self, span: Span, name: s.Word, *arguments: s.Expr) -> s.Function:
        return s.Function(span, name, arguments)

    def latest_result(self, span: Span, tool: s.Word, keys: Any) -> s.Lookup:
        return s.Lookup(span, "result", tool, keys or ())

    def all_results(self, span: Span, tool: s.Word, keys: Any) -> s.Lookup:
        return s.Lookup(span, "results", tool, keys or ())

    def all_calls(self, span: Span, tool: s.Word, keys: Any) -> s.Lookup:
        return s.Lookup(span, "calls", tool, keys or ())

    def items(self, span: Span, *items: s.Expr) -> s.Items:
        return s.Items(span, items)

    def each(self, span: Span, *parts: Any) -> s.Each:
        return s.Each(span, *parts)
