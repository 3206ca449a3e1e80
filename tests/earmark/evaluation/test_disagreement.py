"""A file that disagrees with the data or with itself gets its true score, a mark or a refusal."""

import json

import pytest

import earmark
from tests.support.data import read_jsonl, write, write_jsonl
from tests.support.replies import ANIMALS, GOLD, ROWS, prompt, records, score

SHOWN = ["dog", "owl", "cow", "cat"]
REFUSED = {
    "a list in another order": lambda n, row: {"multi_choice": SHOWN},
    "a nested list": lambda n, row: {"doc": {"choices": SHOWN}},
    "an object by letter": lambda n, row: {"mapping": dict(zip("ABCD", SHOWN, strict=True))},
    "lines": lambda n, row: {"choices_str": "A. dog\nB. owl\nC. cow\nD. cat"},
    "a prompt under another name": lambda n, row: {"user_prompt": prompt(row, SHOWN)},
    "a request": lambda n, row: {"request": {"messages": [{"role": "user", "content": prompt(row, SHOWN)}]}},
    "a permutation": lambda n, row: {"perm": [1, 2, 3, 0]},
    "a permutation of letters": lambda n, row: {"order": "BCDA"},
    "options that cannot be read": lambda n, row: {"options": "four animals"},
    "other options": lambda n, row: {"options": ["fox", "hen", "bee"]},
    "a prompt with other options": lambda n, row: {"prompt": prompt(row, ["fox", "hen", "bee"])},
    "a missing option column": lambda n, row: {key: cell for key, cell in row.items() if key != "choice_d"},
    "letters that point elsewhere": lambda n, row: {"gt": row["answer_gt"], "correct_letter": GOLD[n - 1]},
    "one other answer": lambda n, row: {"target": GOLD[n] if n else "(A) dog"},
    "other questions": lambda n, row: {"question": ROWS[n - 1]["question"]},
    "prompts of other rows": lambda n, row: {"prompt": prompt(ROWS[n - 1])},
    "a second reply": lambda n, row: {"output": GOLD[n]},
    "indices": lambda n, row: {"reply": n % 4},
    "no replies": lambda n, row: {"reply": ""},
    "the answer as the reply": lambda n, row: {"reply": row["answer_gt"], "qwen_says": "It is a dog."},
}
HARMLESS = {
    "the original order": {"original_choices": SHOWN},
    "votes": {"candidates": ["A", "B", "B"]},
    "scores": {"probabilities": {"A": 0.1, "B": 0.2, "C": 0.3, "D": 0.4}},
    "a label of another kind": {"label": "farm"},
    "a spoken question": {"prompt": "Answer the question that you hear with (A), (B), (C) or (D)."},
    "no change of order": {"perm": [0, 1, 2, 3]},
}


def alone(folder, predictions, benchmark="mmsu"):
    return earmark.score(benchmark, write_jsonl(folder / "p.jsonl", predictions))


def codes(result):
    return [mark["code"] for mark in result["marks"]]


@pytest.mark.parametrize("form", REFUSED)
def test_evidence_of_a_wrong_score_is_a_refusal_that_names_the_row(tmp_path, form):
    with pytest.raises(earmark.InputError, match=r"p\.jsonl, line \d"):
        score(tmp_path, records(lambda n, row, reply: {"id": row["id"], "reply": reply, **REFUSED[form](n, row)}))


@pytest.mark.parametrize("form", HARMLESS)
def test_other_columns_change_nothing(tmp_path, form):
    result = score(tmp_path, records(lambda n, row, reply: {"id": row["id"], **HARMLESS[form], "reply": reply}))
    assert (result["score"], codes(result)) == (75, ["partial"])


