import json
import shutil

import numpy as np
import pytest

import earmark
from earmark.loaders.audio import load_mono
from earmark.loaders.humdial import duplex, emotion
from earmark.loaders.source import SAMPLES, Source
from tests.support.data import sample_rows, tone, write, write_jsonl

SEGMENTS = [
    {"xmin": 0.5, "xmax": 1, "text": "one"},
    {"xmin": 1.5, "xmax": 2, "text": "two"},
    {"xmin": 2.25, "xmax": 2.5, "text": "three"},
]


def dev_recording(folder, scenario, name="0001_0004_add"):
    base = folder / "HD-Track2-dev-zh" / scenario / name
    write(base.with_suffix(".wav"), tone(3))
    write(base.with_name(f"{name}_sentence.json"), json.dumps({"final_duration": 3, "speech_segments": SEGMENTS}))
    write(base.with_suffix(".json"), json.dumps({"text": "one", "chunks": [{"text": "one", "timestamp": [0.5, 1]}]}))
    write(base.with_name(f"{name}_output.wav"), tone(3))


def test_the_hubs_archive_reads_like_its_folder(tmp_path):
    shutil.make_archive(str(tmp_path / "Humdial-Track2-Test"), "zip", SAMPLES / "humdial" / "duplex")
    zipped, loose = duplex.read_recordings(Source(tmp_path)), sample_rows("humdial")
    assert [(row["uid"], row["audio"].read()) for row in zipped] == [(row["uid"], row["audio"].read()) for row in loose]
    assert len(loose) == 20 and [path.name for path in tmp_path.iterdir()] == ["Humdial-Track2-Test.zip"]


@pytest.mark.parametrize(
    ("folder", "scenario"),
    [
        ("Follow-up Questions", "ask"),
        ("Third-party Speech_before", "others_talk_to_user_before"),
        ("Speech_Directe_at_Others", "talk_to_others"),
    ],
)
def test_the_dev_layout(tmp_path, folder, scenario):
    dev_recording(tmp_path, folder)
    [row] = duplex.read_recordings(Source(tmp_path))
    assert (row["uid"], row["speech_segments"]) == (f"zh/{scenario}/0001_0004_add", SEGMENTS)
    assert json.loads(row["input_transcript"])["text"] == "one"
    assert earmark.score("humdial", tmp_path, data_dir=tmp_path, vad="energy")["missing"] == 0


@pytest.mark.parametrize(
    ("folder", "seconds", "loud"), [("ask", 3, [2, 3]), ("talk_to_others", 2, [0, 1, 2, 3, 4, 6, 7])]
)
def test_a_clean_input_is_made_where_none_exists(tmp_path, folder, seconds, loud):
    dev_recording(tmp_path, folder)
    samples, rate = load_mono(duplex.read_recordings(Source(tmp_path))[0]["clean_audio"])
    assert (len(samples) / rate, np.flatnonzero(samples.reshape(-1, rate // 4).any(axis=1)).tolist()) == (seconds, loud)


def test_an_overwritten_annotation_is_named(tmp_path):
    dev_recording(tmp_path, "ask")
    next(tmp_path.rglob("*_sentence.json")).unlink()
    with pytest.raises(earmark.InputError, match=r"0001_0004_add.wav has no annotation"):
        duplex.read_recordings(Source(tmp_path))


def test_the_other_spelling_of_dialogues_and_the_exclusions(tmp_path):
    turn = {"turn_id": 1, "text": "[sigh] 你好", "emotion": "sad", "split_audio_file": "/their/disk/task2/a.wav"}
    names = ("task2_3_zh_0001_0001", "task2_3_zh_0015_0002")
    write_jsonl(tmp_path / "dev-zh" / "task2.jsonl", [{"dialogue_id": name, "turns": [turn]} for name in names])
    write(tmp_path / "dev-zh" / "task2" / "a.wav", tone())
    [row] = emotion.read_dialogues(Source(tmp_path))
    assert (row["language"], row["turns"][0]["input_emotion"], row["audio"].read()) == ("zh", "sad", tone())


def test_without_dialogues_it_says_how_to_get_them():
    with pytest.raises(earmark.InputError, match=r"not public.*Ask them"):
        emotion.read_dialogues(Source())
