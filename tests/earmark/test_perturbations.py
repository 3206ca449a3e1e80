import json

import numpy as np
import pytest

import earmark
from earmark.loaders.audio import decode
from earmark.perturbations.order import movable
from tests.support.data import mmsu_folder, question, read_jsonl, sample_rows, tone, write


@pytest.fixture
def data(tmp_path):
    return mmsu_folder(tmp_path / "data", 9, seconds=0.5)


def heard(data, out, **settings):
    """Each row's samples as the model gets them."""
    clips = {}

    def listen(uid, audio):
        clips[uid] = audio["array"]
        return "A"

    earmark.run("mmsu", listen, out, data_dir=data, **settings)
    return clips


def decibels(signal, noise):
    return 10 * np.log10(np.mean(np.square(signal, dtype=float)) / np.mean(np.square(noise, dtype=float)))


def strongest_hertz(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * 16_000 / len(samples)


def names_the_dog(prompt):
    return next(line[0] for line in prompt.splitlines() if line.endswith(". dog"))


@pytest.mark.parametrize("ratio", [20, 10, 3.5])
def test_noise_is_at_the_exact_ratio(data, tmp_path, ratio):
    clean, noisy = heard(data, tmp_path / "a"), heard(data, tmp_path / "b", perturb=f"noise:{ratio}")
    assert [decibels(clean[uid], noisy[uid] - clean[uid]) for uid in clean] == pytest.approx([ratio] * 9, abs=0.001)


def test_loud_noise_is_scaled_with_its_signal_and_not_clipped(data, tmp_path):
    clean, noisy = heard(data, tmp_path / "a")["q0000"], heard(data, tmp_path / "b", perturb="noise:-10")["q0000"]
    signal = clean * (noisy @ clean) / (clean @ clean)
    assert np.abs(noisy).max() == 1
    assert decibels(signal, noisy - signal) == pytest.approx(-10, abs=1)


def test_noise_from_a_folder(data, tmp_path):
    write(tmp_path / "noises" / "hum.wav", tone(0.1, hertz=3000))
    settings = {"perturb": "noise:6", "noise_dir": tmp_path / "noises"}
    clean, noisy = heard(data, tmp_path / "a")["q0000"], heard(data, tmp_path / "b", **settings)["q0000"]
    assert decibels(clean, noisy - clean) == pytest.approx(6, abs=0.001)
    assert strongest_hertz(noisy - clean) == 3000
    write(tmp_path / "noises" / "hum.wav", tone(0.1, hertz=2000))
    with pytest.raises(earmark.InputError, match="differs in perturb"):
        heard(data, tmp_path / "b", **settings)


@pytest.mark.parametrize("spec", ["noise:5", "other_audio"])
def test_only_the_seed_decides(data, tmp_path, spec):
    whole, shard = heard(data, tmp_path / "a", perturb=spec), heard(data, tmp_path / "b", perturb=spec, shard="1/3")
    other = heard(data, tmp_path / "c", perturb=spec, seed=1)
    assert all(np.array_equal(samples, whole[uid]) for uid, samples in shard.items())
    assert not all(np.array_equal(samples, whole[uid]) for uid, samples in other.items())


def test_speed_keeps_the_pitch(data, tmp_path):
    fast = heard(data, tmp_path / "a", perturb="speed:1.25", limit=1).popitem()[1]
    assert len(fast) == 6400
    assert strongest_hertz(fast) == pytest.approx(204, abs=8)


@pytest.mark.parametrize(("hertz", "gain"), [(100, 0), (1000, 1), (6000, 0)])
def test_a_telephone_passes_its_band_alone(tmp_path, hertz, gain):
    data = mmsu_folder(tmp_path / "data", 1)
    write(data / "audio" / "q0000.wav", tone(1, hertz=hertz))
    line = heard(data, tmp_path / "a", perturb="telephone")["q0000"]
    assert line.std() / decode(tone(1, hertz=hertz))[0].std() == pytest.approx(gain, abs=0.05)


def test_silence_keeps_the_length(data, tmp_path):
    assert heard(data, tmp_path / "a", perturb="silence")["q0003"].tolist() == [0] * 8000


def test_other_audio_is_never_the_rows_own_even_under_another_name(data, tmp_path):
    write(data / "audio" / "q0003.wav", (data / "audio" / "q0000.wav").read_bytes())
    clean, swapped = heard(data, tmp_path / "a"), heard(data, tmp_path / "b", perturb="other_audio")
    assert not any(np.array_equal(clean[uid], swapped[uid]) for uid in clean)
    assert np.array_equal(swapped["q0000"], clean["q0006"])  # the one other clip of its task


def test_a_shuffle_maps_verdicts_back(data, tmp_path):
    result = earmark.run("mmsu", names_the_dog, tmp_path / "run", data_dir=data, perturb="shuffle")
    assert result["score"] == 100
    assert len({verdict.detail["letter"] for verdict in result.verdicts}) > 2
    assert {verdict.detail["original_letter"] for verdict in result.verdicts} == {"B"}
    assert earmark.score("mmsu", tmp_path / "run", data_dir=data)["score"] == 100


def test_rotation_leaves_none_of_the_above_in_place(tmp_path):
    data = mmsu_folder(tmp_path / "data", [question(choice_d="None of the above")])
    earmark.run("mmsu", "random", tmp_path / "run", data_dir=data, perturb=["rotate:1"])
    [row] = read_jsonl(tmp_path / "run" / "predictions.jsonl")
    assert row["prompt"].endswith("A. owl\nB. cat\nC. dog\nD. None of the above")


@pytest.mark.parametrize(
    ("options", "places"),
    [
        (["cat", "All of the above.", None, "dog"], [0, 3]),
        (["猫", "狗", "以上都不是"], [0, 1]),
        (["cat", "dog", "Both A and B"], []),
        (["A dog and a cat", "All of them shout", "None"], [0, 1, 2]),
    ],
)
def test_which_options_may_move(options, places):
    assert movable(options) == places


@pytest.mark.parametrize("spec", ["shuffle", "rotate:2"])
def test_hpsu_scores_the_same_in_any_order(tmp_path, spec):
    answers = {row["uid"]: row["answer"] for row in sample_rows("hpsu") if row["metric"] != "JB_eval"}
    plain, moved = (
        earmark.run("hpsu", lambda uid: answers.get(uid, "Yes"), tmp_path / str(perturb), sample=True, perturb=perturb)
        for perturb in (None, spec)
    )
    assert moved["by_task"] == plain["by_task"]


@pytest.mark.parametrize("spec", ["rotate:1", "noise:10", "other_audio"])
def test_compare_pairs_a_perturbed_run_with_its_clean_one(data, tmp_path, spec):
    for name, perturb in (("clean", None), ("changed", spec)):
        result = earmark.run("mmsu", lambda: "B", tmp_path / name, data_dir=data, perturb=perturb)
    comparison = earmark.compare(tmp_path / "clean", tmp_path / "changed")
    assert (comparison["n"], comparison["difference"]) == (9, -100 if spec == "rotate:1" else 0)
    assert (result["setup"]["perturbations"], result["setup"]["is_rankable"]) == ([spec], False)
    assert spec in comparison["runs"]["b"]


def test_speed_moves_the_annotations_of_a_duplex_row(tmp_path):
    settings = {"sample": True, "limit": 6, "vad": "energy"}
    plain = earmark.run("humdial", "baseline", tmp_path / "a", **settings)
    fast = earmark.run("humdial", "baseline", tmp_path / "b", perturb="speed:2", **settings)
    for before, after in zip(plain.verdicts, fast.verdicts, strict=True):
        ends = [result.examples[before.uid].row["speech_segments"][0]["xmax"] for result in (plain, fast)]
        assert ends[1] == pytest.approx(ends[0] / 2)
        assert after.detail["user"][-1][1] == pytest.approx(before.detail["user"][-1][1] / 2, abs=0.2)
    assert earmark.compare(tmp_path / "a", tmp_path / "b")["n"] == 6


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("mmsu --perturb reverb", "Choose from: noise:DB"),
        ("mmsu --perturb noise", "Write it as noise:DB"),
        ("mmsu --perturb speed:0", "speed:FACTOR"),
        ("mmsu --perturb shuffle:3", "no value"),
        ("mmsu --perturb noise:5 --no-audio", "no audio to change"),
        ("mmsu --noise-dir .", "Add `--perturb noise:DB`"),
        ("mhb --perturb shuffle", "not questions with options"),
        ("humdial --perturb other_audio", "heard in the input"),
    ],
)
def test_what_means_nothing_is_refused(cli, tmp_path, words, message):
    outcome = cli("run", *words.split(), "--sample", "--model", "random", "--out", tmp_path / "run")
    assert outcome.status == 2
    assert message in outcome.err


def test_a_plain_run_stores_no_perturbation(data, tmp_path):
    earmark.run("mmsu", "random", tmp_path / "run", data_dir=data, perturb=[])
    assert json.loads((tmp_path / "run" / "run.json").read_text())["settings"]["perturb"] is None


def test_a_damaged_clip_fails_its_own_row_and_is_not_lent(data, tmp_path):
    write(data / "audio" / "q0003.wav", tone(0))
    result = earmark.run("mmsu", "random", tmp_path / "run", data_dir=data, perturb="other_audio")
    assert result["ids"]["failed"] == ["q0003"]
