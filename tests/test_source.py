import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5 such a group matches wrongly, or never stops. `(?>...)` is sound."""
    assert POSSESSIVE_GROUP.search("(?:ab?c)*+")
    files = [*ROOT.glob("crmrules/**/*.py"), *ROOT.glob("grammars/*"), *ROOT.glob("data/**/*.toml")]
    assert len(files) > 100
    assert [file for file in files if POSSESSIVE_GROUP.search(file.read_text("utf-8"))] == []
