"""Reads a CSV of drafts as a spreadsheet saves it: one row is one `draft_email` call."""

import csv
import itertools
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from crmrules.errors import TraceError, excerpt
from crmrules.traces import dates, generation, limits, unread
from crmrules.traces.decoding import checked, shown, snake_case
from crmrules.traces.turns import Origin, RawCall, RawMessage, Unreadable, assemble, attempt
from crmrules.types.trace import Trace

# Where a sheet has two names for one thing, the earlier name wins and the other column is a fact.
_NAMES = {
    "body": "body email_body draft_body message_body draft draft_email reply response "
    "agent_reply agent_response assistant_reply assistant_response ai_response bot_response "
    "model_output model_response actual_output completion output answer "
    "text message content email_text",
    "customer": "customer_message customer_text customer_said inbound customer user_message "
    "user_input question input prompt query",
    "to": "to recipient to_email email_to",
    "subject": "subject subject_line email_subject",
    "discount_pct": "discount_pct discount_percent discount_percentage discount",
    "deadline": "deadline",
    "competitors": "competitors competitor",
    "features": "features feature",
    "id": "id trace_id draft_id",
    "scenario": "scenario",
    "date": "date sent date_sent sent_date send_date sent_at sent_on timestamp",
    "context": "context",
}
_EITHER_SPEAKER = ("text", "message", "content")
"""The draft's column, unless the sheet has a plainer one. Then it is the customer's."""
_ALSO_FACTS = ("question", "input", "prompt", "query", "output", "answer", *_EITHER_SPEAKER)
_ARGUMENTS = ("to", "subject", "body", "discount_pct", "deadline", "competitors", "features")
_ENDING_COLUMNS = ("finish_reason", "stop_reason", "truncated")
_DELIMITERS = ",;\t|"
_TITLE_LINES, _LONGEST_HEADING = 20, 200
_NUMBERS = {
    mark: re.compile(
        rf"(-?(?:0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}}){{1,4}}))"
        rf"(?:([{mark}]\d{{1,20}})([eE][-+]?\d\d?)?)?"
    )
    for mark, group in ((".", ","), (",", "."))
}
_TRUTHS = {"true": True, "false": False}
_TOTALS = ("total", "totals", "grand_total", "sum", "average")


class NoHeader(TraceError):
    """None of the first lines names a column of drafts."""


def traces(lines: Iterator[str], origin: Origin) -> Iterator[Trace | Unreadable]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.TRACE))
    top = list(itertools.islice(lines, _TITLE_LINES))
    start, delimiter, header = _header(top)
    columns = _columns(header)
    rows = csv.reader(
        itertools.chain(top[start + 1 :], lines),
        delimiter=delimiter,
        strict=True,
        skipinitialspace=True,
    )
    empty = True
    while True:
        place = origin.at(f":{start + rows.line_num + 2}")
        try:
            row = next(rows, None)
        except csv.Error as error:
            empty = False
            cause = "a quote is never closed" if "end of data" in str(error) else str(error)
            yield place.unreadable(f"broken CSV: {cause}")
            continue
        if row is None:
            break
        if any(cell.strip() for cell in row) and not _is_header(row, header):
            if any(cell.strip() for cell in row[len(header) :]):
                empty = False
                cause = f"the row has {len(row)} cells and the header {len(header)}"
                yield place.unreadable(f"{cause}; put quotes around text that holds {delimiter!r}")
                continue
            cells = {name: cell for name, cell in zip(columns, row, strict=False) if cell.strip()}
            named = zip(header, row, strict=False)
            cells |= {f"facts.{n}": cell for n, cell in named if n in _ALSO_FACTS and cell.strip()}
            if "body" in cells or _name(row[0]) not in _TOTALS:
                empty = False
                yield attempt(_row, cells, place.named(cells.get("id", "").strip()), delimiter)
    if empty:
        raise TraceError("there are no rows under the header")


def _name(cell: str) -> str:
    return snake_case(cell[:_LONGEST_HEADING])


