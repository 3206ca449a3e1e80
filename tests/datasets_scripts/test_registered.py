"""`load_dataset` and `evaluate.load` on a benchmark file, a `Benchmark` and a plug-in."""

import json
from types import SimpleNamespace

import evaluate
import pytest
from datasets import load_dataset

import earmark
from earmark.benchmarks import registry
from earmark.scoring.graders.transcript import Edits
from earmark.scoring.metrics import WER
from tests.support.data import tone, without_origin, write, write_jsonl

FILE = "name: Spoken\ntask: transcribe\ndata: clips.csv\ncolumns: {reference: text, group: speaker}\nlanguage: en\n"
TABLE = "id,audio,text,speaker,error\na,a.wav,good morning,ann,x\nb,b.wav,see you,bo,y\n"
REPLIES = ["Good morning!", "sea you"]


@pytest.fixture
def spoken(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    for name in "ab":
        write(tmp_path / f"{name}.wav", tone())
    write(tmp_path / "clips.csv", TABLE)
    earmark.register(path := write(tmp_path / "spoken.yaml", FILE))
    return path


def test_the_columns_have_their_standard_names_and_follow_edits(spoken, tmp_path):
    rows = load_dataset("Spoken", split="test")
    for column in ("uid", "id", "question", "reference", "group", "prompt"):
        assert rows.features[column].dtype == "string"
    assert (list(rows["reference"]), len(rows[0]["audio"]["array"])) == (["good morning", "see you"], 3200)
    assert list(load_dataset("Spoken", split="test", task="bo")["id"]) == ["b"]
    write(tmp_path / "clips.csv", TABLE.replace("see you", "so long"))
    assert load_dataset("Spoken", split="test")[1]["reference"] == "so long"
    write(spoken, FILE + "prompt: Listen.\n")
    assert load_dataset("Spoken", split="test")[1]["prompt"] == "Listen."


def test_compute_gives_what_score_does(spoken, tmp_path):
    rows, metric = load_dataset("Spoken", split="test"), evaluate.load("Spoken")
    path = write_jsonl(
        tmp_path / "p.jsonl", [{"id": id, "reply": reply} for id, reply in zip("ab", REPLIES, strict=True)]
    )
    computed, scored = metric.compute(predictions=REPLIES, references=rows), earmark.score(spoken, path)
    assert (computed["score"], computed["higher_is_better"], computed["marks"]) == (25, False, [])
    assert without_origin(json.loads(json.dumps(computed))) == without_origin(json.loads(json.dumps(scored)))
    assert metric.compute(predictions=REPLIES, references=rows["reference"])["score"] == 25
    assert metric.compute(predictions=REPLIES, references=rows, by="error")["by_error"]["y"]["score"] == 50
    with pytest.raises(earmark.InputError):
        metric.compute(predictions=["a", "b"], references="ab")


def test_a_loaded_dataset_can_be_run(spoken, tmp_path):
    result = earmark.run(load_dataset("Spoken", split="test"), lambda request: "see you", tmp_path / "run")
    assert (result["benchmark"], result["score"], result["n"]) == ("Spoken", 50, 2)


def test_options_are_a_list_and_need_their_row(spoken, tmp_path):
    write(tmp_path / "clips.csv", "id,audio,question,A,B,reference\na,a.wav,Who?,cat,dog,B\n")
    write(spoken, "name: Spoken\ntask: choose\ndata: clips.csv\ncolumns: {options: [A, B]}\n")
    rows, metric = load_dataset("Spoken", split="test"), evaluate.load("Spoken")
    assert (rows[0]["options"], rows[0]["reference"]) == (["cat", "dog"], "dog")
    assert metric.compute(predictions=["B"], references=rows)["score"] == 100
    with pytest.raises(earmark.InputError):
        metric.compute(predictions=["B"], references=["dog"])


@pytest.mark.parametrize("is_plugin", [False, True])
def test_a_declaration_in_python_works_the_same_way(spoken, tmp_path, monkeypatch, is_plugin):
    data = earmark.table_data(tmp_path / "clips.csv", {"reference": "text"})
    declared = earmark.Benchmark("own-asr", data, Edits("basic", False), [WER], prompt="Write it down.")
    if is_plugin:
        monkeypatch.setitem(registry.BENCHMARKS.plugins, "own-asr", SimpleNamespace(load=lambda: declared))
    else:
        earmark.register(declared)
    rows = load_dataset("own-asr", split="test")
    assert evaluate.load("own-asr").compute(predictions=REPLIES, references=rows)["score"] == 25
    assert earmark.run(rows, lambda request: "see you", tmp_path / "run")["score"] == 50