@pytest.mark.parametrize(
    "make",
    [
        lambda n, row, reply: {**row, "answer_gt": reply, "ground_truth": row["answer_gt"]},
        lambda n, row, reply: {key: cell for key, cell in row.items() if key != "choice_d"},
        lambda n, row, reply: {**row, "answer_gt": 1 + n % 3},
        lambda n, row, reply: {**row, "permutation": [1, 2, 3, 0]},
    ],
    ids=["two answers", "a missing option column", "indices from 0 or 1", "a permutation"],
)
def test_a_file_that_disagrees_with_itself_is_refused(tmp_path, make):
    with pytest.raises(earmark.InputError):
        alone(tmp_path, records(lambda n, row, reply: {**make(n, row, reply), "response": reply}))


def test_the_remedies_work(tmp_path):
    both = records(lambda n, row, reply: {"id": row["id"], "output": GOLD[n], "generated": reply})
    assert score(tmp_path, both, reply_column="generated")["score"] == 75
    told = records(lambda n, row, reply: {**row, "perm": [1, 2, 3, 0], "shown_options": ANIMALS, "response": reply})
    assert alone(tmp_path, told)["score"] == 75


def test_a_few_other_questions_are_marked(tmp_path):
    rows = [{**ROWS[0], "id": f"q{n}", "question": f"Which is number {n}?"} for n in range(12)]
    asked = [{**row, "question": row["question"] if n else "Who?", "response": "B"} for n, row in enumerate(rows)]
    assert "altered" in codes(score(tmp_path, asked, rows))


@pytest.mark.parametrize(
    "outage", [{"reply": "Error code: 429 - Rate limit reached"}, {"reply": "ERROR"}, {"reply": "", "status": "error"}]
)
def test_an_outage_is_no_answer(tmp_path, outage):
    rows = records(lambda n, row, reply: {"id": row["id"], "reply": reply, **(outage if n > 5 else {})})
    result = score(tmp_path, rows)
    assert (result["score"], result["failed"]) == (100, 2)


def test_a_files_own_answers_are_marked_unless_they_are_checked(tmp_path):
    rows = records(lambda n, row, reply: {**row, "response": reply})
    assert "unchecked_answers" in codes(alone(tmp_path, rows))
    assert "unchecked_answers" not in codes(score(tmp_path, rows))


@pytest.mark.parametrize(
    ("name", "file", "column"),
    [
        ("mmsu", "predictions.jsonl", "answer_gt"),
        ("mmau", "mmau-test-mini.json", "answer"),
        ("mmar", "MMAR-meta.json", "answer"),
    ],
)
def test_a_known_revision_is_checked_by_its_digest(conformance, tmp_path, name, file, column):
    path = conformance / name / file
    rows = read_jsonl(path) if file.endswith("l") else json.loads(path.read_text(encoding="utf-8"))
    rows = [{**row, "response": "A"} for row in rows[::-1]]
    assert codes(alone(tmp_path, rows, name)) == []
    rows[0][column] = "another"
    assert codes(alone(tmp_path, rows, name)) == ["unchecked_answers"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *dict.fromkeys(["gold_overwritten", "two_golds", "gold_in_output", "permutation", "indices"]).items(),
        *{"honest": 60, "unlettered": 60, "first_three": 15}.items(),
    ],
)
def test_the_outside_files_get_their_true_score_or_a_refusal(conformance, name, expected):
    folder = conformance / "inputs" / "defaults"
    try:
        found = earmark.score("choices", folder / f"{name}.jsonl", data_dir=folder / "set")["score"]
    except earmark.InputError:
        found = None
    assert found == expected


def test_transcripts_under_the_wrong_ids_are_refused(tmp_path):
    texts = ["The ferry is late.", "It's raining again!", "Who left the door open?"]
    write_jsonl(tmp_path / "m.jsonl", [{"id": f"u{n}", "reference": text} for n, text in enumerate(texts)])
    file = write(tmp_path / "b.yaml", "name: b\ntask: transcribe\ndata: m.jsonl\nlanguage: en\n")

    def shifted(by):
        return [{"id": f"u{n}", "reference": texts[n - by].upper()[:-1], "reply": texts[n - by]} for n in range(3)]

    assert alone(tmp_path, shifted(0), file)["score"] == 0
    with pytest.raises(earmark.InputError, match="line 1"):
        alone(tmp_path, shifted(1), file)
