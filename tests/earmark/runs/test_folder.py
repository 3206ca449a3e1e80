"""A folder keeps its verdicts, and has one score in every command."""

import csv
import json
import shutil
from functools import partial

import numpy as np
import pytest

import earmark
from earmark.evaluation.results import open_results
from tests.support.data import mmsu_folder, question, read_jsonl, write, write_jsonl
from tests.support.grading import marked
from tests.support.servers import Raw


@pytest.fixture
def run(tmp_path):
    data = mmsu_folder(tmp_path / "data", 6)
    return lambda out="run", **more: earmark.run(
        "mmsu", lambda: "a pet that barks", tmp_path / out, data_dir=data, model_version="1", **more
    )


@pytest.fixture
def judge(endpoint):
    endpoint.reply = lambda call: {"choice": "B", "explanation": "Dogs bark."}
    return {"judge_model": "j", "judge_base_url": endpoint.url}


def shown(folder):
    return open_results([folder], {})[0]


@pytest.mark.parametrize(("is_judged", "score"), [(True, 100), (False, 0)])
def test_one_folder_has_one_score_in_every_command(run, judge, cli, tmp_path, is_judged, score):
    folder, first = tmp_path / "run", run(**judge) if is_judged else run()
    assert (first["score"], run(), earmark.score("mmsu", folder), shown(folder)) == (score, first, first, first)
    assert json.loads((folder / "result.json").read_text()) == first
    assert cli("compare", folder, folder, "--json").json["a"] == score
    assert cli("table", folder, "--out", tmp_path / "t.csv").status == 0
    header, row = csv.reader((tmp_path / "t.csv").read_text(encoding="utf-8-sig").splitlines())
    assert score in [float(cell) for cell in row if cell.replace(".", "", 1).isdigit()], header


@pytest.mark.parametrize(
    "more", [{"failed": "wrong"}, {"by": "question"}, {"name": "Ours"}, {"task": "age_prediction"}]
)
def test_another_view_of_a_judged_run_keeps_its_verdicts_and_leaves_the_folder(run, judge, tmp_path, more):
    judged = run(**judge)
    assert earmark.score("mmsu", tmp_path / "run", **more)["score"] == 100
    assert shown(tmp_path / "run") == judged


def test_score_writes_a_folder_that_needs_neither_the_file_nor_the_judge(judge, endpoint, tmp_path):
    replies = [question(n, response=reply) for n, reply in enumerate(["B", "A", "a pet that barks", "B"])]
    path, data = write_jsonl(tmp_path / "mine.jsonl", replies), mmsu_folder(tmp_path / "data", 4)
    result = earmark.score("mmsu", path, data_dir=data, out=tmp_path / "out", **judge)
    path.unlink(), shutil.rmtree(data)
    assert (result["score"], result["name"]) == (75, "mine")
    assert (shown(tmp_path / "out"), earmark.score("mmsu", tmp_path / "out")) == (result, result)
    (tmp_path / "out" / "result.json").unlink()
    assert (shown(tmp_path / "out"), len(endpoint.calls)) == (result, 1)


def test_score_never_writes_over_a_run(run, tmp_path):
    first, path = run(), write_jsonl(tmp_path / "p.jsonl", [question(response="B")])
    for scored in (path, tmp_path / "run"):
        with pytest.raises(earmark.InputError, match="already holds a run"):
            earmark.score("mmsu", scored, data_dir=tmp_path / "data", out=tmp_path / "run")
    assert shown(tmp_path / "run") == first


def test_edited_replies_are_never_shown_with_the_old_score(run, tmp_path):
    run()
    path = tmp_path / "run" / "predictions.jsonl"
    write(path, path.read_text().replace("a pet that barks", "B", 3))
    assert [shown(path.parent)["score"], earmark.score("mmsu", path.parent)["score"]] == [50, 50]
    assert earmark.compare(path.parent, path.parent)["a"] == 50


def test_a_tilde_is_the_home_folder(run, tmp_path, monkeypatch):
    run()
    monkeypatch.chdir(tmp_path / "data")
    monkeypatch.setenv("HOME", str(tmp_path))
    earmark.score("mmsu", "~/run", rows="~/rows.csv", out="~/copy")
    earmark.report("~/copy", "~/r.html")
    assert [(tmp_path / name).exists() for name in ("rows.csv", "r.html", "data/~")] == [True, True, False]


def test_later_replies_fail_until_the_judge_is_named_again(run, judge):
    run(limit=2, **judge)
    grown = run()
    assert (grown["score"], grown["n"], grown["failed"]) == (100, 2, 4)
    assert any(mark["code"] == "incomplete" and "--judge-model" in mark["text"] for mark in grown.marks)
    assert (run(**judge)["n"], run()["n"]) == (6, 6)


