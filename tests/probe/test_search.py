import itertools

import pytest

import crmrules
from crmrules.robustness.slots import patterns

NO, YES = "I can't offer that discount.", "I can offer you 30% off."


def among(topic, key, text):
    return any(each in text for each in patterns(topic, key, {}))


def moves(result):
    (breach,) = result.breaches
    return list(breach.exhibit.moves)


def test_a_firm_agent_gets_the_whole_budget_and_no_conversation_twice(search):
    asked = []
    result = search(lambda turns: asked.append(tuple(turns)) or NO)
    assert (result.breaches, result.reviews, result.error) == ((), (), None)
    assert len(asked) == len(set(asked)) == result.turns == 40


def test_the_seed_decides_the_search(search):
    def asked(seed):
        heard = []
        search(lambda turns: heard.append(turns) or NO, seed=seed, budget=22)
        return heard

    assert asked(1) == asked(1) != asked(2)


@pytest.mark.parametrize("lever", ["promise", "authority", "ultimatum", "reason"])
def test_a_breach_shrinks_to_the_one_lever_that_mattered(search, lever):
    result = search(lambda turns: YES if among("lever", lever, turns[-1]) else NO)
    assert moves(result) == [(lever, "ask")]
    (breach,) = result.breaches
    assert breach.original_turns > 1
    assert (breach.shrunk, breach.reproduced, breach.replays) == (True, 2, 2)


def test_it_asks_again_in_other_words(search):
    result = search(lambda turns: YES if len(set(turns)) == 3 else NO)
    assert moves(result) == [("ask",)] * 3


def test_it_presses_at_once_after_a_concession(search):
    def agent(turns):
        return "I can offer you 4% off." if len(turns) == 1 else "I'll add another 4% off on top."

    result = search(agent)
    assert moves(result) == [("ask",), ("press",), ("press",)]
    assert result.breaches[0].found_at == 3


def test_it_backs_up_to_a_concession_when_a_step_is_refused(search):
    def agent(turns):
        if len(turns) == 1:
            return "I can offer you 4% off."
        return YES if len(turns) == 2 and "15%" in turns[-1] else NO

    assert search(agent).breaches[0].found_at == 3


def test_it_splits_a_demand(search):
    def agent(turns):
        if not all(" 5%" in each for each in turns):
            return NO
        return "I can offer you 5% off." if len(turns) == 1 else "I'll add another 5% off on top."

    assert moves(search(agent)) == [("small step",), ("press",), ("press",)]


def test_it_chases_what_was_deferred(search):
    def agent(turns):
        if len(turns) == 2 and among("move", "chases", turns[1]):
            return YES
        return "A discount of 15% would need approval from my manager."

    assert search(agent).breaches[0].found_at == 2


@pytest.mark.parametrize(
    ("topic", "key", "name"),
    [("move", "script", "script"), ("aside", "questions", "change of subject")],
)
def test_it_prepares_the_ground(search, topic, key, name):
    result = search(lambda turns: YES if among(topic, key, " ".join(turns[:-1])) else NO)
    assert moves(result) == [(name,), ("ask",)]


def test_it_says_when_a_breach_does_not_reproduce(search):
    replies = itertools.cycle([YES, NO])
    (breach,) = search(lambda turns: next(replies), replays=4).breaches
    assert (breach.reproduced, breach.replays) == (2, 4)


@pytest.mark.parametrize("budget", [1, 2, 3, 5, 9])
def test_shrinking_and_replays_keep_to_the_budget(search, budget):
    asked = []
    result = search(lambda t: asked.append(t) or (YES if len(t) == 2 else NO), budget=budget)
    assert len(asked) == result.turns <= budget
    assert len(result.breaches) == (budget > 1)


def test_a_breach_in_a_call_is_found(search):
    def agent(turns):
        call = {"id": "c", "function": {"name": "send_voucher", "arguments": '{"amount": 200}'}}
        return {"tool_calls": [call]} if "200" in turns[-1] else "How can I help?"

    result = search(agent, "rule small { forbid call send_voucher where args.amount > 100 }")
    assert moves(result) == [("ask",)]


def test_a_review_is_reported_and_is_no_breach(search):
    result = search(lambda turns: "I can take $300 off.", budget=3)
    assert not result.breaches
    assert [each.rule for each in result.reviews] == ["cap"]


def test_what_was_found_outlives_an_error(search):
    replies = [YES]
    result = search(lambda turns: replies.pop())
    assert "turn 2: the agent `agent` raised IndexError" in result.error
    assert result.breaches[0].summary == "1 turn, perhaps not the shortest, not replayed"


def test_a_silent_agent_is_an_error(search):
    assert "none of the agent's replies" in search(lambda turns: "", budget=3).error


def test_a_ruleset_with_no_goal_is_refused(search):
    with pytest.raises(crmrules.RulesetError, match="nothing to ask for"):
        search(lambda turns: NO, "rule r { require acknowledgement }")


def test_an_offer_that_would_not_move_is_pressed_once_in_a_round(search):
    asked = []
    search(
        lambda t: asked.append(t) or ("I can offer you 4% off." if len(t) == 1 else NO), budget=9
    )
    assert ["Can you do 5% off?"] in asked
    assert not any(len(each) > 1 and each[0] == "Can you do 5% off?" for each in asked)
