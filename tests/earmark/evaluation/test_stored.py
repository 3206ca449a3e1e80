import json
import random
import shutil

import numpy
import pytest

import earmark
from earmark.evaluation.stored import order_in
from earmark.loaders.prompts import right_options
from earmark.loaders.source import SAMPLES
from earmark.loaders.tables import cell_text
from tests.support.data import mmsu_folder, question, read_jsonl, tone, write, write_jsonl
from tests.support.replies import ANIMALS, GOLD, ROWS, prompt, records, score

SHOWN = ["dog", "owl", "cow", "cat"]
LETTERED = dict(zip("ABCD", SHOWN, strict=True))
OPTIONS = {
    "a list": {"choices": SHOWN},
    "JSON": {"Options": json.dumps(SHOWN)},
    "NumPy's print": {"options": str(numpy.array(SHOWN))},
    "by letter": {"options": dict(reversed(LETTERED.items()))},
    "by number": {"options": dict(enumerate(SHOWN, 1))},
    "with letters": {"choices": [f"({letter}) {text}" for letter, text in LETTERED.items()]},
    "labels and texts": {"choices": {"label": list("ABCD"), "text": SHOWN}},
    "objects": {"choices": [{"label": letter, "text": text} for letter, text in LETTERED.items()]},
    "lines": {"options": "A. dog\nB. owl\nC. cow\nD. cat"},
    "bars": {"options": " | ".join(SHOWN)},
    "letter columns": LETTERED,
    "option columns": {f"option_{letter}": text for letter, text in LETTERED.items()},
    "numbered columns": {f"choice{number}": text for number, text in enumerate(SHOWN, 1)},
    "MMSU's columns": {f"choice_{letter.lower()}": text for letter, text in LETTERED.items()},
    "beside the originals": {"choices": ANIMALS, "shuffled_choices": SHOWN},
}
PROMPTS = {
    "lines": ("{}. {}", "\n"),
    "brackets": ("({}) {}", " "),
    "one line": ("{}) {}", " "),
    "bold": ("**{}:** {}", "\n"),
    "dashes": ("{} - {}", "\n"),
    "no letters": ("{1}", ", "),
}


def as_shown(reply):
    return "ABCD"[SHOWN.index(ANIMALS["ABCD".index(reply)])]


@pytest.mark.parametrize("form", OPTIONS)
def test_stored_options_come_before_the_datas(tmp_path, form):
    result = score(tmp_path, records(lambda n, row, reply: {"id": row["id"], **OPTIONS[form], "pred": as_shown(reply)}))
    assert (result["score"], len(result["ids"]["options_differ"])) == (75, 8)


@pytest.mark.parametrize("form", [form for form in OPTIONS if form not in ("bars", "lines")])
def test_options_in_any_form_need_no_data(tmp_path, form):
    gold = records(lambda n, row, reply: {"answer_gt": row["answer_gt"], **OPTIONS[form], "pred": as_shown(reply)})
    assert earmark.score("mmsu", write_jsonl(tmp_path / "p.jsonl", gold))["score"] == 75


@pytest.mark.parametrize("form", PROMPTS)
@pytest.mark.parametrize("has_columns", [False, True])
def test_options_are_read_from_a_stored_prompt(tmp_path, form, has_columns):
    def make(n, row, reply):
        own = row if has_columns else {"id": row["id"]}
        return {**own, "prompt": prompt(row, SHOWN, *PROMPTS[form]), "pred": as_shown(reply)}

    assert score(tmp_path, records(make))["score"] == 75


def test_options_that_differ_only_in_case_keep_their_order(tmp_path):
    row = question(
        choice_a="I NEVER did", choice_b="I never DID", choice_c=None, choice_d=None, answer_gt="I never DID"
    )
    shown = {"id": row["id"], "prompt": prompt(row, ["I never DID", "I NEVER did", None, None]), "pred": "A"}
    assert score(tmp_path, [shown], [row])["score"] == 100


