import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import earmark
from earmark.benchmarks.registry import load_benchmark
from tests.support import commands
from tests.support.data import mmsu_folder, question, read_jsonl, without_origin, write_jsonl
from tests.support.grading import marked, on_leaderboards, scored_rows


def scored(folder, rows, **settings):
    return earmark.score("mmsu", write_jsonl(folder / "p.jsonl", rows), **settings)


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [("B", "right"), ("Based on it, A", "right"), ("It is B.", "right"), ("It is B", "dropped"), ("b", "dropped"),
     ("", "wrong"), ("None", "wrong"), (None, "dropped"), ("2", "dropped"), ("(B\n)", "right"), ("A", "wrong")],
)  # fmt: skip
def test_official_rule(reply, outcome):
    assert scored_rows("mmsu", [question(prediction=reply)]).verdicts[0].detail["official"] == outcome


def test_both_scores_and_the_rows_where_they_part(tmp_path, cli):
    replies = ["B", "It is B", "Based on it, A", "no idea"]
    path = write_jsonl(tmp_path / "p.jsonl", [question(n, response=reply) for n, reply in enumerate(replies)])
    result = cli("score", "mmsu", path, "--json", "--rows", tmp_path / "rows.jsonl").json
    assert (result["score"], result["n"], result["unread"], result["chance"]) == (50, 4, 1, 25)
    assert result["ci95"] == pytest.approx([100 * bound for bound in binomtest(2, 4).proportion_ci(method="wilson")])
    assert (result["official"]["accuracy"], result["official"]["n"], result["differs_from_official"]) == (1, 2, 3)
    assert [row["differs"] for row in read_jsonl(tmp_path / "rows.jsonl")] == [False, True, True, True]
    assert result["partial"]


@pytest.mark.parametrize(("dropped", "is_warned"), [(1, False), (2, True), (9, True), (10, False)])
def test_an_official_score_that_leaves_out_many_replies_is_warned_of(tmp_path, dropped, is_warned):
    result = scored(tmp_path, [question(n, response="no idea" if n < dropped else "B") for n in range(10)])
    assert any(f"drops {dropped} of 10 replies" in warning for warning in result["warnings"]) == is_warned


def test_quirks_of_the_options(tmp_path):
    rows = [
        question(0, choice_a=None, choice_c=None, response="B"),
        question(1, choice_b="None", answer_gt="None", response="None"),
        question(2, choice_d="dog", response="D"),
        question(3, choice_a=1.5, choice_b=2.0, choice_c=3, choice_d=4, answer_gt=2.0, response="B"),
        question(4, choice_b="Middle-aged adult", answer_gt="middle aged adult", response="B"),
        question(5, answer_gt="goat", response="B"),
    ]
    result = scored(tmp_path, rows)
    assert (round(result["score"] * 6), result["unanswerable"]) == (500, 1)


def test_letters_are_read_against_the_options_that_were_shown(tmp_path):
    data = mmsu_folder(tmp_path / "data", 2)
    rows = [question(0, choice_a="dog", choice_b="cat", response="A"), question(1, response="B")]
    result = scored(tmp_path, rows, data_dir=data)
    assert (result["score"], result["ids"]["options_differ"]) == (100, ["q0000"])
    assert "altered" in marked(result)


def test_missing_duplicate_and_unknown_ids(tmp_path):
    rows = [{"id": name, "response": "B"} for name in ("q0000", "q0000", "stray")]
    result = scored(tmp_path, rows, data_dir=mmsu_folder(tmp_path / "data", 4))
    assert (result["score"], result["n"], result["missing"], result["official"]["n"]) == (25, 4, 3, 1)
    assert (result["ids"]["duplicate"], result["ids"]["unknown"]) == (["q0000"], ["stray"])
    assert "partial" in marked(result)


def test_two_replies_to_one_row_are_refused(tmp_path):
    with pytest.raises(earmark.InputError, match=r"line 2: duplicate id 'q0000'.*line 1"):
        scored(tmp_path, [question(response="A"), question(response="B")])


@given(st.data())
def test_row_and_option_order_change_nothing(data):
    replies = data.draw(st.lists(st.sampled_from(["dog", "It is a cat.", "hm"]), min_size=1, max_size=9))
    rows = [question(number, response=reply) for number, reply in enumerate(replies)]
    columns = [f"choice_{letter}" for letter in "abcd"]
    shuffled = [
        {**row, **dict(zip(data.draw(st.permutations(columns)), map(row.get, columns), strict=True))} for row in rows
    ]
    with tempfile.TemporaryDirectory() as folder:
        results = [scored(Path(folder), each) for each in (data.draw(st.permutations(shuffled)), rows)]
        assert without_origin(results[0]) == without_origin(results[1])


def test_scoring_imports_nothing_heavy(tmp_path):
    path = write_jsonl(tmp_path / "p.jsonl", [question(response="B")])
    code = f"import sys, earmark.cli; earmark.cli.main(['score', 'mmsu', {str(path)!r}]); print(list(sys.modules))"
    assert not re.search(r"'(datasets|evaluate|torch|librosa|numpy|openai)'", commands.python(code).out)


def test_reproduces_the_official_output(conformance, cli):
    path = conformance / "mmsu" / "predictions.jsonl"
    result = cli("score", "mmsu", path, "--json").json
    official = result["official"]
    lines = {f"Overall Accuracy: {official['accuracy']:.4f}", f"Total count: {official['n']}"}
    for category, figures in official["by_category"].items():
        lines.add(f"Category: {category}, Average Accuracy: {figures['accuracy']:.4f}")
        for name, inner in official["by_sub_category"][category].items():
            lines.add(f"Category: {category}, Sub-category: {name}, Accuracy: {inner['accuracy']:.4f}")
    assert lines == set((conformance / "mmsu" / "official_output.txt").read_text().splitlines())

    def spelled(text):
        return str(text).lower().replace("-", " ")

    rows = read_jsonl(path)
    right = [
        r for r in rows if r["intended"] and spelled(r[f"choice_{r['intended'].lower()}"]) == spelled(r["answer_gt"])
    ]
    assert (result["score"], result["n"], result["partial"]) == (pytest.approx(len(right) / 50), 5000, False)
    assert [cell["n"] for cell in result["by_cell"].values()] == [1010, 935, 635, 335, 977, 1108]
    assert len(result["by_task"]) == 47


def test_the_leaderboard_places_a_run_by_the_authors_rule(tmp_path):
    rows = [question(n, response=reply) for n, reply in enumerate(["B", "A", "it is a dog", "the dog"])]
    result = earmark.score("mmsu", write_jsonl(tmp_path / "p.jsonl", rows))
    assert (result["score"], [*on_leaderboards(result)]) == (75, [{"Phonology": 50, "All": 50}])


def test_the_human_row_is_marked_second_hand():
    [layout] = load_benchmark("mmsu").display.layouts()
    figures = [column.published.get("Human (second-hand)") for column in layout.columns]
    assert figures == [87.1, 94.32, 92.88, 91.24, 82.16, 87.6, None, 86.77, 89.72]
