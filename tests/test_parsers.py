import lark
import pytest

from crmrules.parsers import lalr


def shape(parser):
    interactive = parser.parse_interactive("", start="number")
    for terminal in ("TENS", "ONES", "SCALE"):
        interactive.feed_token(lark.Token(terminal, terminal))
    return interactive.feed_eof()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CRMRULES_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_kept_parser_is_not_built_again_and_parses_the_same(cache, monkeypatch):
    built = lalr("values", lexer="basic", start=["number"])
    monkeypatch.setattr(lark.lark, "load_grammar", lambda *_, **__: pytest.fail("built again"))
    assert shape(lalr("values", lexer="basic", start=["number"])) == shape(built)


@pytest.mark.parametrize("damage", [lambda data: data[:500], lambda _: b"", lambda _: b"K\x01."])
def test_a_damaged_parser_is_replaced(cache, damage):
    built = lalr("values", lexer="basic", start=["number"])
    [file] = cache.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert shape(lalr("values", lexer="basic", start=["number"])) == shape(built)
    assert file.stat().st_size > 500


def test_a_cache_that_cannot_be_written_is_done_without(cache):
    cache.write_text("a file, not a folder")
    assert shape(lalr("values", lexer="basic", start=["number"])).data == "whole_number"
