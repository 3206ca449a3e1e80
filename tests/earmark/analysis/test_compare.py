import math

import numpy as np
import pytest
from scipy import stats

import earmark
from earmark.benchmarks.registry import BENCHMARKS
from tests.support.data import choices_folder, question, write_jsonl
from tests.support.servers import Raw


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
    assert (result["better"], cli("compare", *paths[::-1], "--json").json["better"]) == ("b", "a")
    assert result["verdict"] in " ".join(cli("compare", *paths).out.split())


def test_a_run_does_not_differ_from_itself(tmp_path):
    result = earmark.compare(*[run(tmp_path, "a", "ABAB")] * 2)
    assert (result["difference"], result["p_value"]) == (0, 1) and result["ci95"][0] < 0 < result["ci95"][1]
    assert result["better"] is None


def test_another_question_or_benchmark_is_refused(tmp_path):
    with pytest.raises(earmark.InputError, match="different data in 2 rows"):
        earmark.compare(run(tmp_path, "a", "AB"), run(tmp_path, "b", "AB", choice_a="fox"))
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
        "duplex": {"vad": "energy", "asr": "openai:w", "asr_base_url": endpoint.url, "language": "en"},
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
    scores = [earmark.score(name, tmp_path / seed)["score"] for seed in "01"]
    result = earmark.compare(tmp_path / "0", tmp_path / "1")
    assert [result["a"], result["b"]] == pytest.approx(scores) and 0 < result["p_value"] <= 1


def test_runs_with_no_final_are_compared_by_their_timing_scores(tmp_path):
    some = {"sample": True, "vad": "energy", "task": "ask,pause"}
    a, b = (earmark.run("humdial", name, tmp_path / name, **some) for name in ("random", "baseline"))
    comparison = earmark.compare(tmp_path / "random", tmp_path / "baseline")
    assert (comparison["a"], comparison["b"]) == pytest.approx((a["timing"]["score"], b["timing"]["score"]))
    assert comparison["metric"] == "timing"
    assert f"{a['timing']['score']:.2f}" in repr(a)


def test_a_run_with_no_answer_is_named(tmp_path):
    good = write_jsonl(tmp_path / "good.jsonl", [question(response="B")])
    down = write_jsonl(tmp_path / "down.jsonl", [question(response=None, error="503")])
    with pytest.raises(earmark.InputError, match="down has no score"):
        earmark.compare(good, down)


def test_rows_that_a_run_never_reached_are_left_out_and_marked(tmp_path):
    earmark.run("mmsu", "random", tmp_path / "a", sample=True)
    earmark.run("mmsu", lambda: "A", tmp_path / "b", sample=True, max_calls=7)
    found = earmark.compare(tmp_path / "a", tmp_path / "b")
    assert (found["n"], found["left_out"]) == (7, {"a": 11, "b": 0})
    assert "incomplete" in [mark["code"] for mark in found["marks"]["b"]]


class Length(earmark.Grader):
    def read(self, example, reply, verdict, grading):
        verdict.status, verdict.detail["length"] = "read", len(reply.text)


def test_a_plug_in_metric_where_lower_is_better_may_pass_100(plug_in, tmp_path):
    wordiness = earmark.Metric(
        "wordiness",
        lambda verdict: {"said": verdict.detail["length"], "needed": len(verdict.gold)},
        lambda totals: 100 * totals["said"] / totals["needed"],
        higher_is_better=False,
        bounds=(0, math.inf),
    )
    data = earmark.table_data(choices_folder(tmp_path / "set", 8) / "manifest.csv", {"reference": "answer"})
    plug_in(BENCHMARKS, "terse", earmark.Benchmark("terse", data, Length(), [wordiness], prompt="Say it."))
    good = earmark.run("terse", lambda: "low", tmp_path / "good", name="good")
    bad = earmark.run("terse", lambda: "it's too low", tmp_path / "bad", name="bad")
    assert (good["score"], bad["score"], bad["higher_is_better"]) == (100, 400, False)
    assert bad["ci95"][0] < 400 < bad["ci95"][1]
    found = earmark.compare(tmp_path / "good", tmp_path / "bad")
    assert (found["difference"], found["p_value"], found["better"]) == (300, pytest.approx(2 / 2**8), "a")
    assert earmark.compare(tmp_path / "bad", tmp_path / "good")["better"] == "b"
    earmark.table([tmp_path / "good", tmp_path / "bad"], out=tmp_path / "t.md")
    table = (tmp_path / "t.md").read_text()
    assert ("**100" in table, "**400" in table) == (True, False)
