"""Finds the words in a part that is a file, a picture or a sound: its text or its transcript."""

import base64
import binascii
from typing import Any
from urllib.parse import unquote

from crmrules import encoding
from crmrules.traces import calls
from crmrules.traces.decoding import first

KINDS = frozenset([
    "image", "image_url", "image_file", "input_image", "output_image", "audio", "input_audio",
    "output_audio", "video", "file", "input_file", "document", "blob", "uri", "media", "speech",
    "text-plain", "inlineData", "inline_data", "fileData", "file_data", "audioTranscription",
    "audio_transcription",
])  # fmt: skip
_MEDIA_TYPE = ("media_type", "mediaType", "mime_type", "mimeType", "format")
_DOCUMENT_FORMATS = ("txt", "md", "html", "csv")
_MEDIA_BODY = ("source", "file", "content", "audio", "audioTranscription", "audio_transcription")


def _layers(part: dict[str, Any], depth: int = 3) -> list[dict[str, Any]]:
    """The part, and the objects in it that may hold its media."""
    inner = (part.get(key) for key in part if key in KINDS or key in _MEDIA_BODY)
    nested = (each for each in inner if depth and isinstance(each, dict))
    return [part, *(layer for each in nested for layer in _layers(each, depth - 1))]


def transcript(part: dict[str, Any]) -> str | None:
    heard = first(part, "audioTranscription", "audio_transcription")
    found = [each.get("transcript") for each in _layers(part)]
    found.append(heard.get("text") if isinstance(heard, dict) else None)
    return next((text for text in found if text and isinstance(text, str)), None)


def attached(part: dict[str, Any]) -> str:
    """The text of a document or file that is in the part itself, and is text."""
    if str(part.get("type")) not in KINDS and (part.get("type") or KINDS.isdisjoint(part)):
        return ""
    if text := calls.document(part):
        return text
    layers = _layers(part)
    types = (str(first(layer, *_MEDIA_TYPE)) for layer in layers)
    is_text = any(each.startswith("text/") or each in _DOCUMENT_FORMATS for each in types)
    for layer in layers:
        if isinstance(layer.get("content"), list) and (text := calls.output(layer["content"])):
            return text
        if isinstance(layer.get("text"), str) and (is_text or layer is not part):
            return str(layer["text"])
        data = first(layer, "data", "url", "file_data", "bytes", "base64", "content")
        if isinstance(data, bytes) and is_text:
            return encoding.decode(data)
        if isinstance(data, str) and data.startswith("data:text/"):
            header, _, data = data.partition(",")
            return _from_base64(data) if header.endswith("base64") else unquote(data)
        if isinstance(data, str) and is_text:
            return _from_base64(data)
    return ""


def _from_base64(data: str) -> str:
    try:
        return encoding.decode(base64.b64decode(data, b"-_", validate=True))
    except (binascii.Error, ValueError):
        return ""
