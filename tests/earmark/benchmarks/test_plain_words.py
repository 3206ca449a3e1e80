import ast
import json
import re
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest

import earmark
from earmark.benchmarks import hpsu, humdial
from earmark.benchmarks.hpsu import display as hpsu_display
from earmark.benchmarks.hpsu.rules import OUTCOMES
from earmark.benchmarks.humdial import names as humdial_names
from earmark.benchmarks.humdial.ratings import ALL_DIMENSIONS, DIMENSIONS
from earmark.benchmarks.humdial.timing_rules import Action
from earmark.benchmarks.registry import load_benchmark, with_samples
from earmark.core import explain, headline
from earmark.core.display import Matrix
from earmark.core.verdict import UNREAD_KINDS
from earmark.loaders.humdial import LANGUAGES
from earmark.loaders.humdial.duplex import BLIND
from earmark.loaders.humdial.scenarios import BEHAVIOURS, EVERY_SCENARIO
from earmark.loaders.source import Source
from earmark.reports.templating import charts_of
from earmark.scoring import extract
from tests.earmark.benchmarks.test_humdial_duplex import outputs, perfect, scored
from tests.support import data, replies
from tests.support.data import hpsu_record, question, write_jsonl

CODE = re.compile(r"C_[A-Z]+|[A-Za-z]_[A-Za-z]|\btask\d")


def words_in(node):
    """The texts that an expression can give. What it only compares or looks up is left out."""
    if isinstance(node, ast.Constant):
        return {node.value} if isinstance(node.value, str) and node.value else set()
    if isinstance(node, ast.IfExp):
        return words_in(node.body) | words_in(node.orelse)
    if isinstance(node, ast.Call):  # the default of a `get`
        return words_in(node.args[1]) if getattr(node.func, "attr", "") == "get" and node.args[1:] else set()
    parts = node.values if isinstance(node, (ast.BoolOp, ast.Dict)) else ()
    return set().union(*map(words_in, parts))


def rule_names(*paths):
    """Every text that these modules give as a rule, a wrapper or a verdict's reason."""
    found = set()
    for node in (node for path in paths for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))):
        if isinstance(node, ast.Call) and node.args[1:]:
            name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
            if name in ("Reading", "commit", "only") or (name == "_award" and node.args[2:]):
                found |= words_in(node.args[-1])
        elif isinstance(node, ast.Return) and node.value:
            for value in (node.value.body, node.value.orelse) if isinstance(node.value, ast.IfExp) else [node.value]:
                found |= words_in(value.elts[1]) if isinstance(value, ast.Tuple) and len(value.elts) == 2 else set()
        elif isinstance(node, ast.Assign):
            target, value = node.targets[0], node.value
            is_unpacked = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
            for name, given in zip(target.elts, value.elts, strict=False) if is_unpacked else [(target, value)]:
                if re.fullmatch(r"verdict\.reason|wrapper|causes|_NO_OPTION", ast.unparse(name)):
                    found |= words_in(given)
    return found


def test_every_rule_of_the_reader_has_plain_words_and_none_is_stale():
    folder = Path(extract.__file__).parent
    names = rule_names(
        *folder.glob("*.py"), folder.parent / "graders/open_answer.py", Path(explain.__file__).with_name("verdict.py")
    )
    names -= {"failed"}
    assert names == {*explain.RULES, *explain.WRAPPERS}


def test_every_reason_of_a_benchmarks_own_has_plain_words():
    hpsu_folder, humdial_folder = Path(hpsu.__file__).parent, Path(humdial.__file__).parent
    assert rule_names(hpsu_folder / "rules.py") - set(explain.RULES) == set(hpsu_display._RULES)
    assert rule_names(humdial_folder / "duplex_rules.py") == set(humdial_names.DUPLEX_REASONS)
    assert rule_names(humdial_folder / "emotion_rules.py") == set(humdial_names.EMOTION_REASONS)


