import numpy as np
import pytest
from scipy import stats

import earmark
from earmark.stats.paired import holm, p_value
from earmark.stats.resampling import GroupMean, student_quantile
from earmark.verdicts import Verdict
from tests.support.data import question, write_jsonl
from tests.support.servers import Raw
from tools.perf.coverage import covers


def verdicts(points, clusters=None):
    return [
        Verdict({"uid": f"{n:04d}"}, "t", points=float(p), cluster=clusters and str(clusters[n]))
        for n, p in enumerate(points)
    ]


def mean_of(graded):
    return GroupMean([verdict.points for verdict in graded])


def run(folder, name, replies, **fields):
    return write_jsonl(
        folder / f"{name}.jsonl", [question(n, response=reply, **fields) for n, reply in enumerate(replies)]
    )


def test_a_clear_win(tmp_path, cli):
    paths = run(tmp_path, "old", "B" + "A" * 20 + "B" * 9), run(tmp_path, "new", "A" + "B" * 28)
    result = cli("compare", *paths, "--json").json
    assert (result["n"], result["difference"], result["left_out"]) == (29, pytest.approx(1900 / 29), {"a": 1, "b": 0})
    assert result["p_value"] == pytest.approx(stats.binomtest(1, 21).pvalue)
    assert (result["flipped"]["a_better"], len(result["flipped"]["b_better"])) == (["q0000"], 20)
    assert all(task["p_corrected"] >= task["p_value"] for task in result["by_task"].values())
    assert "new (B) is better than old (A)" in cli("compare", *paths).out


def test_a_run_does_not_differ_from_itself(tmp_path):
    result = earmark.compare(*[run(tmp_path, "a", "ABAB")] * 2)
    assert (result["difference"], result["p_value"]) == (0, 1) and result["ci95"][0] < 0 < result["ci95"][1]
    assert result["verdict"].startswith("No clear difference")


def test_another_option_order_or_benchmark_is_refused(tmp_path):
    with pytest.raises(earmark.InputError, match="different option order in 2 rows"):
        earmark.compare(run(tmp_path, "a", "AB"), run(tmp_path, "b", "AB", choice_a="dog", choice_b="cat"))
    earmark.run("mhb", "random", tmp_path / "mhb", sample=True)
    with pytest.raises(earmark.InputError, match="like with like"):
        earmark.compare(tmp_path / "a.jsonl", tmp_path / "mhb")


@pytest.mark.parametrize(
    ("name", "config"), [("hpsu", None), ("mhb", None), ("humdial", "emotion"), ("humdial", "duplex")]
)
def test_the_difference_is_that_of_the_two_scores(tmp_path, name, config, endpoint):
    def reply(call):
        if "transcriptions" in call.path:
            return Raw(body={"text": "hi", "words": [{"word": "hi", "start": 0, "end": 0.2}]})
        return {key: values[len(call.text) % len(values)] for key, values in call.fields.items()}

    endpoint.reply = reply
    judged = {"judge_model": "j", "judge_base_url": endpoint.url}
    more = {
        "duplex": {"vad": "energy", "asr": "openai:w", "asr_base_url": endpoint.url},
        "emotion": {"audio_judge_model": "j"},
    }.get(config, {})
    for seed in (0, 1):
        text = ("I see, " if seed else "") + "go on 请继续说下去吧"[: 5 + 9 * seed]
        model = (
            (lambda prompt, text=text: {"text": text, "audio": {"array": np.zeros(99), "sampling_rate": 8000}})
            if config == "emotion"
            else "random"
        )
        earmark.run(name, model, tmp_path / str(seed), config=config, sample=True, seed=seed, **judged, **more)
    scores = [earmark.score(name, tmp_path / seed, **judged, **more)["score"] for seed in "01"]
    result = earmark.compare(tmp_path / "0", tmp_path / "1", **judged, **more)
    assert [result["a"], result["b"]] == pytest.approx(scores) and 0 < result["p_value"] <= 1


@pytest.mark.parametrize(("rows", "tolerance"), [(10, 1e-9), (60, 0.02)])
def test_the_permutation_test_equals_scipys(rows, tolerance):
    a, b = np.random.default_rng(1).choice([0, 0.5, 1], (2, rows))
    theirs = stats.permutation_test((a, b), lambda x, y: np.mean(y - x), permutation_type="samples", random_state=0)
    assert p_value(mean_of, verdicts(a), verdicts(b)) == pytest.approx(theirs.pvalue, abs=tolerance)


def test_rows_of_one_clip_count_once():
    clips = [number // 10 for number in range(40)]
    assert p_value(mean_of, verdicts([0] * 40, clips), verdicts([1] * 40, clips)) == stats.binomtest(0, 4).pvalue


def test_holm_and_students_quantile():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert [student_quantile(n) for n in (1, 2, 3, 10, 500)] == pytest.approx(
        stats.t.ppf(0.975, [1, 2, 3, 10, 500]), rel=2e-3
    )


@pytest.mark.parametrize("rows_per_clip", [1, 4])
def test_intervals_cover_about_95_percent(rows_per_clip):
    rng = np.random.default_rng(0)
    assert np.mean([covers(rng, rows_per_clip) for _ in range(400)], axis=0) == pytest.approx([0.95, 0.95], abs=0.03)


def test_runs_with_no_final_are_compared_by_their_timing_scores(tmp_path):
    a, b = (earmark.run("humdial", name, tmp_path / name, sample=True, vad="energy") for name in ("random", "baseline"))
    comparison = earmark.compare(tmp_path / "random", tmp_path / "baseline")
    assert (comparison["a"], comparison["b"]) == pytest.approx((a["timing"]["score"], b["timing"]["score"]))
    assert "timing score" in comparison["verdict"]
    assert f"{a['timing']['score']:.2f}" in repr(a)


def test_a_run_with_no_answer_is_named(tmp_path):
    good = write_jsonl(tmp_path / "good.jsonl", [question(response="B")])
    down = write_jsonl(tmp_path / "down.jsonl", [question(response=None, error="503")])
    with pytest.raises(earmark.InputError, match="down has no answered row"):
        earmark.compare(good, down)


def test_rows_that_a_run_never_reached_are_called_so(tmp_path):
    earmark.run("mmsu", "random", tmp_path / "a", sample=True)
    earmark.run("mmsu", lambda: "A", tmp_path / "b", sample=True, max_calls=7)
    assert (
        "11 rows are left out (11 not reached in B)" in earmark.compare(tmp_path / "a", tmp_path / "b")["warnings"][-1]
    )
