"""Reads a saved email as one `draft_email` call. Each text attachment is one more."""

import datetime
import email
import email.policy
import email.utils
import re
from email.errors import CloseBoundaryNotFoundDefect, InvalidBase64LengthDefect
from typing import Any

from crmrules import encoding
from crmrules.errors import TraceError
from crmrules.traces import dates, limits, pictures, unread
from crmrules.traces.decoding import checked, shown
from crmrules.traces.turns import Origin, RawCall, RawMessage, assemble
from crmrules.types.trace import Trace, Unread

_HEADERS = re.compile(
    rb"^(?:to|subject|content-\w+):.*(?:\n[ \t].*)*", re.IGNORECASE | re.MULTILINE
)
_WORD = re.compile(r"\w+")
_BODY_TYPES = ("text/plain", "text/html")
_MINOR = 0.25
"""An HTML part that adds no more than this share, such as a footer, is not a second draft."""
_BLOCKS = ("p", "div", "br", "li", "tr", "h1", "h2", "h3", "h4", "blockquote")
_WESTERN = ("utf-8", "us-ascii", "iso-8859-1", "latin1", "windows-1252", "cp1252")


def trace(data: bytes, origin: Origin) -> Trace:
    if b"\0" in data[:4]:  # An editor saved it as UTF-16, which the parser cannot read.
        data = encoding.decode(data).encode()
    # The parser reads content headers as it goes, in time that grows with their square.
    if any(len(header[0]) > limits.HEADER for header in _HEADERS.finditer(data)):
        raise TraceError(f"a header is too long; the limit is {limits.HEADER:,} characters")
    message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip())
    if not any(key in message for key in ("from", "to", "subject", "content-type")):
        raise TraceError("this is not an email: it has no From, To or Subject header")
    for part in message.walk():
        if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in part.defects):
            raise TraceError("the email is cut off: its last part never ends")
    plain, rich = _body(message, "plain"), _body(message, "html")
    attached, rest = _attachments(message, rich)
    if not (plain or rich).strip() and not attached:
        raise TraceError("the email has no text or HTML body")
    bodies = [plain]
    if rich != plain:
        rest += pictures.in_text(rich)
        lines = _lines(rich)
        added = _added(lines, plain)
        if (
            not plain.strip()
            or sum(map(len, added)) > _MINOR * sum(map(len, lines))
            or any(sign in line for line in added for sign in "%$€£")
        ):
            bodies.append(rich)
        else:
            rest += unread.leftovers({"the HTML part": "\n".join(added)}, spoken=True)
    bodies = [body for body in (*bodies, *attached) if body.strip()]
    fields = {key: _header(message, key) for key in ("to", "subject")}
    calls = [RawCall("draft_email", checked({**fields, "body": body}, "body")) for body in bodies]
    date, warnings = None, []
    try:
        date = _day(str(message.get("date", "")).strip())
    except TraceError as error:
        warnings.append(f"{error}. It was not used.")
    return assemble([RawMessage("assistant", calls=calls)], origin, {"date": date}, warnings, rest)


def _day(written: str) -> datetime.date | None:
    try:
        return email.utils.parsedate_to_datetime(written).date()
    except (ValueError, OverflowError):
        return dates.day(written) if written else None


def _header(message: Any, key: str) -> str:
    """Read as plain text, as the parser of addresses rejects much that mail programs write."""
    raw = " ".join(value for name, value in message.raw_items() if name.lower() == key)
    text = encoding.decode(raw.encode("ascii", "surrogateescape"))
    return str(email.policy.default.header_fetch_parse("subject", checked(text, key))).strip()


def _body(part: Any, preferred: str) -> str:
    """What a reader sees whose mail program prefers plain text, or HTML."""
    if part.get_content_disposition() == "attachment":
        return ""
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        parts = part.get_payload()
        if part.get_content_subtype() != "alternative":
            return "\n".join(filter(None, (_body(each, preferred) for each in parts)))
        parts = parts if preferred == "plain" else parts[::-1]
        return next((text for each in parts if (text := _body(each, preferred)).strip()), "")
    return _text(part) if part.get_content_type() in _BODY_TYPES else ""


def _attachments(message: Any, rich: str) -> tuple[list[str], list[Unread]]:
    """The text of each attachment that is text, and a note of each that is not."""
    texts, others = [], []
    for part in message.walk():
        kind, attached = part.get_content_type(), part.get_content_disposition() == "attachment"
        if part.is_multipart() and kind != "message/rfc822":
            continue
        if kind == "message/rfc822":
            texts += [_body(inner, "plain") for inner in part.get_payload()]
        elif kind.startswith("text/"):
            texts += [_text(part)] if attached or kind not in _BODY_TYPES else []
        elif not kind.endswith("-signature") and not _is_embedded(part, rich):
            others.append(unread.media(f"the attachment {shown(part.get_filename() or kind)}"))
    return texts, others


def _is_embedded(part: Any, rich: str) -> bool:
    """Whether the HTML shows the part as a picture, and so accounts for it, or it is a logo."""
    name = str(part.get("content-id", "")).strip("<> ")
    if part.get_content_maintype() != "image" or not name:
        return False
    is_shown = any(f"src={quote}cid:{name}" in rich for quote in ('"', "'", ""))
    return is_shown or unread.is_decoration(f"{name} {part.get_filename()}")


def _text(part: Any) -> str:
    data = part.get_payload(decode=True) or b""
    if any(isinstance(defect, InvalidBase64LengthDefect) for defect in part.defects):
        raise TraceError("the email's body is damaged base64")
    charset = part.get_content_charset() or "utf-8"
    # Mail that claims Latin-1 is Windows-1252 in practice, or UTF-8 once it is saved again.
    text = encoding.decode(data, "utf-8" if charset in _WESTERN else charset)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if str(part.get_param("format")).lower() == "flowed":
        text = _unflowed(text, str(part.get_param("delsp")).lower() == "yes")
    return str(text)


def _unflowed(text: str, delete_space: bool) -> str:
    """Joins the lines that RFC 3676 broke with a trailing space."""
    pieces: list[str] = []
    flowing: int | None = None
    for line in text.split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        content = line[depth:].removeprefix(" ")
        if flowing != depth:
            pieces.append("\n" + ">" * depth + (" " if depth else ""))
        flowing = depth if content.endswith(" ") and content != "-- " else None
        pieces.append(content[:-1] if delete_space and flowing is not None else content)
    return "".join(pieces)[1:]


def _lines(rich: str) -> list[str]:
    """The lines that a reader sees of some HTML."""
    from bs4 import BeautifulSoup

    page = BeautifulSoup(f"<div>{' '.join(rich.split())}", "html.parser")
    for block in page.find_all(_BLOCKS):
        block.insert(0, "\n")
    return [" ".join(line.split()) for line in page.get_text(" ").split("\n") if line.strip()]


def _added(lines: list[str], plain: str) -> list[str]:
    """The lines with a word that the plain part lacks, as when it is a stub or an older draft."""
    known = set(_WORD.findall(plain.lower()))
    return [line for line in lines if not known.issuperset(_WORD.findall(line.lower()))]
