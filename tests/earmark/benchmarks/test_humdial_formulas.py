import csv

import pytest

import earmark
from earmark.benchmarks.humdial import formulas
from earmark.benchmarks.humdial.actions import score_actions
from earmark.core.display import published_rows


@pytest.mark.parametrize(
    ("system", "stop", "response"),
    [
        ([(4, 9.2), (12.5, 15)], [1.2], [1.0, 1.5]),
        ([(4, 15)], [3.0], [1.0]),
        ([(12.5, 15)], [], [1.5]),
        ([(2, 9), (10, 15)], [1.0] * 3, [7.0]),
    ],
)
def test_timing_vectors(system, stop, response):
    user = [(0, 3), (8, 11)]
    assert (formulas.stop_latencies(user, system), formulas.response_latencies(user, system)) == (stop, response)


def test_ties_round_up():
    assert [formulas.round_half_up(value, 2) for value in (0.285, 0.125, 0.284)] == [0.29, 0.13, 0.28]


def numbers(row):
    return {key: float(value) for key, value in row.items() if value.replace(".", "").isdigit()}


def test_published_emotion_scores():
    by_team = {}
    for row in published_rows("humdial_track1_results"):
        of = numbers(row)
        tasks = [sum(of[f"task{task}_d{n}"] for n in (1, 2, 3)) / 3 for task in (1, 2)]
        score = formulas.emotion_final(*tasks, of["task3_d1"], of["task3_d2_human"], of["task3_d3_human"])
        assert score == pytest.approx(of["final_language"], abs=0.01)
        by_team.setdefault((row["team"], of["final_overall"]), []).append(score)
    assert [sum(scores) / 2 for scores in by_team.values()] == pytest.approx([final for _, final in by_team], abs=0.01)


def test_published_duplex_scores():
    for of in map(numbers, published_rows("humdial_track2_results")):
        delay = formulas.delay_score(of["total_delay_s"])
        assert delay == pytest.approx(of["delay_score"], abs=0.1)
        assert formulas.duplex_final(of["interruption"], of["rejection"], delay) == pytest.approx(of["final"], abs=0.1)


def test_published_dev_scores_and_our_copies_of_the_tables(conformance):
    def rows(name):
        return list(csv.DictReader((conformance / "published" / f"{name}.csv").read_text().splitlines()))

    for of in map(numbers, rows("humdial_track2_dev_results")):
        rates = (of[key] for key in ("backchannel", "pause", "third_party", "directed_at_others"))
        delays = (of[key] for key in ("stop_latency_s", "response_latency_s", "first_response_delay_s"))
        assert 100 * formulas.rejection_rate(*rates) == pytest.approx(of["rejection"], abs=0.1)
        assert formulas.total_delay(*delays) == pytest.approx(of["total_delay_s"], abs=0.001)
    for name in ("mmsu_results", "hpsu_results", "humdial_track1_results", "humdial_track2_results"):
        first_hand = [row for row in published_rows(name) if "second-hand" not in row.get("model", "")]
        assert first_hand == rows(name)


def test_a_perfect_system_reaches_one_where_the_recipe_cannot():
    gold = [{"action": action} for action in ["interrupt"] * 3 + ["reject"] * 2]
    result = score_actions([{**row, "latency": 0.5, "rating": 4} for row in gold], gold)
    assert [result[key] for key in ("interruption_success_rate", "rejection_rate", "false_rejection_rate")] == [1, 1, 0]
    assert (result["latency"], result["emotional_resonance"]) == (0.5, 4)
    assert result["recipe"] == {"interruption_success_rate": 0.6, "rejection_rate": 0.4, "emotional_resonance": 4}


def test_rates_with_nothing_to_divide_by_are_null():
    result = score_actions([{"action": "silence"}, None], [{"action": "continue"}] * 2)
    assert [result[key] for key in ("interruption_success_rate", "rejection_rate", "latency")] == [None] * 3
    assert (result["false_rejection_rate"], result["unread"]) == (0.5, 1)


@pytest.mark.parametrize(
    "prediction", [{"action": "shout"}, {"action": "reject", "rating": 6}, {"action": "reject", "latency": -1}]
)
def test_bad_actions_name_their_row(prediction):
    with pytest.raises(earmark.InputError, match="predictions, row 1"):
        score_actions([prediction], ["reject"])
