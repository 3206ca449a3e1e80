import json

import pandas
import pytest

import earmark
from earmark.benchmarks.registry import load_benchmark
from earmark.evaluation.importers import IMPORTERS, Importer, read_predictions
from earmark.evaluation.predictions import FileHints, Predictions
from earmark.loaders.source import Source
from earmark.loaders.tables import Record
from tests.support.data import hpsu_record, question, write, write_jsonl
from tests.support.replies import GOLD, REPLIES, ROWS, records, score

IDS = {
    "another name": lambda n, row: {"question_id": row["id"], "latency": n},
    "a prefix": lambda n, row: {"id": f"mmsu/test:{row['id']}"},
    "a path": lambda n, row: {"id": f"C:\\clips\\{row['id']}.wav"},
    "the data's audio file": lambda n, row: {"id": f"/mnt{row['audio_path']}"},
    "from 0, by the question": lambda n, row: {"idx": n, "question": row["question"]},
    "as a spreadsheet's decimals": lambda n, row: {"index": f"{n}.0", "question": row["question"]},
    "from 1, by the answer's letter": lambda n, row: {"id": n + 1, "label": GOLD[n]},
}
UNCONFIRMED = {
    "nothing stored": lambda n, row: {"index": n},
    "no number either": lambda n, row: {},
    "an unknown column": lambda n, row: {"name": row["id"]},
    "other questions": lambda n, row: {"index": n, "question": ROWS[n - 1]["question"]},
    "two rows swapped": lambda n, row: {"index": n, "question": ROWS[{0: 1, 1: 0}.get(n, n)]["question"]},
    "other answers": lambda n, row: {"index": n, "target": GOLD[n - 1]},
    "other ids": lambda n, row: {"id": f"other_{'zyxwvuts'[n]}", "question": row["question"]},
}
BY_ID = {row["id"]: reply for row, reply in zip(ROWS, REPLIES, strict=True)}
DOCUMENTS = {
    "id to reply": json.dumps(BY_ID),
    "wrapped": json.dumps({"model": "m", "benchmark": "mmsu", "predictions": BY_ID}),
    "id to record": json.dumps({uid: {"response": reply} for uid, reply in BY_ID.items()}),
    "one column": pandas.DataFrame({"response": BY_ID}).to_json(),
}
NUMBERED = [{**row, "id": str(number)} for number, row in enumerate(ROWS, 1)]


@pytest.mark.parametrize("form", IDS)
def test_a_prediction_finds_its_row(tmp_path, form):
    result = score(tmp_path, records(lambda n, row, reply: {**IDS[form](n, row), "reply": reply})[::-1])
    assert (result["score"], result["missing"]) == (75, 0)


def test_the_files_own_order_serves_if_confirmed(tmp_path):
    assert score(tmp_path, records(lambda n, row, reply: {"question": row["question"], "reply": reply}))["score"] == 75


@pytest.mark.parametrize("form", UNCONFIRMED)
def test_an_unconfirmed_join_is_refused(tmp_path, form):
    with pytest.raises(earmark.InputError, match="--id-column"):
        score(tmp_path, records(lambda n, row, reply: {**UNCONFIRMED[form](n, row), "reply": reply}))


def test_a_question_that_every_row_shares_confirms_nothing(tmp_path):
    rows = [{**row, "question": "Which?"} for row in ROWS]
    with pytest.raises(earmark.InputError, match="--id-column"):
        score(tmp_path, records(lambda n, row, reply: {"index": n, "question": "Which?", "reply": reply}), rows)


def test_numbers_that_are_off_by_one_are_confirmed_or_refused(tmp_path):
    asked = records(lambda n, row, reply: {"id": n, "question": row["question"], "reply": reply})
    assert score(tmp_path, asked, NUMBERED)["score"] == 75
    with pytest.raises(earmark.InputError, match="--id-column"):
        score(tmp_path, records(lambda n, row, reply: {"id": n, "reply": reply}), NUMBERED)


def test_named_columns_may_be_nested(tmp_path):
    rows = records(lambda n, row, reply: {"id": n, "item": {"name": row["id"]}, "turns": ["Hm.", {"text": reply}]})
    assert score(tmp_path, rows, id_column="item.name", reply_column="turns.1.text")["score"] == 75


