import pytest

from earmark.benchmarks.registry import load_benchmark
from earmark.reports.standings import placed
from earmark.reports.tables import FORMATS
from tests.earmark.benchmarks.test_humdial_duplex import outputs, perfect, scored

PUBLISHED = [(name, None) for name in ("mmsu", "hpsu", "mhb", "mmau", "mmar", "humdial")] + [("humdial", "emotion")]


def ranks(table):
    return [(row[0], row[1].partition(" (")[0]) for row in table.rows]


@pytest.mark.parametrize(("name", "config"), PUBLISHED)
def test_every_published_table_links_to_its_source(name, config):
    tables = list(placed(load_benchmark(name, config), []))
    assert tables and all(table.sources and "http" not in table.note for table in tables)
    assert all(url.startswith("https://") for table in tables for url in table.sources.values())


@pytest.mark.parametrize(("name", "config"), PUBLISHED)
def test_a_source_is_named_once_in_every_format(name, config):
    for table in placed(load_benchmark(name, config), []):
        assert "Source:" not in table.note and "`" not in table.note
        word = next(iter(table.sources)).split()[-1].partition("/")[0]
        for written in FORMATS.values():
            text = written([table]).decode().replace("\\", "")
            assert text.count("Source") == 1 and word in text.partition("Source")[2]


def test_the_duplex_ranks_are_the_challenges():
    [table] = placed(load_benchmark("humdial"), [])
    assert ranks(table) == [
        (1, "cookie_asr(Transsion)"), (2, "Badcat"), (3, "SenseDialog"), (None, "Gemini-2.5"), (None, "Unity Squad"),
        (4, "RhythmSense"), (5, "Lingcon Insight"), (6, "Baseline"), (7, "HelloWorld"), (None, "Freeze-Omni"),
        (8, "AISpeech"), (9, "Cascade"), (None, "Moshi"),
    ]  # fmt: skip


def test_the_emotion_track_is_ranked_overall_and_not_by_language():
    overall, *languages = placed(load_benchmark("humdial", "emotion"), [])
    assert [[*row[:2], row[2].value] for row in overall.rows] == [
        [1, "TeleAI", 4.27], [2, "NJU-TencentHY", 4.24], [3, "BJTU_Unisound_team", 4.21], [4, "SenseDialog", 4.06],
        [5, "HDTLAB", 3.86], [6, "IUSpeech", 3.07], [7, "Lingcon insight", 2.91], [8, "Baseline", 2.82],
    ]  # fmt: skip
    assert dict(zip(overall.columns[3:], [cell.value for cell in overall.rows[0][3:]], strict=True)) == {
        "Chinese": 4.26,
        "English": 4.27,
    }
    assert [table.columns[0] for table in languages] == ["Model", "Model"]


def test_mmsus_first_three_are_its_medallists_and_people_have_no_rank():
    [table] = placed(load_benchmark("mmsu"), [])
    assert ranks(table)[:4] == [(None, "Human"), (1, "Gemini-1.5-Pro"), (2, "Qwen2.5-Omni-7B"), (3, "Kimi-Audio")]
    assert table.note.startswith("The ranks are Earmark's")


def test_a_run_takes_its_place_and_changes_no_published_rank(tmp_path):
    result = scored(outputs(tmp_path, perfect))
    official = {**result["metrics"]["official"], "score": 60.0}
    mine = result.changed(name="mine", marks=[], metrics={**result["metrics"], "official": official})
    [table] = placed(result.benchmark, [mine], label="your file")
    assert ranks(table)[5:8] == [(4, "RhythmSense"), (None, "mine"), (5, "Lingcon Insight")]
    assert table.highlighted == {6} and "would have ranked 5." in table.note


def test_a_narrower_config_is_set_beside_the_mean_of_its_own_tasks():
    table, *_ = placed(load_benchmark("mhb", "GWOSC"), [])
    assert all(row[2].value == pytest.approx(row[3].value) for row in table.rows)


def test_only_hpsus_standard_config_has_published_rows():
    for benchmark in (load_benchmark("hpsu", "negative"), load_benchmark("hpsu").named("mine")):
        assert list(placed(benchmark, [])) == []
