import json
import os
import shutil
import sys

import pytest
from datasets import load_dataset

import earmark
from earmark.loaders.hpsu.built import COLUMNS
from tests.support.building import filled_sheet, read_json
from tests.support.data import sample_rows, write_jsonl


@pytest.fixture
def run(built, tmp_path):
    earmark.run("hpsu", "random", tmp_path / "run", data_dir=built)
    return tmp_path / "run"


@pytest.mark.parametrize(("config", "rows"), [("standard", 12), ("positive", 9), ("negative", 9), ("hpsc", 4)])
def test_it_loads_with_its_marks(registered, built, config, rows):
    dataset = load_dataset("hpsu", config, data_dir=built, split="test")
    assert (len(dataset), len(dataset[0]["audio"]["array"])) == (rows, 16_000)
    assert set(dataset["review_status"]) == {"model-labelled, unreviewed"}
    assert json.loads(dataset[0]["provenance"])["models"]["audio"] == "openai:listener"
    assert "model-labelled" in dataset.info.description


def test_right_answers_score_in_full(built, tmp_path):
    records = [
        {**r, "selected_field": "right", "prediction": "Yes" if r["metric"] == "JB_eval" else r["answer"]}
        for r in read_json(built / "HPSU_data.json")
    ]
    result = earmark.score("hpsu", write_jsonl(tmp_path / "replies.jsonl", records))
    assert (result["score"], result["built_set"]["name"], result["built_set"]["unreviewed"]) == (100, "set", 12)


def test_a_score_carries_the_sets_name_and_state(run, cli):
    outcome = cli("score", "hpsu", run)
    assert outcome.out.startswith("Benchmark: set") and "[unchecked answers]" in outcome.out
    assert "model-labelled and unreviewed" in outcome.err


def test_a_stored_result_says_that_it_is_not_hpsu(run):
    result = read_json(run / "result.json")
    assert (result["set_name"], [mark["code"] for mark in result["marks"]]) == ("set", ["unchecked_answers"])
    assert "|set:set|labels:unreviewed|" in result["signature"]


def test_a_report_does_not_place_it_among_published_results(run, tmp_path):
    text = earmark.report(run, tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("[unchecked answers]" in text, "Gemini" in text) == (True, False)


def test_it_is_reported_apart_from_hpsu(run, tmp_path):
    earmark.run("hpsu", "random", tmp_path / "hpsu", sample=True)
    text = earmark.report([tmp_path / "hpsu", run], tmp_path / "report.html").read_text(encoding="utf-8")
    assert text.count('data-view="benchmark-') == 2


def test_the_metric_knows_the_set(registered, built):
    import evaluate

    dataset = load_dataset("hpsu", data_dir=built, split="test")
    result = evaluate.load("hpsu_judge").compute(predictions=["A"] * len(dataset), references=dataset)
    assert result["built_set"]["name"] == "set"


def test_induction_is_measured_on_it(built, run, tmp_path):
    earmark.run("hpsu", "random", tmp_path / "hinted", data_dir=built, config="negative")
    assert earmark.score("hpsu", [run, tmp_path / "hinted"])["induction"]["overall"]["n"] == 9


def test_a_reviewed_set_has_no_mark(built, tmp_path):
    earmark.build(None, built, review=filled_sheet(built, "a"), reviewers=1, name="Kitchen talk")
    result = earmark.run("hpsu", "random", tmp_path / "run", data_dir=built)
    assert (result["set_name"], result["marks"], result["warnings"]) == ("Kitchen talk", [], [])


def test_its_rows_cannot_be_scored_with_hpsus(built, tmp_path):
    rows = [{**row, "audio": None, "prediction": "A"} for row in sample_rows("hpsu")[:1]]
    ours = [{**read_json(built / "HPSU_data.json")[0], "prediction": "A"}]
    with pytest.raises(earmark.InputError, match="different sets: HPSU, set"):
        earmark.score("hpsu", write_jsonl(tmp_path / "mixed.jsonl", rows + ours))


def test_an_export_keeps_the_marks(built, tmp_path):
    out = earmark.export("hpsu", tmp_path / "export", data_dir=built)
    assert set(load_dataset(str(out), "standard", split="test")["built_set"]) == {"set"}
    assert "model-labelled" in (out / "README.md").read_text(encoding="utf-8")


def test_a_model_card_does_not_file_the_score_under_hpsu(run, tmp_path):
    card = (earmark.export("hpsu", tmp_path / "model", scores=run) / "README.md").read_text(encoding="utf-8")
    assert ("unchecked answers" in card, "type: hpsu" in card, "Lewis996" in card) == (True, False, False)


def test_its_card_says_what_it_is(built):
    assert "**This set is model-labelled and unreviewed" in (built / "README.md").read_text(encoding="utf-8")


def test_hpsus_own_rows_have_no_marks():
    assert not any(column in row for row in sample_rows("hpsu") for column in COLUMNS)


def test_hpsc_has_a_sample(registered):
    dataset = load_dataset("hpsu", "hpsc", sample=True, split="test")
    assert (len(dataset), dataset[0]["is_sample"], dataset[0]["audio"]["array"].any()) == (8, True, True)


def test_hpsc_as_conversations(registered):
    row = load_dataset("hpsu", "hpsc", sample=True, messages=True, split="test")[0]
    user, assistant = row["messages"]
    assert ([part["type"] for part in user["content"]], "prompt" in row) == (["audio", "text"], False)
    assert assistant == {"role": "assistant", "content": [{"type": "text", "text": row["description"]}]}


def test_only_hpsc_has_conversations(registered):
    with pytest.raises(earmark.InputError, match="messages"):
        load_dataset("hpsu", sample=True, messages=True)


@pytest.mark.parametrize("left_behind", [(), ("earmark_build.json",)])
def test_a_copy_in_another_folder_is_not_exported_as_hpsu(built, tmp_path, left_behind):
    shutil.copytree(built, tmp_path / "unpacked" / "copy", ignore=shutil.ignore_patterns(".work", *left_behind))
    earmark.export("hpsu", tmp_path / "exported", data_dir=tmp_path / "unpacked")
    card = (tmp_path / "exported" / "README.md").read_text(encoding="utf-8")
    assert "pretty_name: set\n" in card and "model-labelled" in card
    assert "Apache" not in card


def test_pairs_load_from_the_folder_above_the_set(registered, built, tmp_path):
    shutil.copytree(built, tmp_path / "unpacked" / "copy")
    pairs = load_dataset("hpsu", "hpsc", data_dir=str(tmp_path / "unpacked"), split="test")
    assert list(pairs["built_set"]) == ["set"] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8_loads(registered, build, tmp_path):
    (tmp_path / "clips" / "00.wav").rename(tmp_path / "clips" / os.fsdecode(b"caf\xe9.wav"))
    build(question_share=1)
    assert "caf?.wav" in load_dataset("hpsu", data_dir=str(tmp_path / "set"), split="test")["source"]