@pytest.mark.parametrize("named", [{"id_column": "out.typo"}, {"reply_column": "out.typo"}, {}])
def test_a_column_that_is_absent_is_refused_with_those_that_are_there(tmp_path, named):
    with pytest.raises(earmark.InputError, match=r"id, qwen_says, out\.a"):
        score(tmp_path, records(lambda n, row, reply: {"id": row["id"], "qwen_says": reply, "out": {"a": 1}}), **named)


def test_replies_in_a_column_named_answer_are_not_also_the_true_answer(tmp_path):
    rows = records(lambda n, row, reply: {"id": row["id"], "answer": reply})
    assert score(tmp_path, rows, reply_column="answer")["score"] == 75


@pytest.mark.parametrize("form", DOCUMENTS)
def test_replies_by_id(tmp_path, form):
    assert score(tmp_path, write(tmp_path / "p.json", DOCUMENTS[form]))["score"] == 75


def test_every_id_is_accounted_for(tmp_path):
    rows = records(lambda n, row, reply: {"id": row["id"], "reply": reply})
    ids = score(tmp_path, [*rows[1:], rows[1], {"id": "stray", "reply": "A"}])["ids"]
    assert (ids["missing"], ids["duplicate"], ids["unknown"]) == ([ROWS[0]["id"]], [ROWS[1]["id"]], ["stray"])


@pytest.mark.parametrize("second", [{"reply": "D"}, {"model": "other"}])
def test_two_systems_in_one_file_are_refused(tmp_path, second):
    rows = records(lambda n, row, reply: {"id": row["id"], "reply": reply, "model": "m"})
    with pytest.raises(earmark.InputError):
        score(tmp_path, [*rows, {**rows[0], **second}])


@pytest.mark.parametrize("name", ["hpsu", "mhb", "mmau", "mmar"])
def test_every_benchmark_is_joined_alike(tmp_path, name):
    examples = load_benchmark(name).load(Source(sample=True))
    whole = [{**each.row, "audio": None, "prediction": each.reference} for each in examples]
    named = [{"id": f"run1:{each.id}", "prompt": each.prompt, "reply": each.reference} for each in examples]
    numbered = [
        {"doc_id": n, "filtered_resps": each.reference, "target": each.reference, "input": each.prompt}
        for n, each in enumerate(examples)
    ]
    results = [earmark.score(name, write_jsonl(tmp_path / "p.jsonl", r), sample=True) for r in (whole, named, numbered)]
    assert len({(result["score"], str(result["marks"])) for result in results}) == 1


OWN = {"id": "1", "task": "pets", "question": "Which?", "choices": ["cat", "dog"], "answer": "dog", "reply": "B"}
RECORDS = {
    "mmsu": question(response="B"),
    "hpsu": hpsu_record(prediction="A"),
    "mmau": {**OWN, "difficulty": "easy"},
    "choices": {**OWN, "benchmark": "choices"},
}


@pytest.mark.parametrize("name", RECORDS)
def test_an_official_format_or_a_column_tells_the_benchmark(tmp_path, name):
    assert read_predictions(write_jsonl(tmp_path / "p.jsonl", [RECORDS[name]]), FileHints()).benchmark.name == name


def test_any_other_file_asks_for_it(tmp_path):
    with pytest.raises(earmark.InputError, match="--benchmark"):
        read_predictions(write_jsonl(tmp_path / "mmsu.jsonl", [OWN]), FileHints())


@pytest.mark.parametrize(("given", "actual"), [("mmsu", "hpsu"), ("mhb", "mmsu"), ("mmsu", "mmau"), ("mmar", "mmau")])
@pytest.mark.parametrize("sample", [False, True])
def test_a_file_of_another_benchmark_is_named(tmp_path, given, actual, sample):
    with pytest.raises(earmark.InputError, match=f"earmark score {actual}"):
        earmark.score(given, write_jsonl(tmp_path / "p.jsonl", [RECORDS[actual]]), sample=sample)


class Arrows(Importer):
    def matches(self):
        return self.path.suffix == ".arrows"

    def read(self):
        pairs = (line.split(" -> ") for line in self.path.read_text().splitlines())
        found = [Record({"id": uid, "prediction": reply}, str(self.path)) for uid, reply in pairs]
        return Predictions(load_benchmark(self.hints.benchmark, self.hints.config), found, [self.path])


def test_a_plug_in_reads_a_layout_of_its_own(tmp_path, plug_in):
    plug_in(IMPORTERS, "arrows", Arrows)
    lines = "\n".join(f"{uid} -> {reply}" for uid, reply in BY_ID.items())
    assert score(tmp_path, write(tmp_path / "p.arrows", lines))["score"] == 75
