"""Searches of earlier results skip what cannot match, and must decide as a full search does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import crmrules

VALUES = st.sampled_from(["A", "B", "7", 7, None])
LEG = st.fixed_dictionaries({"id": VALUES, "to": VALUES})
RESULTS = st.lists(LEG | st.lists(LEG, max_size=2), max_size=4)


@pytest.mark.parametrize(
    "condition",
    [
        'any(r.id == args.id and r.to != "A" for r in {})',
        'any(any(f.id == args.id and f.to != "A" for f in r) for r in {})',
        'any(any(f.to == "A" for f in r where args.id == f.id) for r in {})',
        "any(r.id == r.to for r in {})",
        "count(r for r in {} where r.id == args.id) > 1",
    ],
)
def test_a_narrowed_search_decides_as_a_full_one(trace, condition):
    def rules(source):
        return crmrules.loads(f"rule r {{ forbid call pay where {condition.format(source)} }}")

    narrowed, full = rules("(all results look)"), rules("[x for x in (all results look)]")

    @given(RESULTS, st.lists(VALUES, min_size=1, max_size=3))
    def agree(results, wanted):
        steps = [("look", {}, result) for result in results * 2]
        conversation = trace("U: hi", *steps, *(("pay", {"id": id}, "ok") for id in wanted))
        found = [
            [(each.verdict, each.evidence[0].message) for each in r.check(conversation).findings]
            for r in (narrowed, full)
        ]
        assert found[0] == found[1]

    agree()
