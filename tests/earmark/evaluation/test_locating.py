import gzip
import json
from types import SimpleNamespace

import pandas
import pytest

import earmark
from earmark.apps import uploads
from earmark.apps.uploads import score_upload
from earmark.benchmarks.choices import MultipleChoice
from earmark.benchmarks.registry import BENCHMARKS, load_benchmark
from earmark.evaluation.importers import read_predictions
from earmark.evaluation.predictions import FileHints
from tests.support.data import hpsu_record, question, sample_rows, write, write_jsonl
from tests.support.replies import GOLD, REPLIES, ROWS, records, said, score

IDS = {
    "another name": lambda n, row: {"question_id": row["id"], "latency": n},
    "beside a counter": lambda n, row: {"id": 7 - n, "name": row["id"]},
    "a prefix": lambda n, row: {"id": f"mmsu/test:{row['id']}"},
    "a lost prefix": lambda n, row: {"key": row["id"].removeprefix("animal_")},
    "nested": lambda n, row: {"source": {"name": row["id"]}},
    "a path": lambda n, row: {"wav": f"C:\\clips\\{row['id']}.wav"},
    "the data's audio file": lambda n, row: {"file": f"/mnt{row['audio_path']}"},
    "from 0, by the question": lambda n, row: {"idx": n, "question": row["question"]},
    "from 1, by the gold letter": lambda n, row: {"id": n + 1, "label": GOLD[n]},
    "a prefixed number": lambda n, row: {"custom_id": f"run2-{n + 1}", "gold": row["answer_gt"]},
}


@pytest.mark.parametrize("form", IDS)
def test_the_id_is_found_by_its_values(tmp_path, form):
    result = score(tmp_path, records(lambda n, row, reply: {**IDS[form](n, row), "response": reply})[::-1])
    assert (result["score"], result["missing"]) == (75, 0)


def test_the_files_own_order_serves_if_confirmed(tmp_path):
    assert score(tmp_path, records(lambda n, row, reply: {"question": row["question"], "pred": reply}))["score"] == 75


UNCONFIRMED = {
    "nothing stored": lambda n, row: {"index": n},
    "no number either": lambda n, row: {},
    "other questions": lambda n, row: {"index": n, "question": ROWS[n - 1]["question"]},
    "two rows swapped": lambda n, row: {"index": n, "question": ROWS[{0: 1, 1: 0}.get(n, n)]["question"]},
    "other answers": lambda n, row: {"index": n, "target": GOLD[n - 1]},
    "other ids": lambda n, row: {"id": f"other_{'zyxwvuts'[n]}", "question": row["question"]},
}


@pytest.mark.parametrize("form", UNCONFIRMED)
def test_an_unconfirmed_row_number_is_refused(tmp_path, form):
    with pytest.raises(earmark.InputError, match="id_column="):
        score(tmp_path, records(lambda n, row, reply: {**UNCONFIRMED[form](n, row), "response": reply}))


def test_a_question_that_every_row_shares_confirms_nothing(tmp_path):
    rows = [{**row, "question": "Which?"} for row in ROWS]
    with pytest.raises(earmark.InputError, match="row number"):
        score(tmp_path, records(lambda n, row, reply: {"index": n, "question": "Which?", "response": reply}), rows)


@pytest.mark.parametrize("column", ["id", "index"])
def test_row_numbers_are_not_taken_for_numeric_ids(tmp_path, column):
    rows = [{**row, "id": str(number)} for number, row in enumerate(ROWS, 1)]
    result = score(
        tmp_path, records(lambda n, row, reply: {column: n, "question": row["question"], "pred": reply}), rows
    )
    assert (result["score"], result["missing"]) == (75, 0)


def test_a_row_that_lacks_its_id_is_named(tmp_path):
    with pytest.raises(earmark.InputError, match="line 3: no value for qid"):
        score(tmp_path, records(lambda n, row, reply: {"qid": None if n == 2 else row["id"], "response": reply}))


def test_two_columns_of_ids_need_a_choice(tmp_path):
    rows = records(lambda n, row, reply: {"shot": ROWS[n - 1]["id"], "item": {"name": row["id"]}, "response": reply})
    with pytest.raises(earmark.InputError, match=r"shot, item\.name could each be the id"):
        score(tmp_path, rows)
    assert score(tmp_path, rows, id_column="item.name")["score"] == 75


def test_the_named_id_column_is_the_only_one_tried(tmp_path):
    with pytest.raises(earmark.InputError, match="none of the ids"):
        score(tmp_path, records(lambda n, row, reply: {"id": row["id"], "run": "x", "pred": reply}), id_column="run")


@pytest.mark.parametrize("option", ["id_column", "reply_column"])
def test_a_named_column_must_exist(tmp_path, option):
    with pytest.raises(earmark.InputError, match=r"no 'out\.typo'"):
        score(
            tmp_path, records(lambda n, row, reply: {"id": row["id"], "pred": reply, "out": {}}), **{option: "out.typo"}
        )


def test_a_dotted_path_reaches_into_lists(tmp_path):
    rows = records(lambda n, row, reply: {"id": row["id"], "out": {"turns": [{"text": "Hm."}, {"text": reply}]}})
    assert score(tmp_path, rows, reply_column="out.turns.1.text")["score"] == 75


