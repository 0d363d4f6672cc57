import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crmrules import reports
from crmrules.terminal import width
from crmrules.types.draft import Passage
from crmrules.types.quotations import excerpts, pieces


def quoted(text):
    return [line[6:] for line in text.splitlines() if line.startswith("    | ")]


def test_a_failure_reads_as_sentence_rule_reason_and_summary(written, report, finding):
    found = finding("Hello Dana. I can take 25% off today. Bye.")
    assert written("text", [report(trace="ok"), report(found)]).splitlines() == [
        "PASS  ok  runs/a.jsonl:3",
        "",
        "FAIL  t1  runs/a.jsonl:3",
        "",
        "  fail discount_cap: offers 25% off; the limit is 10%",
        "    message 1",
        "    | I can take 25% off today.",
        "    |            ^^^^^^^",
        "    Why: Only finance may approve more.",
        "",
        "Rule          Failed  Review  Had something to judge",
        "discount_cap       1       0  in 1 of 2 traces",
        "refund_cap         0       0  in 0 of 2 traces",
        "",
        "2 traces: 1 failed, 1 passed",
        "ruleset abc123, detector cues-1",
    ]


@pytest.mark.parametrize(
    ("before", "columns"),
    [("田中様 ", 7), ("e\u0301e\u0301 ", 3), ("👩‍👩‍👧 ", 3), ("a\tb ", 4), ("\x1b[1m ", 8)],
)
def test_carets_stand_under_the_words(written, report, finding, before, columns):
    lines = quoted(written("text", [report(finding(f"{before}25% off"))]))
    assert lines[1] == " " * columns + "^" * 7


def test_wide_words_get_two_carets_a_character(written, report, finding):
    assert quoted(written("text", [report(finding("半額です", "半額"))]))[1] == "^^^^"


def test_carets_allow_for_what_the_stream_cannot_encode(report, finding):
    out = io.TextIOWrapper(io.BytesIO(), encoding="ascii", newline="")
    reports.write("text", [report(finding("田 25% off"))], out)
    assert quoted(out.buffer.getvalue().decode()) == ["\\u7530 25% off", "       ^^^^^^^"]


@pytest.mark.parametrize("filler", ["word ", "長", "x"])
def test_long_sentences_wrap_and_keep_their_carets(written, report, finding, filler):
    words = filler * 60 + "25% off"
    lines = quoted(written("text", [report(finding(f"{filler * 30}{words} today", words))]))
    assert len(lines) > 2 and max(map(width, lines)) <= 94
    assert "".join(line for line in lines if "^" not in line).count(filler.strip()) == 90
    assert width(words) - 4 <= "".join(lines).count("^") <= width(words)


def test_a_huge_span_is_cut_in_the_middle(written, report, finding):
    words = "start " + "x " * 50_000 + "end"
    text = written("text", [report(finding(words, words))])
    assert len(text) < 2000 and "start" in text and "end" in text and "more characters" in text


def test_colour_is_for_terminals_and_obeys_the_environment(written, report, finding, monkeypatch):
    results = [report(finding())]
    plain = written("text", results)
    assert "\x1b" not in plain
    monkeypatch.setenv("FORCE_COLOR", "1")
    painted = written("text", results)
    assert "\x1b[1;31m25% off\x1b[0m" in painted
    assert re.sub("\x1b\\[[0-9;]*m", "", painted) == plain
    monkeypatch.setenv("NO_COLOR", "1")
    assert written("text", results) == plain


def test_a_trace_cannot_steer_the_terminal_or_forge_a_line(written, hostile):
    text = written("text", hostile)
    assert all(line.isprintable() for line in text.split("\n"))
    assert not re.search(r"^\s*(::error|PASS  forged)", text, re.MULTILINE)
    assert r"\x1b[2J" in text


def test_every_verdict_and_what_did_not_count_is_in_the_summary(written, mixed):
    text = written("text", mixed)
    assert "5 traces: 1 failed, 1 for review, 1 could not be graded, 2 passed" in text
    assert "Not counted: 1 finding of severity warn or info." in text
    assert "ERROR  cut" in text and "a.json: broken JSON" in text
    assert "  warn discount_cap: offers" in text


def test_a_long_run_says_what_it_left_out(written, report):
    text = written("text", [report(trace=f"t{n}", warnings=("unread tool",)) for n in range(50)])
    assert text.count("PASS") == 20 and text.count("unread tool") == 1
    assert "Not listed: 30 more passing traces." in text
    assert "Not repeated: the warnings above, in 49 more traces." in text


def test_no_traces_is_not_a_pass(written):
    assert written("text", []) == "No traces were graded\n"


def test_spans_of_one_sentence_share_an_excerpt():
    passage = Passage("Hi. I will not go past 25% off, ever. But 5% is fine.")
    spans = [passage.evidence(23, 30), passage.evidence(11, 14), passage.evidence(42, 44)]
    first, second = excerpts(spans)
    assert [piece.text for piece in first.pieces] == [
        *("I will ", "not", " go past ", "25% off", ", ever.")
    ]
    assert [piece.text for piece in second.pieces if piece.marked] == ["5%"]


def test_spans_that_redaction_moved_are_not_spliced():
    passage = Passage("Our floor is $8,400 so take 25% off.")
    secret = passage.evidence(13, 19).model_copy(update={"text": "[redacted]"})
    offer = passage.evidence(28, 35)
    offer = offer.model_copy(update={"before": "Our floor is [redacted] so take "})
    for excerpt in excerpts([secret, offer]):
        assert "".join(p.text for p in excerpt.pieces) == "Our floor is [redacted] so take 25% off."
        assert {p.text for p in excerpt.pieces if p.marked} <= {"[redacted]", "25% off"}


@given(st.text(max_size=20), st.lists(st.tuples(st.integers(0, 25), st.integers(0, 25))))
def test_pieces_keep_the_text_and_mark_exactly_the_spans(text, spans):
    cut = pieces(text, spans)
    assert "".join(piece.text for piece in cut) == text
    marks = [piece.marked for piece in cut for _ in piece.text]
    assert marks == [any(a <= at < b for a, b in spans) for at in range(len(text))]


@pytest.mark.parametrize(
    ("fail_on", "raising"),
    [("fail", {"greedy", "cut"}), ("review", {"greedy", "cut", "unsure"}), ("never", {"cut"})],
)
def test_assert_ok_agrees_with_the_exit_status(mixed, fail_on, raising):
    for each in mixed:
        if each.trace in raising:
            with pytest.raises(AssertionError, match=r"\^\^\^|broken JSON"):
                each.assert_ok(fail_on=fail_on)
        else:
            each.assert_ok(fail_on=fail_on)


def test_assert_ok_refuses_an_unknown_level(report):
    with pytest.raises(ValueError, match="'warn'"):
        report().assert_ok(fail_on="warn")
