import csv
import json
import re

import pytest

import earmark
from earmark.evaluation.comparison import compare_evaluations, comparison_table, mirrored
from earmark.evaluation.sources import evaluate_paths
from earmark.reports.contents import sections
from earmark.reports.excerpts import texts_of
from earmark.reports.layout import piece
from earmark.reports.page import write_report
from earmark.reports.pairs import pair_tests
from earmark.reports.scoreboard import scoreboard
from earmark.reports.tables import markdown_table
from earmark.reports.trends import trends_of
from earmark.core.display import Table, published_rows
from tests.support.data import copy_sample, mmsu_folder, question, write_jsonl

HOSTILE = "=1+1 </script><img src=x onerror=alert(1)> | **b** \\input{x} 100% _"


@pytest.fixture
def full_run(tmp_path):
    tasks = [task for task in published_rows("mmsu_tasks") for _ in range(int(task["rows"]))]
    rows = [question(n, **task, response="B" if n % 100 < 58 else "A", model=HOSTILE) for n, task in enumerate(tasks)]
    return write_jsonl(tmp_path / "full.jsonl", rows)


def test_a_full_run_is_ranked_and_a_partial_one_is_not(full_run, tmp_path, cli):
    few = write_jsonl(tmp_path / "few.jsonl", [question(response="B")])
    assert cli("report", full_run, few, "--out", tmp_path / "t.csv").status == 0
    rows = list(csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    ranked = [row[:3] for row in rows if row and row[0].isdigit()]
    assert (len(ranked), ranked[2][1], ranked[3]) == (20, "Kimi-Audio", ["4", f"'{HOSTILE} (this report)", "58.0"])
    assert ["few (partial)", "100.0"] in [row[:2] for row in rows]


@pytest.mark.parametrize(
    ("name", "escaped"),
    [
        ("t.md", r"=1+1 &lt;/script&gt;&lt;img src=x onerror=alert(1)&gt; \| \*\*b\*\* \\input{x} 100% \_"),
        ("t.tex", r"\textbar{} {*}{*}b{*}{*} \textbackslash{}input\{x\} 100\% \_"),
        ("t.html", "&lt;/script&gt;&lt;img src=x"),
    ],
)
def test_text_stays_text(tmp_path, cli, name, escaped):
    cli(
        "report",
        write_jsonl(tmp_path / "p.jsonl", [question(response=HOSTILE, model=HOSTILE)]),
        "--out",
        tmp_path / name,
    )
    written = (tmp_path / name).read_text()
    assert escaped in written and HOSTILE not in written


def test_audio_keeps_to_its_budget_and_its_licence(tmp_path, cli):
    cli("run", "mhb", "--data", copy_sample("mhb", tmp_path), "--model", "random", "--out", tmp_path / "run")

    def page(*more):
        cli("report", tmp_path / "run", "--out", tmp_path / "r.html", *more)
        return (tmp_path / "r.html").read_text()

    assert "35 of 49 rows have audio" in page() and "Yaseen may not be redistributed" in page()
    assert "49 of 49 rows have audio" in page("--restricted-audio")
    assert 50_000 < len(page("--audio-budget", 0.1)) - len(page("--audio-budget", 0)) < 101_000


def test_a_report_asks_for_nothing_from_the_network(samples, tmp_path):
    write_report(samples, tmp_path / "r.html", audio_megabytes=0)
    page = (tmp_path / "r.html").read_text().partition('<script id="data"')[0]
    assert "default-src 'none'" in page and not re.search(r"""(src=|url\()["']?http|@import""", page)
    assert all(part in page for part in ("Options picked", "chart matrix", "chart timeline", '<a href="https://'))
    assert "(this report)" not in page


def test_a_figure_is_bold_only_if_it_beat_another(full, changed):
    def ranks(*runs):
        return [line.entries[0].figure.rank for line in scoreboard(sections(runs)).lines]

    assert ranks(*full.values()) == ["best", "level", ""]
    assert ranks(full["Weak"], changed(full["Best"], "Best", {"is_rankable": False})) == ["", "apart"]


def ranked_runs(tmp_path, count):
    rows = [[question(n, response="B" if n < skill else "A") for n in range(12)] for skill in range(count)]
    return evaluate_paths([write_jsonl(tmp_path / f"m{skill}.jsonl", each) for skill, each in enumerate(rows)])


def test_the_pairs_that_are_tested_grow_with_the_runs(tmp_path):
    runs = ranked_runs(tmp_path, 10)
    pairs = {(pair.a.name, pair.b.name) for pair in pair_tests(runs)}
    assert len(pairs) == 30 and len(pair_tests(runs[:7])) == 21
    assert pairs >= {(f"m{n}", "m9") for n in range(9)} | {(f"m{n}", f"m{n + 1}") for n in range(9)}
    write_report(runs[:3], tmp_path / "r.md", pairs=1)
    assert "Left out to save time. Add --pairs 3." in (tmp_path / "r.md").read_text()


def test_a_mirrored_comparison_is_the_one_made_the_other_way_round(samples):
    for a, b in zip(samples[: len(samples) // 2], samples[len(samples) // 2 :], strict=True):
        turned, made = mirrored(compare_evaluations(a, b)), compare_evaluations(b, a)
        assert (turned["verdict"], turned["left_out"]) == (made["verdict"], made["left_out"])
        assert markdown_table(comparison_table(turned)) == markdown_table(comparison_table(made))
        assert turned["flipped"] == made["flipped"]


def test_tables_say_why_a_comparison_is_absent_or_on_fewer_rows(tmp_path):
    files = {
        "all": [question(n, response="B") for n in range(6)],
        "some": [*(question(n, response="A") for n in range(3)), question(3, response=None, error="down")],
        "other": [question(n, response="A", choice_a="eel") for n in range(6)],
    }
    paths = [write_jsonl(tmp_path / f"{name}.jsonl", rows) for name, rows in files.items()]
    text = earmark.report(paths, tmp_path / "r.md").read_text()
    assert "3 rows are left out (1 without a result in B, 2 not in B)" in text
    assert "all and other saw different data or a different option order in 6 rows" in text


@pytest.mark.parametrize(
    "middle",
    ["</think><answer>B</answer>", "After all that, the answer is B.", r"\boxed{B}"],
)
def test_a_shortened_reply_keeps_the_part_that_was_read(tmp_path, middle):
    filler = "Let me listen to the recording once more. " * 300
    reply = "<think>" * ("think" in middle) + f"{filler}{middle} {filler}"
    [run] = evaluate_paths([write_jsonl(tmp_path / "p.jsonl", [question(response=reply)])])
    shown = texts_of(run, run.verdicts[0])[2]
    assert run.result["score"] == 100 and middle in shown and len(shown) < 6200 and "characters left out]" in shown


def test_a_reply_that_a_judge_read_is_kept_whole(tmp_path):
    reply = "Hmm. " * 1000 + "The one that barks. " + "Hmm. " * 1000
    [run] = evaluate_paths([write_jsonl(tmp_path / "p.jsonl", [question(response=reply)])], judge_model=lambda: "B")
    assert texts_of(run, run.verdicts[0])[2] == reply


@pytest.mark.parametrize(
    ("stored", "heading", "prompt"),
    [
        ({}, "Question (the file does not store the prompt)", "Question 0?\n\nA. cat\nB. dog\nC. owl\nD. cow"),
        ({"prompt": "Pick one."}, "Prompt, as the file stores it", "Pick one."),
        ({"input": "Pick one."}, "Prompt, as the file stores it", "Pick one."),
        ({"prompt": "Before.", "real_prompt": "Sent."}, "Prompt, as the file stores it", "Sent."),
    ],
)
@pytest.mark.parametrize("has_data", [False, True])
def test_an_imported_row_shows_no_prompt_that_the_model_never_got(tmp_path, stored, heading, prompt, has_data):
    data = {"data_dir": mmsu_folder(tmp_path / "data", 1)} if has_data else {}
    [run] = evaluate_paths([write_jsonl(tmp_path / "p.jsonl", [question(response="B", **stored)])], **data)
    assert texts_of(run, run.verdicts[0]) == (heading, prompt, "B")


def test_each_imported_row_shows_its_own_stored_prompt(tmp_path):
    rows = [question(n, response="B", input=f"Prompt {n}") for n in range(3)]
    (tmp_path / "p.json").write_text(json.dumps(rows))
    for path in (tmp_path / "p.json", write_jsonl(tmp_path / "p.jsonl", rows)):
        [run] = evaluate_paths([path], data_dir=mmsu_folder(tmp_path / path.suffix[1:], 3))
        assert [texts_of(run, verdict)[1] for verdict in run.verdicts] == ["Prompt 0", "Prompt 1", "Prompt 2"]


def test_the_tables_set_runs_side_by_side_and_tell_where_their_rows_differ(tmp_path):
    paths = [
        write_jsonl(tmp_path / "all.jsonl", [question(n, response="B") for n in range(6)]),
        write_jsonl(tmp_path / "some.jsonl", [question(0, response="A"), question(1, response=None, error="down")]),
    ]
    text = earmark.report(paths, tmp_path / "r.md").read_text()
    assert "## MMSU by task" in text and "| Perception | 100.00 | 0.00 | 25.00 | 1 to 6 |" in text
    assert "| 1 | incomplete, partial |" in text


def test_a_message_has_its_code_set_as_code_and_stays_text():
    html = piece("table", Table("T", ["A"], [], "Run `x <b>` with --judge-model, not <i>a--b</i> or `this."))
    assert "Run <code>x &lt;b&gt;</code> with <code>--judge-model</code>, not &lt;i&gt;a--b&lt;/i&gt; or `this." in html


def test_a_curve_names_the_points_that_are_on_fewer_rows(samples, changed):
    run = next(run for run in samples if run.benchmark.name == "mmsu")
    [trend] = trends_of([changed(run, "M"), changed(run, "M (noise:0)", {"perturbations": ["noise:0"]}, n=5)])
    assert trend.table().note == "Not every point is on the same 18 rows: M (noise:0) on 5."


def test_curves_are_found_over_noise_speed_and_checkpoints(samples, changed):
    run = next(run for run in samples if run.benchmark.name == "mmsu")
    runs = [
        changed(run, f"M ({step})", {"perturbations": [step]}, score=score)
        for step, score in (("noise:0", 10.0), ("noise:10", 20.0), ("speed:1.5", 30.0))
    ]
    runs += [changed(run, name, score=score) for name, score in (("M", 40.0), ("T-step-500", 1.0), ("T-step-1k", 2.0))]
    runs += [changed(run, name) for name in ("GPT 4", "GPT 5")]
    assert [(table.columns[1:], table.rows) for table in (trend.table() for trend in trends_of(runs))] == [
        (["clean", "10", "0"], [["M", 40, 20, 10]]),
        (["1", "1.5"], [["M", 40, 30]]),
        (["500", "1,000"], [["T", 1, 2]]),
    ]