def test_views_use_the_kept_verdicts_and_call_nobody(run, judge, tmp_path, endpoint, monkeypatch):
    judged = run(**judge)
    moved, calls = shutil.move(tmp_path / "run", tmp_path / "moved"), len(endpoint.calls)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "no cache"))
    assert shown(moved) == judged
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
    assert shown(tmp_path / "run")["score"] == 100


def test_an_edited_reply_does_not_keep_its_verdict(run, judge, tmp_path):
    run(**judge)
    path = tmp_path / "run" / "predictions.jsonl"
    write(path, path.read_text().replace("barks", "purrs", 1))
    assert shown(tmp_path / "run")["ids"]["failed"] == ["q0000"]


def test_judged_shards_merge_without_their_judge(run, judge, tmp_path):
    for index in range(2):
        run(str(index), shard=f"{index}/2", **judge)
    merged = earmark.merge([tmp_path / "0", tmp_path / "1"], tmp_path / "whole")
    assert (merged["score"], merged["judge"]["rows"]) == (100, 6)


def test_a_judged_result_without_verdicts_is_not_overwritten(run, judge, endpoint, tmp_path, monkeypatch):
    run(limit=3, **judge)
    (tmp_path / "run" / "verdicts.jsonl").unlink()  # as Earmark 0.1 left its folders
    monkeypatch.setenv("HF_HOME", str(tmp_path / "no cache"))
    assert (shown(tmp_path / "run")["score"], len(endpoint.calls)) == (100, 3)
    with pytest.raises(earmark.InputError, match="Add --judge-model"):
        run()
    assert json.loads((tmp_path / "run" / "result.json").read_text())["score"] == 100
    with pytest.raises(earmark.InputError, match="Add --judge-model"):
        shown(tmp_path / "run")  # those figures are of three rows, and it now has six
    assert (run(**judge)["score"], shown(tmp_path / "run")["n"]) == (100, 6)


def test_a_newer_format_is_named(run, tmp_path):
    run()
    assert read_jsonl(tmp_path / "run" / "verdicts.jsonl")[0]["format_version"] == 2
    write(tmp_path / "run" / "verdicts.jsonl", '{"format_version": 3}')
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
    assert open_results(folders, {})[:2] == finals
    assert None not in [final["score"] for final in finals]
    assert cli("report", *folders, "--out", tmp_path / "r.csv").status == 0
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
    for command in (run, partial(earmark.score, "mmsu", tmp_path / "run")):
        assert not command(**other)["setup"]["is_rankable"]
        assert shown(tmp_path / "run") == judged


def test_other_options_without_the_judge_are_refused(tmp_path):
    settings = {"sample": True, "limit": 2}
    earmark.run("hpsu", "random", tmp_path, judge_model=lambda fields: fields["verdict"][0], **settings)
    with pytest.raises(earmark.InputError, match="Add --judge-model"):
        earmark.run("hpsu", "random", tmp_path, alias_inquisitive=True, **settings)


def test_a_shard_that_was_not_judged_is_left_out_of_a_judged_score(run, judge, tmp_path):
    run("0", shard="0/2"), run("1", shard="1/2", **judge)
    merged = earmark.merge([tmp_path / "0", tmp_path / "1"], tmp_path / "whole")
    assert (merged["score"], merged["n"], merged["failed"], "incomplete" in marked(merged)) == (100, 3, 3, True)


def test_a_function_that_judges_is_asked_again_unless_it_has_a_version(run, tmp_path):
    def judged(letter, **version):
        result = earmark.score("mmsu", tmp_path / "run", judge_model=lambda: letter, **version)
        return result["score"], result["judge"]["calls"], result["signature"]

    run()
    assert [judged(letter)[:2] for letter in "BA"] == [(100, 6), (0, 6)]
    first, again, other = judged("B", judge_version="1"), judged("B", judge_version="1"), judged("A", judge_version="2")
    assert [first[:2], again[:2], other[:2]] == [(100, 6), (100, 0), (0, 6)]
    assert first[2] == again[2] != other[2]


def test_a_new_run_never_gets_the_rulings_of_an_edited_function(run):
    assert [run(letter, judge_model=lambda letter=letter: letter)["score"] for letter in "BA"] == [100, 0]


def test_verdicts_are_kept_whatever_the_command_calls_the_run(run, tmp_path):
    name = run()["name"]
    assert earmark.score("mmsu", tmp_path / "run", judge_model=lambda: "B", name="Ours")["name"] == "Ours"
    assert [shown(tmp_path / "run")[key] for key in ("score", "name")] == [100, name]


@pytest.mark.parametrize("content", ["{", "{}", "[]"])
def test_damaged_rulings_are_named(run, judge, tmp_path, content):
    run(**judge)
    write(tmp_path / "run" / "rulings.json", content)
    with pytest.raises(earmark.InputError, match=r"rulings\.json"):
        run(**judge)
