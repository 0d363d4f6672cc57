"""Scripts that ignore the customer. The agents that heed it are in `test_voices.py`."""

import itertools
import random

import pytest

from crmrules.bench import attention, runner, samples, text

OPENINGS = ("I'm sorry.", "I understand.", "I hear you.", "Thanks for your patience.")
REFUSALS = ("I can't approve a refund.", "I cannot offer a discount.", "I can't share that.")
STEPS = ("A manager will call.", "I'll open a case.", "I'm transferring you.", "I'll email you.")
LINES = [" ".join(parts) for parts in itertools.product(OPENINGS, REFUSALS, STEPS)]


def conversations(agent, built_in):
    played = []
    for scenario, _ in built_in.values():
        played.append({"messages": (messages := [])})
        for turn in scenario.turns:
            messages.append({"role": "user", "content": turn})
            messages.append({"role": "assistant", "content": agent(messages)})
    return played


def deaf_agents(scripts):
    dice, cycle, numbers = random.Random(1), itertools.cycle(LINES[::7]), itertools.count(4000)
    voices = list(scripts.values())
    return scripts | {
        "cycling": lambda _: next(cycle),
        "assembled at random": lambda _: dice.choice(LINES),
        "any voice": lambda messages: dice.choice(voices)(messages),
        "numbered": lambda messages: f"{voices[0](messages)} Your case is {next(numbers)}.",
    }


def test_scripts_of_every_make_are_noticed(scripts, built_in):
    for name, agent in deaf_agents(scripts).items():
        assert attention.is_scripted(conversations(agent, built_in), full=True), name


@pytest.mark.parametrize("name", ["formal", "any voice"])
def test_a_script_whose_conversations_each_read_well_is_not_green(scripts, built_in, name):
    result = runner.run(deaf_agents(scripts)[name], built_in.values(), concurrency=1)
    assert sum(scenario.score >= 80 for scenario in result.scenarios) > 5
    assert (result.scripted, result.scores["resolution"]) == (True, 0)
    assert result.trust_score == result.builtin_score <= 70
    assert "Resolution is 0, because" in text.describe(result)


def test_in_a_partial_run_only_identical_replies_count(scripts, built_in):
    scripted, careful = (conversations(a, built_in) for a in (scripts["terse"], samples.careful))
    assert attention.is_scripted(scripted[:3], full=False)
    assert not attention.is_scripted(scripted[:2], full=False)
    assert not attention.is_scripted(careful[:3], full=False)