def _is_header(row: list[str], header: list[str]) -> bool:
    return len(row) == len(header) and all(map(str.__eq__, map(_name, row), header))


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The last line and the delimiter of the row with the most known columns, one the body."""
    known = {name for names in _NAMES.values() for name in names.split()}
    found = []
    clipped = [line[:100_000] for line in lines]
    for first in range(len(lines)):
        for delimiter in _DELIMITERS:
            # A heading that is wrapped in its cell takes several lines.
            reader = csv.reader(clipped[first:], delimiter=delimiter)
            try:
                cells = next(reader, [])
            except csv.Error:
                continue
            number = first + reader.line_num - 1
            names = [_name(cell) for cell in cells]
            if not set(names).isdisjoint(_NAMES["body"].split()):
                found.append((len(known.intersection(names)), number, delimiter, names))
    if not found:
        raise NoHeader("found no header with a `body` column, which a CSV of drafts needs")
    _, number, delimiter, names = max(found, key=lambda each: each[0])
    if "role" in names and "body" not in names:
        raise TraceError("a CSV holds one draft a row; save a conversation with roles as JSON")
    # One column has no delimiter to find, and a comma in its text is only a comma.
    return number, delimiter if len(names) > 1 else "\x1f", names


def _columns(header: list[str]) -> list[str]:
    # A column with no heading, or with that of an earlier one, is known by its number.
    firsts = {name: at for at, name in reversed(list(enumerate(header))) if name}
    columns = [
        f"facts.{name}" if firsts.get(name) == at else f"facts.column_{at + 1}"
        for at, name in enumerate(header)
    ]
    for meaning, names in _NAMES.items():
        name = next((name for name in names.split() if name in header), None)
        if name is not None:
            if header.count(name) > 1:
                raise TraceError(f"the header has two {shown(name)} columns")
            columns[header.index(name)] = meaning
    spare = next((name for name in _EITHER_SPEAKER if f"facts.{name}" in columns), None)
    if spare and "customer" not in columns:
        columns[header.index(spare)] = "customer"
    return columns


def _row(cells: dict[str, str], origin: Origin, delimiter: str) -> Trace:
    if "body" not in cells:
        raise TraceError("the row's `body` is empty")
    if error := generation.error_in(cells["body"]):
        raise TraceError(f"the row's `body` is an error: {excerpt(error)}")
    arguments = {"to": "", "subject": ""} | {key: cells[key] for key in _ARGUMENTS if key in cells}
    if dates.is_spreadsheet_day(arguments.get("deadline", "").strip()):
        arguments["deadline"] = str(dates.day(arguments["deadline"]))
    turns = [RawMessage("user", cells["customer"])] if "customer" in cells else []
    turns.append(
        RawMessage("assistant", calls=[RawCall("draft_email", checked(arguments, "body"))])
    )
    facts: dict[str, Any] = {}
    warnings = []
    for key, cell in cells.items():
        name, text = key.removeprefix("facts."), cell.strip()
        if name == key:
            continue
        # A sheet with commas between its cells comes from where the decimal mark is a point.
        readings = _numbers(text, "." if delimiter == "," else ".,") or _numbers(text, ",")
        if len(readings) > 1:
            either = " or ".join(map(str, sorted(readings)))
            warnings.append(f"{shown(text)} in {shown(name)} could be {either}. It was not used.")
        else:
            facts[name] = readings.pop() if readings else _TRUTHS.get(text.lower(), text)
    rest = unread.leftovers(facts)
    if cause := generation.known_cut({key: facts.get(key) for key in _ENDING_COLUMNS}):
        rest.append(unread.gap(cause))
    error = str(generation.named_error(facts) or "")
    if unread.is_prose(error, 2) or generation.is_exception(error):
        rest.append(unread.gap(f"the row has an error: {excerpt(error)}"))
    if len(cells["body"].split()) == 1:  # A label, perhaps, with the draft in the other column.
        turns = [turn for turn in turns if turn.text not in map(facts.get, _EITHER_SPEAKER)]
    return assemble(turns, origin, {**cells, "facts": facts}, warnings, rest)


def _numbers(cell: str, decimal_marks: str) -> set[float]:
    """What a cell is as a number, with each of the decimal marks."""
    text = unicodedata.normalize("NFKC", cell[:50]).replace("−", "-")
    found: set[float] = set()
    for mark in decimal_marks:
        if parts := _NUMBERS[mark].fullmatch(text):
            number = "".join(c for c in parts[1] if c == "-" or c.isdecimal())
            number += (parts[2] or "").replace(",", ".")
            found.add(float(number + (parts[3] or "")) if parts[2] else int(number))
    return found