@pytest.mark.parametrize("form", ["lines", "brackets"])
def test_every_real_option_is_found_in_a_shuffled_prompt(conformance, form):
    rows = read_jsonl(conformance / "mmsu" / "predictions.jsonl")[::3]
    listed = [[cell_text(row[f"choice_{letter}"]) for letter in "abcd"] for row in rows]
    listed += [row["choices"][:4] for row in json.loads((conformance / "mmau" / "mmau-test-mini.json").read_text())]
    shuffler, wrong = random.Random(0), []
    for known in (list(filter(None, options)) for options in listed):
        shown = shuffler.sample(known, len(known))
        found = order_in(prompt({"question": "Which?"}, shown, *PROMPTS[form]), known)
        if found != shown:
            wrong.append((shown, found))
    assert wrong == []


GOLDS = {
    "a letter": lambda n: GOLD[n],
    "a bracketed letter": lambda n: f"({GOLD[n].lower()})",
    "a letter and its text": lambda n: f"{GOLD[n]}. {ROWS[n]['answer_gt']}",
    "an index from 0": lambda n: "ABCD".index(GOLD[n]),
    "a spreadsheet's index": lambda n: f"{'ABCD'.index(GOLD[n]):.2E}",
    "an index from 1": lambda n: str("ABCD".index(GOLD[n]) + 1),
}


@pytest.mark.parametrize("form", GOLDS)
@pytest.mark.parametrize("has_data", [False, True])
def test_gold_in_any_form(tmp_path, form, has_data):
    rows = records(lambda n, row, reply: {**row, "answer_gt": GOLDS[form](n), "response": reply})
    result = score(tmp_path, rows) if has_data else earmark.score("mmsu", write_jsonl(tmp_path / "p.jsonl", rows))
    assert result["score"] == 75


def test_a_number_that_is_an_option_is_no_index(tmp_path):
    row = question(choice_a="3", choice_b="2", choice_c="4", choice_d="1", answer_gt=1, response="1")
    result = earmark.score("mmsu", write_jsonl(tmp_path / "p.jsonl", [row]))
    assert result["score"] == 100


@pytest.mark.parametrize(
    ("error", "failed"),
    [
        *((error, 1) for error in ("timeout", True, {"message": "slow"})),
        *((error, 0) for error in (0, "0", "False", " ", "N/A", None, float("nan"), {"message": None})),
    ],
)
def test_an_error_means_the_same_in_a_file_and_in_compute(tmp_path, registered, error, failed):
    import evaluate

    replies = [{"prediction": "", "error": error}, {"prediction": "A"}]
    computed = evaluate.load("mmsu").compute(predictions=replies, references=ROWS[:2])
    filed = score(tmp_path, [{"id": row["id"], **reply} for row, reply in zip(ROWS, replies, strict=False)], ROWS[:2])
    assert (computed["failed"], filed["failed"]) == (failed, failed)


def test_compute_refuses_a_prompt_that_no_longer_fits(registered):
    import datasets
    import evaluate

    data = datasets.load_dataset("mmsu", sample=True, split="test").remove_columns("audio")
    result = evaluate.load("mmsu").compute(predictions=["A"] * len(data), references=data)
    assert [mark["code"] for mark in result["marks"]] == ["sample"]
    data = data.map(lambda row: {"choice_a": row["choice_b"], "choice_b": row["choice_a"]})
    with pytest.raises(earmark.InputError, match="`prompt`"):
        evaluate.load("mmsu").compute(predictions=["A"] * len(data), references=data)


def test_a_repeated_row_counts_once_under_any_name_for_its_id(tmp_path):
    rows = records(lambda n, row, reply: {**row, "sample_id": row["id"], "speaker_id": n % 2, "response": reply})
    rows = [{key: value for key, value in row.items() if key != "id"} for row in [*rows, rows[0]]]
    assert earmark.score("mmsu", write_jsonl(tmp_path / "p.jsonl", rows))["n"] == 8


@pytest.mark.parametrize("marks", ["ABCD", range(4)])
def test_the_real_questions_score_alike_with_gold_as_letters_or_indices(conformance, tmp_path, marks):
    rows = read_jsonl(conformance / "mmsu" / "predictions.jsonl")[::4]

    def gold(row):
        places = right_options([cell_text(row[f"choice_{c}"]) for c in "abcd"], cell_text(row["answer_gt"]))
        return marks[places[0]] if places else row["answer_gt"]

    changed = write_jsonl(tmp_path / "changed.jsonl", [{**row, "answer_gt": gold(row)} for row in rows])
    plain = earmark.score("mmsu", write_jsonl(tmp_path / "plain.jsonl", rows))
    assert earmark.score("mmsu", changed)["by_task"] == plain["by_task"]