@pytest.mark.parametrize(
    ("codes", "names"),
    [
        (UNREAD_KINDS, explain.UNREAD),
        ([outcome for outcomes in OUTCOMES.values() for outcome in outcomes], hpsu_display._FINDINGS),
        ([*BEHAVIOURS, "waits", "ignores it"], humdial_names.BEHAVIOUR_NAMES),
        (get_args(Action), humdial_names.ACTION_NAMES),
        ([*EVERY_SCENARIO, BLIND], humdial_names.SCENARIO_NAMES),
        (DIMENSIONS, humdial_names.TASK_NAMES),
        (ALL_DIMENSIONS, humdial_names.DIMENSION_NAMES),
        (LANGUAGES, humdial_names.LANGUAGE_NAMES),
    ],
)
def test_every_code_has_plain_words(codes, names):
    assert set(codes) == set(names) and len(set(names.values())) == len(names)


def readings(result):
    views = [result.benchmark.display.graded(result.examples[v.uid], result.replies[v.uid], v) for v in result.verdicts]
    return [
        SimpleNamespace(**vars(view), outcome=explain.outcome(v))
        for view, v in zip(views, result.verdicts, strict=True)
    ]


def mmsu_reading(folder, reply, settings=(), **fields):
    row = question(0, **fields.pop("row", {}))
    path = write_jsonl(folder / "p.jsonl", [{**row, "response": reply, **fields}, question(1, response="B")])
    return readings(earmark.score("mmsu", path, **dict(settings)))[0]


@pytest.mark.parametrize(
    ("reply", "fields", "outcome", "reason"),
    [
        ("B", {}, "right", "The reply is an option's letter."),
        (
            "<answer>A</answer>",
            {},
            "wrong",
            "Only the text in the answer tag was read. The reply is an option's letter.",
        ),
        ("", {}, "unread", "The reply is empty."),
        ("<think>Hm", {}, "unread", "The reply stops in the middle of its reasoning. No answer was found."),
        (None, {"error": "HTTP 503"}, "failed", "The run failed on this row (HTTP 503). It is left out of the score."),
        (
            None,
            {"unread_kind": "blocked", "unread_cause": "filter 7"},
            "unread",
            "The provider's filter blocked the request or the reply. The cause given was: filter 7.",
        ),
    ],
)
def test_a_row_says_how_it_was_read(tmp_path, reply, fields, outcome, reason):
    found = mmsu_reading(tmp_path, reply, **fields)
    assert (found.outcome, found.reason) == (outcome, reason)


def test_a_true_answer_that_is_no_option_is_noted(tmp_path):
    assert mmsu_reading(tmp_path, "A", row={"answer_gt": "yak"}).notes == [explain.NOT_AN_OPTION]
    assert mmsu_reading(tmp_path, "A").notes == []


def test_a_judges_pick_comes_with_its_reason(tmp_path):
    ruling = json.dumps({"choice": "B", "explanation": "It barks."})
    found = mmsu_reading(tmp_path, "the barking one", {"judge_model": lambda prompt: ruling})
    reason = "The judge read the reply and found this answer in it. The judge's reason: It barks."
    assert (found.read, found.gold, found.reason, found.outcome) == ("dog", "dog", reason, "right")


@pytest.mark.parametrize(
    ("verdict", "outcome", "read"),
    [("right", "right", "Complain"), ("similar", "wrong", "Accuse"), ("blank", "unread", None)],
)
def test_hpsus_judge_never_leaves_a_graded_row_read_as_nothing(tmp_path, verdict, outcome, read):
    path = write_jsonl(tmp_path / "p.jsonl", [hpsu_record(prediction="He grumbles")])
    ruling = json.dumps({"verdict": verdict, "explanation": "By its sense."})
    [found] = readings(earmark.score("hpsu", path, judge_model=lambda prompt: ruling))
    assert (found.outcome, found.read) == (outcome, read)
    assert found.reason.startswith("The judge found") and found.reason.endswith("reason: By its sense.")


def test_hpsu_notes_a_true_label_that_is_not_offered(tmp_path):
    record = data.hpsu_plain("Emotions", ["calm", "sad"], "sad,glad", "MC_eval", prediction="sad")
    [found] = readings(earmark.score("hpsu", write_jsonl(tmp_path / "p.jsonl", [record])))
    assert found.outcome == "partly right" and "not among the options" in found.notes[0]


