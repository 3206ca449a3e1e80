import json
import os
import shutil

import datasets
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from datasets import Audio, load_dataset

import earmark
from tests.support import commands, sources
from tests.support.data import copy_sample, mhb_record, mmsu_folder, question, read_jsonl, tone, write, write_jsonl

pytestmark = pytest.mark.usefixtures("registered")


@pytest.mark.parametrize(
    ("name", "config"),
    [("mmsu", None), ("hpsu", None), ("hpsu", "positive"), ("mhb", None), ("humdial", None), ("humdial", "emotion")],
)
def test_every_way_of_loading_gives_the_same_rows(name, config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / name / "stray.csv", "a\n1\n")
    whole = load_dataset(name, config, sample=True)["test"]
    streamed = list(load_dataset(name, config, sample=True, split="test", streaming=True))
    assert len(set(whole["uid"])) == len(whole) and all(whole["is_sample"])
    for first, second in zip(whole, streamed, strict=True):
        assert (first["uid"], first["prompt"]) == (second["uid"], second["prompt"])
        assert np.array_equal(first["audio"]["array"], second["audio"]["array"]) and first["audio"]["array"].any()


def test_processes_keep_the_order(tmp_path):
    loaded = load_dataset("mmsu", data_dir=mmsu_folder(tmp_path, 300, seconds=0.01), split="test", num_proc=2)
    assert list(loaded["uid"]) == [f"q{number:04d}" for number in range(300)]


def test_audio_survives_the_usual_operations(tmp_path):
    loaded = load_dataset("mmsu", sample=True, split="test").select(range(6))
    assert {row["audio"]["path"].rpartition(".")[2] for row in loaded} == {"wav", "mp3", "flac", "ogg"}
    lengths = [len(row["audio"]["array"]) for row in loaded]
    changed = loaded.map(lambda row: {**row, "n": len(row["audio"]["array"])}).filter(
        lambda row: row["audio"]["sampling_rate"] > 0
    )
    changed.cast_column("audio", Audio(sampling_rate=8000)).save_to_disk(tmp_path)
    streamed = load_dataset("mmsu", sample=True, split="test", streaming=True).cast_column(
        "audio", Audio(sampling_rate=8000)
    )
    for rows in (datasets.load_from_disk(tmp_path), streamed.map(lambda row: row).filter(lambda row: True).take(6)):
        assert [len(row["audio"]["array"]) for row in rows] == pytest.approx([length / 2 for length in lengths], abs=1)
    assert list(changed["n"]) == lengths


@pytest.mark.parametrize(
    ("decoders", "is_replaced"), [("class AudioDecoder: pass", False), ("raise RuntimeError('no FFmpeg')", True)]
)
def test_the_fallback_is_used_only_where_torchcodec_fails(tmp_path, decoders, is_replaced):
    write(tmp_path / "torchcodec" / "__init__.py", "")
    write(tmp_path / "torchcodec" / "decoders.py", decoders)
    code = "import earmark, datasets; earmark.register(); print(datasets.Audio.decode_example.__module__)"
    assert commands.python(code, cwd=tmp_path).out.startswith("earmark") == is_replaced


def test_other_names_pass_through_and_a_moved_seam_is_explained(tmp_path, monkeypatch):
    assert load_dataset("csv", data_files=str(write(tmp_path / "a.csv", "a\n1\n")))["train"][0] == {"a": 1}
    monkeypatch.delattr(datasets.load, "dataset_module_factory")
    with pytest.raises(earmark.EarmarkError, match=r"datasets.load.dataset_module_factory.*pip install"):
        earmark.register()


def test_quirks_in_an_untidy_folder(tmp_path):
    rows = [
        question(0, choice_a=None, choice_b="None", choice_c=None, answer_gt="None"),
        question(1, choice_a=1.5, choice_b=2, answer_gt=2),
    ]
    root = mmsu_folder(tmp_path / "我的 data" / "MMSU-main", rows)
    write(root / "audio" / "q0000.wav", tone(container="MP3", channels=2))
    write(root.parent / "__MACOSX" / "question" / "._mmsu.jsonl", b"\0")
    first, second = load_dataset("mmsu", data_dir=root.parent, split="test")
    assert first["prompt"].endswith("B or D.\n\nQuestion 0?\n\nB. None\nD. cow") and first["audio"]["array"].ndim == 1
    assert (first["choice_a"], second["choice_a"], second["answer_gt"], first["is_sample"]) == (None, "1.5", "2", False)