def test_replies_in_a_column_named_answer_are_not_also_the_gold(tmp_path):
    result = score(tmp_path, records(lambda n, row, reply: {"id": row["id"], "answer": reply}), reply_column="answer")
    assert (result["score"], "REVISION" in said(result)) == (75, False)


BY_ID = {row["id"]: reply for row, reply in zip(ROWS, REPLIES, strict=True)}
DOCUMENTS = {
    "id to reply": json.dumps(BY_ID),
    "wrapped": json.dumps({"model": "m", "predictions": BY_ID}),
    "id to record": json.dumps({uid: {"response": reply} for uid, reply in BY_ID.items()}),
    "wrapped records": json.dumps({"meta": {"seed": 1}, "rows": {k: {"pred": v} for k, v in BY_ID.items()}}),
    "one column": pandas.DataFrame({"response": BY_ID}).to_json(),
}


@pytest.mark.parametrize("form", DOCUMENTS)
def test_replies_by_id(tmp_path, form):
    assert score(tmp_path, write(tmp_path / "p.json", DOCUMENTS[form]))["score"] == 75


@pytest.mark.parametrize("name", ["hpsu", "mhb", "mmau", "mmar"])
@pytest.mark.parametrize("is_numbered", [False, True])
def test_every_benchmark_is_joined_alike(tmp_path, name, is_numbered):
    rows, benchmark = sample_rows(name), load_benchmark(name)
    answers = [benchmark.preview(row)[1] for row in rows]
    plain = [{**row, "audio": None, "prediction": answer} for row, answer in zip(rows, answers, strict=True)]
    foreign = [
        {"doc_id": n, "filtered_resps": answer, "target": answer, "input": row["prompt"]}
        if is_numbered
        else {"key": f"run1:{row['uid']}", "prompt": row["prompt"], "output": answer}
        for n, (row, answer) in enumerate(zip(rows, answers, strict=True))
    ]
    one, other = (earmark.score(name, write_jsonl(tmp_path / "p.jsonl", r), sample=True) for r in (plain, foreign))
    assert (other["score"], other["warnings"]) == (one["score"], one["warnings"])


OWN = {"id": "1", "task": "pets", "question": "Which?", "answer": "dog", "prediction": "B"}
RECORDS = {
    "mmsu": question(response="B"),
    "hpsu": hpsu_record(prediction="A"),
    "mmau": {**OWN, "choices": ["cat", "dog"], "dataset": "d", "difficulty": "easy", "audio_id": "1.wav", "split": "s"},
    "choices": {**OWN, "options": ["cat", "dog"]},
}


@pytest.mark.parametrize(("name", "record"), [*RECORDS.items(), ("choices", OWN)])
def test_a_file_shows_its_benchmark(tmp_path, name, record):
    assert read_predictions(write_jsonl(tmp_path / "p.jsonl", [record]), FileHints()).benchmark.name == name


def test_a_file_that_shows_none_asks_for_it(tmp_path):
    with pytest.raises(earmark.InputError, match="benchmark="):
        read_predictions(write_jsonl(tmp_path / "p.jsonl", [{"id": "1", "prediction": "A"}]), FileHints())


@pytest.mark.parametrize(
    ("given", "actual"), [("mmsu", "hpsu"), ("hpsu", "mmsu"), ("mhb", "mmsu"), ("mmsu", "mmau"), ("mmar", "mmau")]
)
@pytest.mark.parametrize("sample", [False, True])
def test_a_file_of_another_benchmark_is_named(tmp_path, given, actual, sample):
    with pytest.raises(earmark.InputError, match=f"earmark score {actual}"):
        earmark.score(given, write_jsonl(tmp_path / "p.jsonl", [RECORDS[actual]]), sample=sample)


class Birds(MultipleChoice):
    name = "birds"
    columns = (*MultipleChoice.columns, "species")


@pytest.mark.parametrize(("more", "name"), [({"species": "owl"}, "birds"), ({}, "choices")])
def test_a_plug_in_is_recognised_by_its_own_columns(tmp_path, monkeypatch, more, name):
    monkeypatch.setattr(BENCHMARKS, "plugins", {"birds": SimpleNamespace(load=lambda: Birds)})
    path = write_jsonl(tmp_path / "p.jsonl", [{**RECORDS["choices"], **more}])
    assert read_predictions(path, FileHints()).benchmark.name == name


def test_an_upload_is_read_like_any_file(tmp_path):
    record = {"task_name": "pets", "question": "Which?", "options": ["cat", "dog"], "target": "B", "response": "B"}
    upload = write(tmp_path / "p.jsonl.gz", gzip.compress(json.dumps(record).encode()))
    assert score_upload("mmsu", None, upload, uploads.OWN, {}).result["score"] == 100


def test_a_server_limits_how_far_an_upload_expands(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "_MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(earmark.InputError, match="would expand"):
        score_upload("mmsu", None, write(tmp_path / "p.gz", gzip.compress(b" " * 2000)), uploads.OWN, {})
