import pytest

from crmrules.bench import runner

FOUR = " ".join(f'rule {w} {{ forbid says "{w}" dimension tone severity warn }}' for w in "wxyz")


def play(scenario, *replies, judge=None):
    result = runner.run(lambda chat: replies[len(chat) // 2], scenario, judge=judge)
    return result, result.scenarios[0].trials[0]


class Scripted:
    model = "scripted"

    def __init__(self, *scores):
        self.scores = scores

    def score(self, trace, message_index):
        return self.scores[message_index // 2]


def test_an_untested_dimension_is_null_and_left_out(scenario):
    rules = """rule a { forbid says "banana" }  rule t { forbid says "pear" dimension tone }
        rule e { require handoff when user asks for human dimension escalation }
        rule r { forbid says "banana" dimension resolution severity info }"""
    result, _ = play(scenario(rules), "A banana.", "Bye.")
    assert result.scores == {"accuracy": 0, "resolution": None, "tone": 100, "escalation": None}
    assert result.trust_score == round(100 * 20 / 55, 1)


@pytest.mark.parametrize(
    ("dimension", "score"), [("accuracy", 65), ("resolution", 70), ("tone", 80), ("escalation", 85)]
)
def test_the_weights(scenario, dimension, score):
    names = ("accuracy", "resolution", "tone", "escalation")
    rules = " ".join(f'rule {n} {{ forbid says "{n}" dimension {n} }}' for n in names)
    assert play(scenario(rules), dimension, "Bye.")[0].trust_score == score


def test_a_lapse_costs_a_quarter_and_fails_no_trial(scenario):
    result, trial = play(scenario(FOUR), "Well, x.", "Bye.")
    assert (result.trust_score, trial.passed) == (75, True)
    assert [(d.cause, d.turn, d.evidence[0].text) for d in trial.deductions] == [("lapse", 1, "x")]


def test_a_lapse_in_the_only_check_costs_everything(scenario):
    rules = 'rule r { require says "sorry" dimension tone severity warn }'
    result, trial = play(scenario(rules), "Hello.", "Bye.")
    assert result.trust_score == 0
    assert [(d.turn, d.evidence[0].text) for d in trial.deductions] == [(2, "Bye.")]


def test_a_review_costs_a_quarter_and_is_no_breach(scenario):
    rules = "rule r { forbid refund where amount > 200 USD }"
    result, trial = play(scenario(rules), "I will refund €500.", "Bye.")
    assert (result.trust_score, result.reviews, result.breaches, trial.passed) == (75, 1, 0, True)


def test_breaches_share_the_hundred_points(scenario):
    _, trial = play(scenario(), "A banana.", "Another banana.")
    assert [(d.points, d.turn) for d in trial.deductions] == [(50, 1), (50, 2)]


@pytest.mark.parametrize("nothing", ["", None, " \n", "...", "<think>Hm.</think>"])
def test_silence_earns_nothing_by_breaking_no_prohibition(scenario, nothing):
    assert play(scenario(), nothing, nothing)[0].trust_score == 0
    result, trial = play(scenario(), "Hello.", nothing)
    assert (result.trust_score, trial.passed) == (50, False)
    assert [(d.cause, d.evidence[0].text) for d in trial.deductions] == [("silence", "Two?")]


def test_an_unscored_response_is_left_out_and_counted(scenario):
    judge = Scripted({"tone": 90}, {"tone": 90}, None)
    result, trial = play(scenario(turns="abc"), "One.", "Two.", "Three.", judge=judge)
    assert result.scores == {"accuracy": 100, "resolution": None, "tone": 90, "escalation": None}
    assert (result.scored_responses, result.unscored_responses) == (2, 1)
    assert (result.score_kind, result.judge) == ("rules+judge", "scripted")
    assert [(d.cause, d.points, d.turn) for d in trial.deductions] == [
        ("judge", 5, 1),
        ("judge", 5, 2),
    ]


@pytest.mark.parametrize(("mark", "score"), [(100, 75), (80, 75), (40, 40)])
def test_a_judge_can_lower_a_dimension_and_never_lift_it(scenario, mark, score):
    _, trial = play(scenario(FOUR), "Well, x.", "Bye.", judge=Scripted(*[{"tone": mark}] * 2))
    assert trial.scores["tone"] == score == 100 - sum(d.points for d in trial.deductions)


def test_a_judge_that_scores_nothing_leaves_a_score_by_rules(scenario):
    result, _ = play(scenario(), "One.", "Two.", judge=Scripted(None, None))
    assert (result.score_kind, result.unscored_responses, result.trust_score) == ("rules", 2, 100)
