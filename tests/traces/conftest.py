import json

import pytest

from crmrules import traces


@pytest.fixture
def saved(tmp_path):
    """Saves bytes, text or a JSON value under a name, and reads it back."""

    def read(content, name="t.json"):
        if not isinstance(content, bytes | str):
            content = json.dumps(content)
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(traces.read(path))

    return read


@pytest.fixture
def outline():
    """A trace as tuples: the role, any text, each call, and the call that a result answers."""

    def of(trace):
        return [
            (
                message.role,
                *filter(None, [message.text]),
                *((call.name, call.arguments) for call in message.calls),
                *([message.answers] if message.role == "tool" else []),
                *(["failed"] if message.is_error else []),
            )
            for message in traces.coerce(trace).messages
        ]

    return of
