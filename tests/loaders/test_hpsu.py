import json
import shutil
import tarfile
import zipfile

import pytest

import earmark
from earmark.benchmarks.registry import load_benchmark
from earmark.loaders.source import SAMPLES
from tests.support.data import copy_sample, hpsu_plain, hpsu_record, sample_rows, write


def rows(folder, config=None, **options):
    benchmark = load_benchmark("hpsu", config)
    return [example.row for example in benchmark.load(benchmark.source({"data_dir": folder, **options}))]


def test_the_sample_has_every_task_language_and_prompt_kind():
    standard, negative = sample_rows("hpsu"), sample_rows("hpsu", "negative")
    assert len({(row["language"], row["sub-category"]) for row in standard}) == 32
    assert all(row["prompt"].startswith(row["negative-injection"]) for row in negative)
    assert all(
        ("请只回答" in row["prompt"]) == (row["language"] == "zh") and "\nB. " in row["prompt"] for row in standard
    )


def test_always_saying_yes_scores_chance(tmp_path):
    records = [hpsu_plain("Subtext", ["true one", "false one"], "true one", "JB_eval", number) for number in range(40)]
    write(tmp_path / "HPSU_data.json", json.dumps(records))
    assert earmark.run("hpsu", lambda prompt: "yes", tmp_path / "run", data_dir=tmp_path, no_audio=True)["score"] == 50
    first, second = rows(tmp_path), rows(tmp_path, statement_seed=1)
    assert all(("true one" in row["prompt"]) == (row["selected_field"] == "right") for row in first)
    assert [row["selected_field"] for row in first] != [row["selected_field"] for row in second]


def test_repeated_ids_stay_apart(tmp_path):
    records = [hpsu_record(), hpsu_record(language="zh"), hpsu_record(question="Another?")]
    write(tmp_path / "HPSU_data.json", json.dumps(records))
    assert [row["uid"] for row in rows(tmp_path)] == ["en/Intent/00000", "zh/Intent/00000", "en/Intent/00000#2"]
    path = write(tmp_path / "p.json", json.dumps([{**record, "prediction": "A"} for record in records]))
    assert earmark.score("hpsu", path, data_dir=tmp_path)["n"] == earmark.score("hpsu", path)["n"] == 3


def test_filters():
    assert [row["uid"] for row in rows(SAMPLES / "hpsu", language="zh", task="age,main emotion")] == [
        "zh/Age/sample_zh_elder",
        "zh/Main Emotion/sample_zh_angry",
    ]
    with pytest.raises(earmark.InputError, match=r"no task Mood. Choose from: Accent"):
        rows(SAMPLES / "hpsu", task="Mood")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_audio_in_an_archive(tmp_path, kind):
    root = copy_sample("hpsu", tmp_path)
    shutil.make_archive(str(root / "audio"), kind, root, "Audios")
    shutil.rmtree(root / "Audios")
    assert [row["audio"].read() for row in rows(root)] == [row["audio"].read() for row in sample_rows("hpsu")]


def test_an_archive_cannot_reach_outside(tmp_path):
    write(tmp_path / "HPSU_data.json", json.dumps([hpsu_record()]))
    with tarfile.open(tmp_path / "audio.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../escaped.wav"))
    with pytest.raises(earmark.InputError, match="leaves the data folder"):
        rows(tmp_path)


def test_a_member_that_expands_beyond_the_limit_is_refused(tmp_path):
    write(tmp_path / "HPSU_data.json", json.dumps([hpsu_record()]))
    with zipfile.ZipFile(tmp_path / "audio.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("00000.wav", bytes(101_000_000))
    with pytest.raises(earmark.InputError, match="would expand"):
        rows(tmp_path)[0]["audio"].read()


def test_absent_audio_fails_a_run_instead_of_becoming_a_text_only_one(tmp_path):
    write(tmp_path / "HPSU_data.json", json.dumps([hpsu_record()]))
    result = earmark.run("hpsu", "random", tmp_path / "run", data_dir=tmp_path)
    assert result["failed"] == 1 and "Audios/00000.wav is not in" in " ".join(result["warnings"])
