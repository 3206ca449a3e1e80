"""HPSU's configs are paired within one model, and never across two."""

import pytest

import earmark
from earmark.reports.contents import sections
from tests.earmark.reports.conftest import opened
from tests.support.data import hpsu_record, write_jsonl


@pytest.fixture
def folders(tmp_path):
    """A result folder for each NAME/CONFIG."""

    def write(*places, **fields):
        outs = [tmp_path / fields.get("model", "") / place for place in places]
        for out in outs:
            letters = "ADD" if out.name == "negative" else "AAAB"
            rows = [hpsu_record(n, prediction=letter, **fields) for n, letter in enumerate(letters)]
            earmark.score(
                "hpsu", write_jsonl(tmp_path / "p.jsonl", rows), config=out.name, name=out.parent.name, out=out
            )
        return outs

    return write


def families(paths):
    [section] = sections(opened(paths))
    return [not found.refusal and [paths.index(run.path) for run in found.runs] for found in section.robustness]


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        ("qwen/standard kimi/standard kimi/negative qwen/negative", [[0, 3], [1, 2]]),
        ("qwen/standard qwen/negative qwen/positive", [[0, 2, 1]]),
        ("qwen_standard/standard qwen_negative/negative", [False]),
        ("qwen/standard kimi/standard", []),
    ],
)
def test_runs_without_a_model_pair_by_an_equal_name(folders, places, expected):
    assert families(folders(*places.split())) == expected


def test_a_model_outweighs_the_names(folders):
    paths = [*folders("a/standard", "b/negative", model="Qwen"), *folders("a/negative", model="Kimi")]
    assert families(paths) == [[0, 1], False]


def test_names_part_the_runs_of_one_model(folders):
    assert families(folders("a/standard", "b/standard", "a/negative", "b/negative", model="Qwen")) == [[0, 2], [1, 3]]


@pytest.mark.parametrize("ending", ["md", "csv", "tex"])
def test_the_tables_name_what_they_pair_and_on_which_rows(folders, tmp_path, ending):
    text = earmark.report(
        folders("qwen/standard", "qwen/negative", "kimi/negative"), tmp_path / f"r.{ending}"
    ).read_text()
    assert text.count("This pairs") == 1 and "qwen (standard) with qwen (negative)" in text
    assert "on the 3 rows that both runs answered" in text
    assert all("partial" in line for line in text.splitlines() if "Robustness of" in line)


def test_a_comparison_always_names_its_configs(folders, tmp_path):
    text = earmark.report(
        folders("A/standard", "A/negative", "B/standard", "B/negative"), tmp_path / "r.md"
    ).read_text()
    titles = [line for line in text.splitlines() if line.startswith("##") and " against " in line]
    assert len(set(titles)) == 6 and "## HPSU (negative): A (A) against B (B)" in titles


@pytest.mark.extras
def test_each_model_has_a_section_with_numbers_on_its_chart(folders, tmp_path, page):
    paths = folders("qwen/standard", "qwen/negative", "kimi/standard", "kimi/positive")
    page.goto(earmark.report(paths, tmp_path / "r.html").as_uri())
    page.click("header a:text-is('HPSU')")
    page.click(".tabs:visible a:text-is('Robustness')")
    assert [title.split()[2] for title in page.locator(".robustness h2").all_inner_texts()] == ["qwen", "kimi"]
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