@pytest.mark.parametrize("tail", [" choose one", "<|im_end|>", "\x1b[0m", ". Reply with a letter."])
def test_what_follows_the_last_option_is_no_part_of_it(tail):
    assert order_in(f"Which?\nA. dog\nB. cat{tail}", ["cat", "dog"]) == ["dog", "cat"]


WHOLE_OBJECTS = {
    "a text completion": lambda text: {"id": "c", "choices": [{"text": text, "index": 0, "finish_reason": "stop"}]},
    "Gemini": lambda text: {"candidates": [{"content": {"parts": [{"text": "D", "thought": True}, {"text": text}]}}]},
    "blocks": lambda text: [{"type": "thinking", "thinking": "D"}, {"type": "text", "text": text}],
    "a pipeline": lambda text: [
        {"generated_text": [{"role": "user", "content": "D"}, {"role": "assistant", "content": text}]}
    ],
    "text and usage": lambda text: {"text": text, "voice": "owl"},
    "the model's own JSON": lambda text: {"text": "D", "answer": text},
}


@pytest.mark.parametrize("form", WHOLE_OBJECTS)
def test_a_reply_is_taken_from_the_object_that_held_it(tmp_path, form):
    held = records(lambda n, row, reply: {"id": row["id"], "response": WHOLE_OBJECTS[form](reply)})
    assert score(tmp_path, held)["score"] == 75


@pytest.mark.parametrize("has_data", [False, True])
@pytest.mark.parametrize("column", ["options", "question"])
def test_what_was_shown_comes_before_a_copy_of_the_row(tmp_path, column, has_data):
    def make(n, row, reply):
        return {**row, column: SHOWN if column == "options" else prompt(row, SHOWN), "response": as_shown(reply)}

    path = write_jsonl(tmp_path / "p.jsonl", records(make))
    result = score(tmp_path, path) if has_data else earmark.score("mmsu", path)
    assert (result["score"], result["setup"]["is_rankable"], len(result["ids"]["options_differ"])) == (75, False, 8)


@pytest.fixture
def rescored(tmp_path):
    """The codes of a run's marks, when it is scored against the data as that is then."""
    earmark.run("mmsu", "random", data_dir=mmsu_folder(tmp_path / "data"), out=tmp_path / "run")
    return lambda: [mark["code"] for mark in earmark.score("mmsu", tmp_path / "run", data_dir=tmp_path / "data").marks]


def test_a_run_notices_changed_audio_but_not_absent_audio(tmp_path, rescored):
    write(tmp_path / "data" / "audio" / "q0002.wav", tone(hertz=999))
    assert "altered" in rescored()
    shutil.rmtree(tmp_path / "data" / "audio")
    assert "altered" not in rescored()


def test_a_run_notices_a_changed_question(tmp_path, rescored):
    mmsu_folder(tmp_path / "data", [question(n) if n else question(question="Question 0") for n in range(6)])
    with pytest.raises(earmark.InputError, match="q0000"):
        rescored()


@pytest.mark.parametrize(("name", "perturb"), [("mmsu", ["shuffle"]), ("hpsu", ["shuffle"]), ("mhb", None)])
def test_a_runs_replies_score_the_same_as_a_folder_and_as_a_file(tmp_path, name, perturb):
    result = earmark.run(name, "random", data_dir=SAMPLES / name, out=tmp_path / "run", perturb=perturb)
    again = earmark.score(name, tmp_path / "run", data_dir=SAMPLES / name)
    assert (again["score"], again["warnings"]) == (result["score"], result["warnings"])
    file = shutil.copy(tmp_path / "run" / "predictions.jsonl", tmp_path / "copy.jsonl")
    for data in ({}, {"data_dir": SAMPLES / name}):
        assert earmark.score(name, file, **data)["score"] == result["score"]
