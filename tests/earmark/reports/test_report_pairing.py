"""HPSU's configs are paired within one model, and never across two."""

import pytest

import earmark
from earmark.evaluation.sources import evaluate_paths
from earmark.reports.contents import sections
from earmark.reports.scoreboard import scoreboard
from tests.support.data import hpsu_record, write_jsonl


@pytest.fixture
def files(tmp_path):
    def write(*names, **fields):
        def rows(name):
            letters = "ADD" if "negative" in name.lower() else "AAAB"
            return [hpsu_record(n, prediction=letter, **fields) for n, letter in enumerate(letters)]

        return [write_jsonl(tmp_path / f"{name}.jsonl", rows(name)) for name in names]

    return write


def families(paths):
    [section] = sections(evaluate_paths(paths))
    return {found.name: not found.refusal and [paths.index(r.path) for r in found.runs] for found in section.robustness}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("qwen_standard kimi_standard kimi_negative qwen_negative", {"qwen": [0, 3], "kimi": [1, 2]}),
        ("qwen/standard kimi/standard qwen/negative kimi/negative", {"qwen": [0, 2], "kimi": [1, 3]}),
        ("qwen hpsu_qwen_negative_predictions QwenPositive", {"qwen": [0, 2, 1]}),
        ("qwen_standard kimi_negative", {"kimi": False}),
        ("qwen2_standard qwen3_negative", {"qwen3": False}),
        ("qwen/standard kimi/negative", {"negative": False}),
        ("qwen_standard kimi_standard", {}),
    ],
)
def test_a_report_pairs_files_by_their_paths(files, names, expected):
    assert families(files(*names.split())) == expected


def test_a_model_column_outweighs_the_files_names(files):
    paths = [*files("a_standard", "b_negative", model="Qwen"), *files("a_negative", model="Kimi")]
    assert families(paths) == {"Qwen": [0, 1], "Kimi": False}
    assert earmark.score("hpsu", paths[:2])["induction"]["overall"]["n"] == 3
    with pytest.warns(earmark.EarmarkWarning, match="different models: Kimi, Qwen"):
        earmark.score("hpsu", paths[::2])


@pytest.mark.parametrize("names", ["qwen_standard kimi_negative", "qwen/standard kimi/negative", "qwen kimi_negative"])
def test_scoring_warns_of_two_models_files(files, cli, names):
    outcome = cli("score", "hpsu", *files(*names.split()))
    assert outcome.status == 0 and "DIFFERENT MODELS?" in outcome.err and "NAME_negative.jsonl" in outcome.err


@pytest.mark.parametrize("names", ["qwen_std qwen_negative", "qwen negative", "a/qwen b/qwen_negative"])
def test_scoring_pairs_files_that_do_not_say_otherwise(files, names):
    result = earmark.score("hpsu", files(*names.split()))
    assert result["induction"]["overall"]["negative"]["flipped"] == 2
    assert not any("DIFFERENT MODELS" in warning for warning in result["warnings"])


def test_a_models_files_share_a_row_of_the_overview(files):
    board = scoreboard(sections(evaluate_paths(files("qwen_standard", "qwen_negative", "kimi_negative"))))
    scores = {line.name: [entry and round(entry.figure.value) for entry in line.entries] for line in board.lines}
    assert scores == {"qwen": [75, 33], "kimi_negative": [None, 33]}


@pytest.mark.parametrize(
    ("other", "rows"), [("kimi", ["predictions [qwen]", "predictions [kimi]"]), ("qwen/negative", ["predictions"])]
)
def test_a_table_gives_two_models_files_of_one_name_a_row_each(files, tmp_path, other, rows):
    paths = [*files("qwen/predictions"), *files(f"{other}/predictions", config="negative")]
    lines = earmark.table(paths, tmp_path / "t.csv").read_text().splitlines()
    assert [line.partition(",")[0] for line in lines[1:]] == rows


@pytest.mark.parametrize("ending", ["md", "csv", "tex"])
def test_the_tables_name_what_they_pair_and_on_which_rows(files, tmp_path, ending):
    paths = files("qwen-standard", "qwen-negative", "kimi-negative")
    text = earmark.report(paths, tmp_path / f"r.{ending}").read_text()
    assert "This pairs qwen-standard (standard) with qwen-negative (negative)." in text
    assert "on the 3 rows that both runs answered, which leaves out 1 of the standard run" in text
    assert text.count("This pairs") == 1 and "None here is of the same model as kimi-negative." in text


def test_a_comparison_always_names_its_configs(files, tmp_path):
    paths = [path for name in "AB" for path in files(f"{name}/standard", f"{name}/negative", model=name)]
    assert "A [standard] (A) and B [negative] (B)" in earmark.compare(paths[0], paths[3])["verdict"]
    text = earmark.report(paths, tmp_path / "r.md").read_text()
    titles = [line for line in text.splitlines() if line.startswith("##") and " against " in line]
    assert len(set(titles)) == 6 and "## HPSU (negative): A (A) against B (B)" in titles


@pytest.mark.extras
def test_each_model_has_a_section_with_numbers_on_its_chart(files, tmp_path, page):
    paths = files("qwen_standard", "qwen_negative", "kimi_standard", "kimi_positive")
    page.goto(earmark.report(paths, tmp_path / "r.html").as_uri())
    page.click("header a:text-is('HPSU')")
    page.click(".tabs:visible a:text-is('Robustness')")
    assert page.locator(".robustness h2").all_inner_texts() == ["Robustness of qwen", "Robustness of kimi"]
    chart = page.locator(".robustness .chart").first
    assert "Score with no hint and a false hint, on the 3 rows that both runs answered" in chart.inner_text()
    assert chart.locator(".value").nth(1).locator("b").all_inner_texts() == ["100.00", "33.33"]
    assert chart.locator(".legend i").last.get_attribute("class") == "dot c2"  # as beside a true hint
    assert page.locator(".every-model .value b").all_inner_texts()[3:] == [
        *("100.00", "–", "33.33"),
        *("75.00", "75.00", "–"),
    ]
    page.click("text=Rows that flip under negative")
    assert page.inner_text(".count:visible") == "1 to 2 of 2 rows"