def test_a_changed_file_is_never_answered_from_the_cache(tmp_path):
    def loaded():
        return load_dataset("mhb", "LEAVES", data_dir=tmp_path, split="test")[0]

    write_jsonl(tmp_path / "meta_data.jsonl", [mhb_record("LEAVES", "a", "a.csv", 2)])
    path = write(tmp_path / "a.csv", "1\n2\n")
    before, status = loaded(), path.stat()
    os.utime(write(path, "2\n1\n"), ns=(status.st_atime_ns, status.st_mtime_ns))
    assert loaded()["audio"]["array"].tolist() == before["audio"]["array"][::-1].tolist()
    write_jsonl(tmp_path / "meta_data.jsonl", [mhb_record("LEAVES", "a", "a.csv", 2, gold="y")])
    assert loaded()["gt_result"]["gt_class"] == ["y"]
    write(path, "1\n")
    with pytest.raises(earmark.InputError, match=r"a.csv has shape"):
        loaded()


def test_a_sample_never_stands_in_and_misspelt_settings_are_refused(tmp_path):
    with pytest.raises(earmark.InputError, match="holds no data/"):
        load_dataset("mmsu", data_dir=tmp_path)
    with pytest.raises(earmark.InputError, match="does not take langauge"):
        load_dataset("hpsu", sample=True, langauge="en")


def test_mhb_configs_signals_and_prompts(tmp_path):
    assert len(datasets.get_dataset_config_names("mhb")) == 1 + 7 + 13
    root = copy_sample("mhb", tmp_path)
    loaded = load_dataset("mhb", "Electromagnetic", data_dir=root, split="test", format_constraint=True)
    stored = np.load(root / loaded[0]["input_ts"]["path"])
    assert set(loaded["task_name"]) == {"RadSeg", "RadioML"} and loaded[0]["prompt"].endswith("or punctuation.")
    loaded.save_to_disk(tmp_path / "saved")
    shutil.rmtree(root)
    assert np.array_equal(datasets.load_from_disk(tmp_path / "saved")[0]["signal"].view(complex)[:, 0], stored)


def test_mhb_says_what_is_unbuilt_and_builds_it_from_sources(tmp_path):
    root, traces = copy_sample("mhb", tmp_path), sources.seisbench(tmp_path / "iquique")
    rows = [row for row in read_jsonl(root / "meta_data.jsonl") if row["task_name"] != "Iquique"]
    write_jsonl(root / "meta_data.jsonl", [*rows, mhb_record("Iquique", "a", "I/a.npy", 30, 3, trace_name="plain")])
    with pytest.warns(earmark.EarmarkWarning, match=r"(?s)47 of 48 rows.*earmark reconstruct Iquique"):
        assert "Iquique" not in load_dataset("mhb", data_dir=root, split="test")["task_name"]
    with pytest.raises(earmark.InputError, match="earmark reconstruct Iquique"):
        load_dataset("mhb", "Iquique", data_dir=root)
    rebuilt = load_dataset("mhb", data_dir=root, split="test", sources={"Iquique": tmp_path / "iquique"})
    assert np.array_equal(rebuilt[47]["signal"], traces["plain"].T)
    assert json.loads(rebuilt[47]["meta_data"]) == {"trace_name": "plain"}


def test_hpsc_from_a_table_of_paths_or_of_embedded_audio(tmp_path):
    write(tmp_path / "a" / "clips" / "1.wav", tone())
    write(tmp_path / "a" / "pairs.csv", "wav,caption\nclips/1.wav,A hum\n")
    (tmp_path / "b").mkdir()
    pyarrow.parquet.write_table(
        pyarrow.table({"wav": [{"bytes": tone(), "path": "1.wav"}], "caption": ["A hum"]}), tmp_path / "b" / "x.parquet"
    )
    for folder in "ab":
        [row] = load_dataset(
            "hpsu", "hpsc", data_dir=tmp_path / folder, audio_column="wav", text_column="caption", split="test"
        )
        assert (row["description"], len(row["audio"]["array"])) == ("A hum", 3200)
    with pytest.raises(earmark.InputError, match="no published location"):
        load_dataset("hpsu", "hpsc")
