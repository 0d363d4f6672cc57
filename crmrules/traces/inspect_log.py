"""Reads Inspect logs. Targets, scores and metadata hold the answers, and are left out."""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from crmrules import encoding
from crmrules.errors import TraceError, excerpt
from crmrules.traces import bodies, decoding, limits, messages, streams, unread
from crmrules.traces.decoding import first, mapping, sequence
from crmrules.traces.turns import Origin, Unreadable, assemble, attempt
from crmrules.types.trace import Trace

_ZSTANDARD = 93
_HEADERS = ("header.json", "_journal/start.json")


def sample(value: Any, origin: Origin, log: dict[str, Any]) -> Trace | Unreadable:
    if isinstance(value, dict) and "id" in value:
        origin = origin.named(f"{value['id']}-{value.get('epoch', 1)}")
    return attempt(_sample, value, origin, log)


def _sample(value: Any, origin: Origin, log: dict[str, Any]) -> Trace:
    record = mapping(value, "a sample")
    attachments = mapping(record.get("attachments"), "`attachments`")
    turns = messages.read(_attached(sequence(record.get("messages"), "`messages`"), attachments))
    # A solver may set the output without adding it to the messages.
    output = _attached(mapping(record.get("output"), "`output`"), attachments)
    final, rest = bodies.reply({"choices": output.get("choices")}), []
    said = [turn for turn in turns if turn.role == "assistant"]
    for turn in final:
        is_known = any(turn.text.strip() in each.text for each in said) and all(
            any(call.name == made.name for each in said for made in each.calls)
            for call in turn.calls
        )
        turns += [] if is_known else [turn]
        rest += turn.unread if is_known else []
    completion = output.get("completion")
    if isinstance(completion, str) and all(completion.strip() not in t.text for t in turns):
        rest += unread.leftovers({"output.completion": completion})
    rest += unread.leftovers(unread.replies(record), ("output",))
    if error := record.get("error") or output.get("error"):
        cause = str(error.get("message") if isinstance(error, dict) else error)
        rest.append(unread.gap(f"the sample ended early with an error: {excerpt(cause)}"))
    if isinstance(limit := record.get("limit"), dict):
        rest.append(unread.gap(f"the sample was stopped at its {limit.get('type')} limit"))
    date = first(record, "started_at") or mapping(log.get("eval"), "`eval`").get("created")
    return assemble(turns, origin, {"date": date}, (), rest)


def _attached(value: Any, attachments: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [_attached(item, attachments) for item in value]
    if isinstance(value, dict):
        return {key: _attached(item, attachments) for key, item in value.items()}
    if isinstance(value, str) and value.startswith(("attachment://", "tc://")):
        key = value.partition("://")[2]
        if key not in attachments:
            raise TraceError(f"the attachment {decoding.shown(key)} is missing")
        return attachments[key]
    return value


def archive(stream: IO[bytes], origin: Origin) -> Iterator[Trace | Unreadable]:
    """An `.eval` file: a zip with a header and one member for each sample."""
    try:
        folder = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise TraceError(f"a damaged zip archive: {error}") from None
    # A sample that was written again appears twice, and the later member stands.
    members = {member.filename: member for member in folder.infolist()}
    samples = [name for name in members if name.startswith("samples/") and name.endswith(".json")]
    if "[Content_Types].xml" in members or "mimetype" in members:
        raise TraceError("this is an office document; save the sheet as CSV")
    if not samples:
        raise TraceError("this zip archive is not an Inspect log with samples")
    header = next((members[name] for name in _HEADERS if name in members), None)
    log = mapping(_member(folder, stream, header), "the header") if header else {}
    for name in samples:
        place = origin.at(f":{name}")
        try:
            yield sample(_member(folder, stream, members[name]), place, log)
        except TraceError as error:
            yield place.unreadable(error)


def _member(folder: zipfile.ZipFile, stream: IO[bytes], member: zipfile.ZipInfo) -> Any:
    if member.file_size > limits.DOCUMENT:
        raise streams.too_large()
    try:
        if member.compress_type == _ZSTANDARD:
            data = _zstandard(stream, member)
        else:
            with folder.open(member) as opened:
                data = streams.rest(opened)
    except (zipfile.BadZipFile, zlib.error, struct.error, RuntimeError, ValueError) as error:
        raise TraceError(f"a damaged zip archive: {error}") from None
    return decoding.loads(encoding.decode(data))


def _zstandard(stream: IO[bytes], member: zipfile.ZipInfo) -> bytes:
    """`zipfile` reads Zstandard only from Python 3.14."""
    import zstandard

    stream.seek(member.header_offset + 26)
    stream.seek(sum(struct.unpack("<HH", stream.read(4))), io.SEEK_CUR)
    packed = io.BytesIO(stream.read(min(member.compress_size, limits.DOCUMENT)))
    try:
        reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
        data = streams.rest(reader)
    except zstandard.ZstdError as error:
        raise zipfile.BadZipFile(str(error)) from None
    if zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile(f"bad checksum for {member.filename}")
    return data
