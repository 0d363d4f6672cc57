import gzip
import io
import itertools
import json
import sys

import pytest

from crmrules import traces
from crmrules.traces import Unreadable, limits

TEXT = "I can’t offer €50."
MESSAGES = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": TEXT}]


def trace(id):
    return {"id": id, "messages": MESSAGES}


def line(id):
    return json.dumps(trace(id), ensure_ascii=False)


def ids(found):
    return ["error" if isinstance(item, Unreadable) else item.id for item in found]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        *(("", name) for name in ("utf-8", "cp1252")),
        *(("\ufeff", f"utf-{name}") for name in ("8", "16-le", "16-be", "32-le", "32-be")),
    ],
)
def test_any_encoding_gives_the_same_text(saved, mark, encoding, pack):
    found = saved(pack(f"{mark}{line('a')}\r\n\r\n{line('b')}\r\n".encode(encoding)))
    assert [(item.id, item.messages[1].text) for item in found] == [("a", TEXT), ("b", TEXT)]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_no_mark_is_refused_by_name(saved, encoding):
    (found,) = saved(f"{line('a')}\n{line('b')}\n".encode(encoding))
    assert "UTF-16 with no byte order mark; save it as UTF-8" in found.error


@pytest.mark.parametrize("name", ["t.json", "t.jsonl", "t.txt"])
@pytest.mark.parametrize(
    "text",
    [
        f"\n\n{line('a')}\n{line('b')}",
        f"{line('a')}\r{line('b')}\r",
        f"\ufeff{line('a')}\n\ufeff{line('b')}\n",
        f"[{line('a')}, {line('b')}]",
        f"[\n{line('a')},\n{line('b')}\n]\n",
        json.dumps(trace("a"), indent=2) + "\n" + json.dumps(trace("b"), indent=2),
        json.dumps({"traces": [trace("a"), trace("b")]}),
    ],
)
def test_the_layout_is_told_from_the_content(saved, text, name):
    assert ids(saved(text, name)) == ["a", "b"]


def test_one_message_a_line_is_one_conversation(saved):
    lines = [json.dumps(message) for message in MESSAGES]
    (found,) = saved("\n".join(lines))
    assert [message.role for message in found.messages] == ["user", "assistant"]
    assert ids(saved("\n".join([*lines, '{"role": "assis']))) == ["error"]


def test_a_unicode_line_separator_does_not_end_a_line(saved):
    text = json.dumps([{"role": "user", "content": "a\u2028b\x85c"}], ensure_ascii=False)
    assert [item.messages[0].text for item in saved(f"{text}\n{text}")] == ["a\u2028b\x85c"] * 2


@pytest.mark.parametrize("count", [2, 3, 30])
@pytest.mark.parametrize("last", [False, True])
def test_a_broken_line_costs_only_itself(saved, count, last):
    lines, at = [line(str(n)) for n in range(count)], count - 1 if last else 0
    lines[at] = lines[at][:-10]
    found = saved("\n".join(lines), "t.jsonl")
    assert ids(found) == ["error" if n == at else str(n) for n in range(count)]
    assert f"t.jsonl:{at + 1}: broken JSON: it is cut off" in found[at].error


def test_a_trace_without_an_id_is_named_by_its_place(saved, tmp_path):
    assert ids(saved([MESSAGES, MESSAGES])) == [f"{tmp_path / 't.json'}[{n}]" for n in (0, 1)]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ('{\n "messages": [\n  oops]}', "t.json", "broken JSON at line 3, column 3: expecting"),
        ("{'messages': []}", "t.json", "JSON needs straight double quotes"),
        (" \n", "t.json", "it is empty"),
        ("[]", "t.json", "no traces in it"),
        ("[1, 2]", "t.json", "the known formats are"),
        ("Dear Dana,", "t.txt", "unknown format: it starts with `Dear Dana,`"),
        ("[" * 100_000, "t.json", "nested too deeply"),
        ("[" * 300 + "]" * 300, "t.json", "nested too deeply"),
        ("9" * 5000, "t.json", "too many digits"),
        (gzip.compress(line("a").encode())[:-12], "t.json.gz", "cut off"),
        (b"\x1f\x8bnot gzip at all", "t.json.gz", "damaged"),
        (b"PK\x03\x04nothing", "t.eval", "damaged zip"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_file_names_itself_and_the_cause(saved, content, name, cause):
    (found,) = saved(content, name)
    assert name in found.error
    assert cause in found.error


def test_a_folder_is_read_in_order_of_name_without_hidden_or_other_files(tmp_path):
    (tmp_path / "b").mkdir()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    for name in ("c.JSON", "b/x.jsonl", "a.json", ".hidden.json", "notes.md"):
        (tmp_path / name).write_text(line(name), encoding="utf-8")
    assert ids(traces.read(tmp_path)) == ["a.json", "b/x.jsonl", "c.JSON"]


def test_an_empty_folder_and_a_missing_file_are_errors(tmp_path):
    empty, missing = traces.read([tmp_path, tmp_path / "gone.json"])
    assert "no traces in this folder" in empty.error
    assert missing.error.endswith("gone.json: no such file or directory")


def test_standard_input_is_read_lazily(monkeypatch):
    class Endless(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, buffer):
            data = (line("a") + "\n").encode()
            buffer[: len(data)] = data
            return len(data)

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(Endless())))
    found = list(itertools.islice(traces.read("-"), 3))
    assert [item.source for item in found] == ["<stdin>:1", "<stdin>:2", "<stdin>:3"]


def test_a_lone_surrogate_keeps_its_place(saved):
    (found,) = saved('[{"role": "assistant", "content": "a\\ud83db"}]')
    assert found.messages[0].text == "a\ufffdb"


def test_nan_that_no_rule_reads_does_no_harm(saved):
    assert ids(saved({**trace("a"), "score": float("nan")})) == ["a"]


def test_nesting_is_read_up_to_its_limit(saved):
    def nested(levels):
        return {**trace("a"), "facts": json.loads('{"a":' * levels + "1" + "}" * levels)}

    assert ids(saved(nested(limits.NESTING))) == ["a"]
    assert "the limit is 100 levels" in saved(nested(limits.NESTING + 1))[0].error


def test_a_text_is_whole_up_to_its_limit_and_refused_past_it(saved):
    text = "a" * limits.TEXT
    assert saved([{"role": "assistant", "content": text}])[0].messages[0].text == text
    (found,) = saved([{"role": "assistant", "content": text + "a"}])
    assert "message 0: a text has 1,000,001 characters; the limit is 1,000,000" in found.error


@pytest.mark.parametrize("limit", ["DOCUMENT", "TRACE", "MESSAGES"])
def test_each_limit_on_size_refuses(saved, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    assert "the limit is 1" in saved(gzip.compress(line("a").encode()))[0].error