def test_rows_that_were_never_reached_are_not_called_failed(tmp_path):
    folder = data.mmsu_folder(tmp_path / "data", replies.ROWS, seconds=0.01)
    earmark.run("mmsu", "random", tmp_path / "run", data_dir=folder, max_calls=3)
    last = readings(earmark.score("mmsu", tmp_path / "run", failed="wrong"))[-1]
    assert last.outcome == "not reached" and "count as wrong" in last.reason


def shown_texts(result):
    for table in headline.tables(result.benchmark, result):
        yield from (cell for row in [table.columns, *table.rows] for cell in row if isinstance(cell, str))
    for chart in charts_of(result):
        yield from getattr(chart, "summaries", ())
    for found in readings(result):
        yield from filter(None, [found.read, found.gold, found.reason, *found.notes])
    yield from result["warnings"]


@pytest.mark.parametrize("settings", [{}, {"judge_model": None}])
def test_no_duplex_code_reaches_a_page_and_the_stored_ones_stay(tmp_path, settings):
    result = scored(outputs(tmp_path, perfect), **settings)
    assert [text for text in shown_texts(result) if CODE.search(text)] == []
    assert readings(result)[0].gold == "responds to the new speech"
    assert result.verdicts[0].gold == "C_RESPOND" and "talk_to_others" in result["by_task"]


def test_no_emotion_code_reaches_a_page(tmp_path):
    def judge(fields):
        return dict.fromkeys(fields, 3)

    result = earmark.run("humdial", "random", tmp_path, config="emotion", sample=True, judge_model=judge)
    assert [text for text in shown_texts(result) if CODE.search(text.replace(result["judge"]["model"], ""))] == []
    assert (readings(result)[0].outcome, readings(result)[0].read.count("3 of 5")) == ("rated", 3)


def test_a_confusion_matrix_says_what_it_is(tmp_path):
    result = earmark.run("mhb", "random", tmp_path, config="GWOSC", sample=True)
    [matrix] = [chart for chart in charts_of(result) if isinstance(chart, Matrix)]
    assert (matrix.title, matrix.row_title) == ("Confusion matrix of GWOSC", "True class")
    assert matrix.column_labels == [*matrix.row_labels, "(no label)"]


@pytest.mark.parametrize("name", [name for name in with_samples() if name != "humdial"])
def test_a_preview_plays_the_clip_that_its_prompt_is_about(name):
    example = load_benchmark(name).load(Source(sample=True))[0]
    view = load_benchmark(name).display.preview(example)
    assert (view.prompt, view.gold, view.clips) == (example.prompt, example.reference, {"Input": example.audio})


def test_a_dialogues_preview_has_the_words_of_every_turn_that_it_plays():
    benchmark = load_benchmark("humdial", "emotion")
    for example in benchmark.load(Source(sample=True)):
        view, turns = benchmark.display.preview(example), example.row["turns"]
        assert view.clips == dict(zip(view.prompt.splitlines(), (turn["audio"] for turn in turns), strict=True))
        assert all(line.endswith(turn["input_text"]) for line, turn in zip(view.clips, turns, strict=True))


@pytest.mark.parametrize(("ruling", "words"), [("right", "gives"), ("wrong", "does not give")])
def test_an_open_answer_says_what_the_judge_found(tmp_path, ruling, words):
    data.write(tmp_path / "qa.csv", "id,question,reference\n1,Who barks?,a dog\n")
    file = data.write(tmp_path / "qa.yaml", "name: qa\ntask: answer\ndata: qa.csv\n")
    path = write_jsonl(tmp_path / "p.jsonl", [{"id": 1, "reply": "A hound."}])
    assert readings(earmark.score(file, path))[0].outcome == "unscored"
    [found] = readings(earmark.score(file, path, judge_model=lambda prompt: json.dumps({"verdict": ruling})))
    assert found.outcome == ruling and f"{words} the true answer" in found.reason
