import io
import shutil
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import earmark
from earmark.construction.acoustics import measure
from earmark.construction.cutting import cut
from earmark.loaders.audio import load_mono, resample, wav_bytes
from earmark.loaders.clips import FileClip
from earmark.loaders.source import SAMPLES
from earmark.models.duplex.speech import by_energy
from tests.support import commands
from tests.support.building import RATE, read_sheet, recordings, silence, syllables, transcription
from tests.support.data import read_jsonl, write


def pieces(samples, longest, block=RATE):
    return list(cut((samples[at : at + block] for at in range(0, len(samples), block)), by_energy, longest))


def clips_of(tmp_path):
    return read_jsonl(tmp_path / "set" / "clips.jsonl")


def reasons(tmp_path):
    return {row["source"]: row["reason"] for row in read_sheet(tmp_path / "set" / "set_aside.csv")}


def test_a_long_recording_is_cut_at_its_longest_pause():
    samples = np.concatenate([syllables(0, 2), silence(0.4), syllables(1, 1), silence(1), syllables(2, 2)])
    assert [round(piece.start, 1) for piece in pieces(samples, 5)] == [0, 4.1]


def test_a_short_recording_keeps_its_pauses():
    [piece] = pieces(np.concatenate([silence(2), syllables(0), silence(3), syllables(1), silence(2)]), 15)
    assert len(piece.samples) / RATE == pytest.approx(5.5, abs=0.1)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from([0.5, 1, 3, 9]), st.sampled_from([0.2, 0.6, 4, 40])), min_size=1, max_size=9))
def test_cutting_keeps_all_speech_once_in_clips_that_fit(plan):
    parts = [part for seed, (talk, pause) in enumerate(plan) for part in (syllables(seed, talk), silence(pause))]
    samples, found = np.concatenate(parts), pieces(np.concatenate(parts), 4)
    assert max(len(piece.samples) for piece in found) <= 4 * RATE + 1
    assert all(a.start + len(a.samples) / RATE <= b.start + 1e-6 for a, b in pairwise(found))
    assert sum(np.count_nonzero(piece.samples) for piece in found) == np.count_nonzero(samples)


def test_the_voice_is_measured():
    def note(hertz, level):
        return level * np.sin(2 * np.pi * hertz * np.arange(RATE) / RATE).astype(np.float32)

    found = measure(np.concatenate([note(120, 0.0141), silence(0.5), note(240, 0.141)]), [(0, 1), (1.5, 2.5)])
    assert found["pitch_by_half_hz"] == pytest.approx([120, 240], rel=0.03)
    assert found["loudness_by_half_dbfs"] == [-40, -20]
    assert (found["pauses"], found["longest_pause_seconds"]) == (1, 0.5)


def test_sound_is_measured_and_stretched_without_numba():
    """Processes that start together spoil numba's cache, and whatever calls librosa then crashes."""
    code = """
import sys, types, numpy
from earmark.construction.acoustics import measure
from earmark.perturbations.sound import Speed
sound = numpy.sin(numpy.arange(16000, dtype="float32") / 10)
measure(sound, [(0, 1)]), Speed.change(types.SimpleNamespace(value=2), sound, 16000, None)
print("numba" in sys.modules)
"""
    assert commands.python(code).out.strip() == "False"


