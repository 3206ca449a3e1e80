"""A run folder keeps its verdicts."""

import json
import shutil

import numpy as np
import pytest

import earmark
from earmark.evaluation.sources import evaluate_paths
from tests.support.data import mmsu_folder, read_jsonl, write
from tests.support.servers import Raw


@pytest.fixture
def run(tmp_path):
    data = mmsu_folder(tmp_path / "data", 6)
    return lambda out="run", **more: earmark.run(
        "mmsu", lambda: "a pet that barks", tmp_path / out, data_dir=data, **more
    )


@pytest.fixture
def judge(endpoint):
    endpoint.reply = lambda call: {"choice": "B", "explanation": "Dogs bark."}
    return {"judge_model": "j", "judge_base_url": endpoint.url}


def shown(folder, **settings):
    return evaluate_paths([folder], **settings)[0]


def test_repeating_a_run_without_the_judge_keeps_the_judged_score(run, judge, tmp_path):
    judged = run(**judge)
    assert (judged["score"], run()) == (100, judged)
    assert json.loads((tmp_path / "run" / "result.json").read_text()) == judged
    with pytest.warns(earmark.EarmarkWarning, match=r"lacks \(the judge j\)\. Add --judge-model again"):
        assert earmark.score("mmsu", tmp_path / "run")["score"] == 0


def test_regrading_is_asked_for(run, judge, tmp_path):
    run(**judge)
    assert shown(tmp_path / "run", regrade=True).result["score"] == 0
    assert shown(tmp_path / "run", failed="wrong").result["score"] == 100
    assert run(regrade=True)["score"] == 0


def test_later_replies_fail_until_the_judge_is_named_again(run, judge):
    run(limit=2, **judge)
    grown = run()
    assert (grown["score"], grown["n"], grown["failed"]) == (100, 2, 4)
    assert "add --judge-model" in grown["warnings"][1]
    assert (run(**judge)["n"], run()["n"]) == (6, 6)


def test_views_use_the_kept_verdicts_and_call_nobody(run, judge, tmp_path, endpoint, monkeypatch):
    judged = run(**judge)
    moved, calls = shutil.move(tmp_path / "run", tmp_path / "moved"), len(endpoint.calls)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "no cache"))
    assert shown(moved).result == judged
    assert shown(moved).verdicts[0].detail["explanation"] == "Dogs bark."
    assert earmark.compare(moved, moved)["a"] == 100
    assert "100.00" in earmark.report(moved, tmp_path / "r.md").read_text()
    assert "value: 100" in (earmark.export("mmsu", tmp_path / "card", scores=moved) / "README.md").read_text()
    assert len(endpoint.calls) == calls


def test_a_run_that_is_judged_afterwards_keeps_that(run, judge, tmp_path, endpoint):
    run()
    earmark.score("mmsu", tmp_path / "run", **judge)
    endpoint.reply = lambda call: Raw(503)
    assert earmark.score("mmsu", tmp_path / "run", **{**judge, "judge_model": "down"}, retries=0)["failed"] == 6
    assert shown(tmp_path / "run").result["score"] == 100


def test_an_edited_reply_does_not_keep_its_verdict(run, judge, tmp_path):
    run(**judge)
    path = tmp_path / "run" / "predictions.jsonl"
    write(path, path.read_text().replace("barks", "purrs", 1))
    assert shown(tmp_path / "run").result["ids"]["failed"] == ["q0000"]


def test_judged_shards_merge_without_their_judge(run, judge, tmp_path):
    for index in range(2):
        run(str(index), shard=f"{index}/2", **judge)
    merged = earmark.merge([tmp_path / "0", tmp_path / "1"], tmp_path / "whole")
    assert (merged["score"], merged["judge"]["rows"]) == (100, 6)


