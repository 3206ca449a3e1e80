import io
import pickle

import numpy as np
import pytest

import earmark
from earmark.benchmarks.registry import load_benchmark
from earmark.loaders.audio import audio_info
from earmark.loaders.mhb.signals import Shape, read_signal
from earmark.loaders.mhb.sound import to_sound
from earmark.loaders.source import Source
from tests.support.data import copy_sample, mhb_record, read_jsonl, tone, write, write_jsonl

TABLE = np.array([[1.5, 9], [-2, 8], [0.25, 9.5]])


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.npy", npy(TABLE)),
        ("a.npy", npy(TABLE.T.astype(">f4"))),
        ("a.npy", npy(TABLE[None])),
        ("a.csv", b"1.5,9\n-2,8\n0.25,9.5\n"),
        ("a.csv", "left;right\r\n1,5;9\r\n-2;8\r\n0,25;9,5\r\n\r\n".encode("utf-8-sig")),
        ("a.csv", b"1.5,9,\n-2,8,\n0.25,9.5,\n,,\n"),
        ("a.csv", b"1.5,-2,0.25\n9,8,9.5"),
        ("a.csv", b"10,1.5,9\n11,-2,8\n15,0.25,9.5\n"),
    ],
)
def test_every_reading_gives_time_by_channels(name, content):
    assert read_signal(content, name, Shape(3, 2)).tolist() == TABLE.tolist()


def test_gaps_stay_in_the_signal_and_are_bridged_in_the_sound():
    signal = read_signal(b"0\nX\n\ninf\n4\n", "a.csv", Shape(5, 1))
    np.testing.assert_array_equal(signal[:, 0], [0, np.nan, np.nan, np.inf, 4])
    assert to_sound(signal, "a", Shape(5, 1, 1e-5))[0] == pytest.approx(np.linspace(-0.95, 0.95, 5))


@pytest.mark.parametrize(
    ("name", "content", "shape", "message"),
    [
        ("a.npy", npy(np.eye(3)), Shape(3, 3), "time could be either axis"),
        ("a.npy", npy(np.zeros(6)), Shape(3, 2), r"shape \(6,\), but its row says 3 steps in 2"),
        ("a.npy", npy(np.array([{}])), Shape(1, 1), "Pickles are never loaded"),
        ("a.npy", pickle.dumps([1]), Shape(1, 1), "Pickles are never loaded"),
        ("a.csv", b"1,1\n2,2\n3,3\n", Shape(3, 1), "2 of them could be time"),
        ("a.csv", b"1\n2\nthree\n", Shape(3, 1), "a.csv, line 3"),
        ("a.wav", tone(0.1), Shape(3200, 1, 16_000), "its row says 3,200"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(name, content, shape, message):
    with pytest.raises(earmark.InputError, match=message):
        read_signal(content, name, shape)


@pytest.mark.parametrize(("rate", "played_at"), [(1e-5, 16_000), (100, 16_000), (25_600, 25_600), (3.2e6, 16_000)])
def test_no_sample_is_lost_to_the_rate(rate, played_at):
    samples, written = to_sound(TABLE * 1e300, "a", Shape(3, 2, rate))
    assert (len(samples), written, np.abs(samples).max()) == (6, played_at, pytest.approx(0.95))


def test_iq_keeps_the_sign_of_frequency_however_it_is_stored():
    def peak(cycles, as_columns):
        wave = np.exp(2j * np.pi * cycles * np.arange(128) / 128)
        shape = Shape(128, 2, 2e5, is_iq=True)
        signal = read_signal(npy(np.stack([wave.real, wave.imag]) if as_columns else wave), "a.npy", shape)
        return np.abs(np.fft.rfft(to_sound(signal, "a", shape)[0])).argmax()

    assert [peak(10, False), peak(10, True), peak(-10, True)] == [74, 74, 54]


def test_convert_changes_only_the_named_fields_and_agrees_with_audio(tmp_path, cli):
    root = copy_sample("mhb", tmp_path)
    assert cli("convert", "--data", root).status == 0
    heard = {each.row["id"]: each.audio.read() for each in load_benchmark("mhb").load(Source(root))}
    converted = set()
    for old, new in zip(read_jsonl(root / "meta_data.jsonl"), read_jsonl(root / "wav_data.jsonl"), strict=True):
        content = (root / new["input_ts"]["path"]).read_bytes()
        assert content == heard[old["id"]]
        if old != new:
            info, path = audio_info(content), old["input_ts"]["path"].replace("raw_input", "wav_input")[:-3] + "wav"
            facts = {"path": path, "length": info.frames, "num_channel": 1, "fs": info.rate, "channel_detail": []}
            assert new == {**old, "data_type": "wav", "input_ts": {**old["input_ts"], **facts}}
            converted.add(old["task_name"])
    assert converted == {"GWOSC", "LEAVES", "Iquique", "Llaima", "RadSeg", "RadioML"}


def test_convert_and_check_say_what_is_absent_or_damaged(tmp_path, cli):
    root = copy_sample("mhb", tmp_path)
    next(root.glob("*Iquique*/raw_input/*")).unlink()
    outcome = cli("convert", "--data", root)
    assert outcome.status == 3 and "earmark reconstruct Iquique" in outcome.err
    write(next(root.glob("*Llaima*/raw_input/0000.npy")), "version https://git-lfs.github.com/spec/v1")
    outcome = cli("convert", "--data", root)
    assert outcome.status == 2 and "0000.npy is a Git LFS pointer" in outcome.err
    found = cli("check", "mhb", "--data", root, "--json").json
    assert (found["expected"], found["present"], found["readable"], found["complete"]) == (6128, 48, 47, False)
    assert found["tasks"]["Llaima"] == {
        "expected": 358,
        "listed": 4,
        "present": 4,
        "readable": 3,
        "licence": "CC BY-NC 3.0",
    }


@pytest.mark.parametrize("name", ["mmsu", "hpsu", "humdial", "mhb"])
def test_every_sample_checks_out(cli, name):
    assert cli("check", name, "--sample").status == 0


@pytest.mark.parametrize("path", ["../outside.npy", "/etc/outside.npy", "C:\\outside.npy"])
def test_a_path_cannot_leave_the_root(tmp_path, cli, path):
    write_jsonl(tmp_path / "meta_data.jsonl", [mhb_record("Llaima", "a", path, 3)])
    assert "meta_data.jsonl, line 1: the path" in cli("convert", "--data", tmp_path).err