def test_a_whisper_has_no_pitch():
    samples, _ = load_mono(FileClip(SAMPLES / "hpsu" / "Audios" / "sample_en_whisper.wav"), RATE)
    assert measure(samples, [(0, len(samples) / RATE)])["median_pitch_hz"] is None


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"not audio", "not readable as audio"),
        (b"", "not readable as audio"),
        (wav_bytes(silence(2), RATE), "no speech"),
        (wav_bytes(silence(0), RATE), "no speech"),
        (wav_bytes(np.concatenate([silence(1), syllables(9, 0.375), silence(1)]), RATE), "less than half a second"),
        (wav_bytes(syllables(9) * np.nan, RATE, as_float=True), "not numbers"),
        (wav_bytes(syllables(0), RATE), "a duplicate of 00.wav"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_useless_file_is_set_aside_with_its_reason(build, tmp_path, content, reason):
    write(tmp_path / "clips" / "odd.wav", content)
    assert build()["clips"] == 5
    assert reason in reasons(tmp_path)["odd.wav"]


def test_the_table_counts_what_each_stage_kept(build, tmp_path):
    write(tmp_path / "clips" / "bad.wav", b"x")
    write(tmp_path / "clips" / "same.wav", wav_bytes(syllables(0), RATE))
    write(tmp_path / "clips" / "two.wav", wav_bytes(np.concatenate([syllables(7), silence(20), syllables(8)]), RATE))
    lines = [(line["stage"], line["clips"], line["kept"], line["set_aside"]) for line in build()["stages"]]
    assert lines[:4] == [("cut", 9, 8, 1), ("duplicates", 8, 7, 1), ("copies", 7, 7, 0), ("transcribe", 7, 7, 0)]
    assert lines[-2] == ("questions", 1, 1, 0)


def test_a_copy_in_another_format_is_a_duplicate(build, tmp_path):
    samples, file = syllables(7, 3), io.BytesIO()
    write(tmp_path / "clips" / "a.wav", wav_bytes(samples, RATE))
    quieter = resample(np.concatenate([silence(0.013), samples / 2]), RATE, 44_100)
    soundfile.write(file, np.stack([quieter, quieter], 1), 44_100, format="MP3")
    write(tmp_path / "clips" / "b.mp3", file.getvalue())
    build()
    assert reasons(tmp_path) == {"b.mp3": "a duplicate of a.wav at 0.0 s"}


def test_a_noisy_copy_stays_on_the_side_of_its_original(build, tmp_path):
    for number in range(6):
        samples = syllables(number, 3)
        noise = np.random.default_rng(0).normal(0, samples.std() / 2, len(samples))
        write(tmp_path / "pairs" / f"{number}.wav", wav_bytes(samples, RATE))
        write(tmp_path / "pairs" / f"{number}n.wav", wav_bytes(samples + noise, RATE))
    build(tmp_path / "pairs", question_share=0.5)
    sides = [clip["side"] for clip in clips_of(tmp_path)]
    assert (sides[::2], sides.count("hpsc")) == (sides[1::2], 6)


def test_no_speaker_or_recording_is_on_both_sides(build, tmp_path):
    recordings(tmp_path / "clips", 20)
    # The first two speakers share a recording, so their four clips go together.
    rows = "".join(f"{n:02d}.wav,s{n // 2},{'talk' if n in (1, 2) else ''}\n" for n in range(20))
    write(tmp_path / "clips" / "manifest.csv", "path,speaker,recording\n" + rows)
    for seed in range(4):
        shutil.rmtree(tmp_path / "set", ignore_errors=True)
        build(seed=seed)
        sides = [clip["side"] for clip in clips_of(tmp_path)]
        assert sides[::2] == sides[1::2]
        assert sides[0] == sides[2]
        assert sides.count("questions") in (4, 6)


def test_a_fifth_of_the_clips_become_questions(build, tmp_path):
    recordings(tmp_path / "clips", 20)
    assert build()["hpsc_pairs"] == 16


def test_one_voice_is_not_divided(build, tmp_path):
    write(tmp_path / "clips" / "metadata.csv", "file_name,speaker\n00.wav,Ann\n01.wav,ann\n")
    outcome = build()
    assert outcome["hpsc_pairs"] == 0


def test_a_manifest_may_name_a_file_that_is_gone(build, tmp_path):
    build(write(tmp_path / "list.jsonl", '{"Audio": "clips\\\\00.wav"}\n{"Audio": "gone.wav"}\n'))
    assert reasons(tmp_path) == {"gone.wav": "there is no such file"}


@pytest.mark.parametrize(
    ("text", "message"),
    [("name,speaker\n00.wav,a\n", "line 2: no value for path"), ("path,language\n00.wav,?\n", "line 2: language is")],
)
def test_a_bad_manifest_is_refused_before_any_call(build, tmp_path, endpoint, text, message):
    with pytest.raises(earmark.InputError, match=message):
        build(write(tmp_path / "clips" / "list.csv", text))
    assert endpoint.calls == []


def test_a_set_inside_the_recordings_is_not_taken_for_more(build, tmp_path):
    build(out=tmp_path / "clips" / "set")
    assert build(out=tmp_path / "clips" / "set")["stages"][0]["clips"] == 5


def test_chinese_is_told_by_its_script_and_joined_without_spaces(build, tmp_path, endpoint):
    usual = endpoint.reply
    endpoint.reply = lambda call: transcription("汤", "又", "凉了") if "audio/" in call.path else usual(call)
    build(language=None)
    assert {(clip["language"], clip["transcript"]) for clip in clips_of(tmp_path)} == {("zh", "汤又凉了")}


def test_clips_without_words_make_no_set(build, endpoint):
    endpoint.reply = lambda call: transcription("...")
    with pytest.raises(earmark.InputError, match=r"No clip came through.*heard no words"):
        build()