def test_a_judged_result_without_verdicts_is_not_overwritten(run, judge, tmp_path):
    run(**judge)
    (tmp_path / "run" / "verdicts.jsonl").unlink()  # as Earmark 0.1 left its folders
    with pytest.warns(earmark.EarmarkWarning, match="Add --judge-model again"):
        run()
    assert json.loads((tmp_path / "run" / "result.json").read_text())["score"] == 100


def test_a_newer_format_is_named(run, tmp_path):
    run()
    assert read_jsonl(tmp_path / "run" / "verdicts.jsonl")[0]["format_version"] == 1
    write(tmp_path / "run" / "verdicts.jsonl", '{"format_version": 2}')
    with pytest.raises(earmark.InputError, match="from a newer Earmark"):
        shown(tmp_path / "run")


def test_both_humdial_finals_share_a_report_with_another_benchmark(run, tmp_path, endpoint, cli):
    def rule(prompt, fields):
        return {key: values[0] for key, values in fields.items()}

    def speak():
        return {"text": "……", "audio": {"array": np.zeros(160), "sampling_rate": 16_000}}

    endpoint.reply = lambda call: Raw(body={"text": "so", "words": [{"word": "so", "start": 0, "end": 0.1}]})
    listening = {"vad": "energy", "asr": "openai:w", "asr_base_url": endpoint.url}
    finals = [
        earmark.run("humdial", "baseline", tmp_path / "duplex", sample=True, judge_model=rule, **listening),
        earmark.run(
            "humdial",
            speak,
            tmp_path / "emotion",
            config="emotion",
            sample=True,
            judge_model=rule,
            audio_judge_model=rule,
        ),
    ]
    run()
    folders = [tmp_path / name for name in ("duplex", "emotion", "run")]
    assert [evaluation.result for evaluation in evaluate_paths(folders)][:2] == finals
    assert None not in [final["score"] for final in finals]
    assert cli("report", *folders, "--vad", "energy", "--benchmark", "humdial", "--out", tmp_path / "r.csv").status == 0
    assert str(finals[0]["score"]) in (tmp_path / "r.csv").read_text()


def test_a_run_brings_its_rulings_to_another_machine(run, judge, endpoint, tmp_path, monkeypatch):
    run(limit=4, **judge)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "elsewhere"))
    assert (run(**judge)["score"], len(endpoint.calls)) == (100, 6)


@pytest.mark.parametrize("more", [{}, {"failed": "wrong"}])
def test_a_judges_outage_loses_no_verdict(run, judge, endpoint, tmp_path, more):
    judged = run(**judge)
    endpoint.reply = lambda call: Raw(503)
    other = {**judge, "judge_model": "down", "retries": 0, **more}
    for result in (run(**other), earmark.score("mmsu", tmp_path / "run", **other)):
        assert "so it keeps those" in result["warnings"][-1]
    assert shown(tmp_path / "run").result == judged


def test_other_options_without_the_judge_are_refused(tmp_path):
    settings = {"sample": True, "limit": 2}
    earmark.run("hpsu", "random", tmp_path, judge_model=lambda fields: fields["verdict"][0], **settings)
    with pytest.raises(earmark.InputError, match="or add regrade=True"):
        earmark.run("hpsu", "random", tmp_path, alias_inquisitive=True, **settings)


def test_a_judge_that_cannot_be_carried_over_is_named(run, judge, tmp_path):
    for index in range(2):
        run(str(index), shard=f"{index}/2", **judge)
    (tmp_path / "0" / "verdicts.jsonl").unlink()
    with pytest.raises(earmark.InputError, match="Add judge_model=, or regrade=True"):
        earmark.export("mmsu", tmp_path / "card", scores=tmp_path / "0")
    with pytest.warns(earmark.EarmarkWarning, match="Add --judge-model again"):
        earmark.merge([tmp_path / "0", tmp_path / "1"], tmp_path / "whole")


def test_judges_from_one_factory_have_signatures_of_their_own(run):
    def always(letter):
        return lambda: letter

    assert run("a", judge_model=always("A"))["signature"] != run("b", judge_model=always("B"))["signature"]
