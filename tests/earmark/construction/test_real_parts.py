"""What the `build` extra adds: DNSMOS, the denoiser and video, with Whisper and real speech."""

import base64
import io
import shutil

import numpy as np
import pytest

import earmark
from earmark.construction import acoustics
from earmark.loaders.audio import decode, load_mono, wav_bytes
from earmark.loaders.clips import FileClip
from earmark.loaders.hpsu.records import TASKS
from earmark.loaders.source import SAMPLES
from tests.support.building import RATE, read_json, read_sheet, silence, stage_of, syllables, write_video
from tests.support.data import read_jsonl, write

pytestmark = pytest.mark.extras


def speech(path):
    return load_mono(FileClip(path), RATE)[0]


def noisy(samples, decibels):
    level = np.sqrt(np.mean(samples[np.abs(samples) > 0.01] ** 2)) * 10 ** (-decibels / 20)
    return wav_bytes(samples + np.random.default_rng(0).normal(0, level, len(samples)), RATE)


def brightness(part):
    from PIL import Image

    return np.mean(Image.open(io.BytesIO(base64.b64decode(part["image_url"]["url"].partition(",")[2]))))


@pytest.fixture
def videos(tmp_path):
    (tmp_path / "videos").mkdir()
    write_video(tmp_path / "videos" / "a.mp4", np.concatenate([silence(4.25), syllables(0, 3.5), silence(1)]))
    return tmp_path / "videos"


def test_each_description_is_checked_by_the_other_sense(build, videos, endpoint, tmp_path):
    build(videos, vision_model="openai:viewer")
    [clip], calls = read_jsonl(tmp_path / "set" / "clips.jsonl"), {stage_of(call): call for call in endpoint.calls}
    assert (calls["check_by_eye"].body["model"], calls["check_by_ear"].body["model"]) == ("viewer", "listener")
    assert clip["heard"] in calls["check_by_eye"].text
    assert clip["seen"] in calls["check_by_ear"].text
    assert all(clip[caption] in calls["fuse"].text for caption in ("audio_caption", "visual_caption"))


def test_the_frames_are_those_of_the_clip(build, videos, endpoint):
    build(videos, vision_model="openai:viewer")
    [call] = [call for call in endpoint.calls if stage_of(call) == "look"]
    assert [brightness(part) / 20 for part in call.parts[:-1]] == pytest.approx([4.5, 5.5, 6.5, 7.5], abs=0.3)


def test_video_without_a_vision_model_is_only_heard(build, videos):
    outcome = build(videos)
    assert outcome["by_task"]["Visual"]["questions"] == 0


def test_a_function_sees_the_frames_or_is_refused(build, videos, tmp_path):
    with pytest.raises(earmark.EarmarkError, match="parameter named `images`"):
        build(videos, vision_model=lambda prompt: "A smile.")
    build(videos, vision_model=lambda images: f"{len(images)} frames.")
    assert read_jsonl(tmp_path / "set" / "clips.jsonl")[0]["seen"] == "4 frames."


def test_a_damaged_video_is_set_aside(build, videos, tmp_path):
    write(videos / "cut.mp4", (videos / "a.mp4").read_bytes()[:3000])
    assert build(videos)["clips"] == 1
    assert "not readable" in read_sheet(tmp_path / "set" / "set_aside.csv")[0]["reason"]


def test_denoising_restores_the_voice_where_it_was():
    clean = speech(SAMPLES / "hpsu" / "Audios" / "sample_en_angry.wav")
    restored = acoustics.denoised(decode(noisy(clean, 5))[0][:, 0])
    assert np.corrcoef(clean, restored)[0, 1] > 0.9


def test_a_denoiser_that_makes_it_worse_is_overruled(build, tmp_path, monkeypatch):
    monkeypatch.setattr(acoustics, "denoised", lambda samples: np.sign(samples) / 2)
    build(SAMPLES / "hpsu" / "Audios" / "sample_en_angry.wav", quality_threshold=5)
    [clip] = read_jsonl(tmp_path / "set" / "clips.jsonl")
    assert (clip["is_denoised"], clip["quality"]) == (False, clip["quality_before"])


def test_real_speech_becomes_a_benchmark_that_is_run_and_scored(conformance, models, tmp_path):
    real, folder = conformance / "humdial", tmp_path / "clips"
    turn = speech(real / "smooth_turn_taking_example" / "1" / "input.wav")
    write(folder / "clean.wav", wav_bytes(turn, RATE))
    write(folder / "noisy.wav", noisy(turn, 8))
    write(folder / "hiss.wav", wav_bytes(np.random.default_rng(0).normal(0, 0.1, 2 * RATE), RATE))
    write_video(folder / "video.mp4", speech(real / "pause_handling_example" / "1" / "input.wav"))
    shutil.copy(real / "user_interruption_example" / "1" / "input.wav", folder / "long.wav")
    rows = "clean.wav,Welsh,30,f\nnoisy.wav,Welsh,30,f\nvideo.mp4,Irish,50,m\nlong.wav,,,\nhiss.wav,,,\n"
    write(folder / "manifest.csv", "path,accent,age,gender\n" + rows)
    settings = {**models, "asr": "hf:openai/whisper-tiny", "vision_model": "openai:viewer", "language": "en"}
    earmark.build(folder, tmp_path / "set", question_share=1, clip_seconds=10, **settings)

    clips = read_jsonl(tmp_path / "set" / "clips.jsonl")
    assert [clip["source"] for clip in clips] == ["clean.wav", "noisy.wav", "video.mp4", "long.wav", "long.wav"]
    assert clips[1]["quality_before"] + 0.2 < clips[1]["quality"]
    assert all(80 < clip["measures"]["median_pitch_hz"] < 300 for clip in clips if clip["source"] != "video.mp4")
    said = read_json(real / "smooth_turn_taking_example" / "1" / "transcription.json")
    spoken = {word["text"].lower().strip(".,?") for speaker in said for word in speaker["item"]}
    assert {word.strip(".,?") for word in clips[0]["transcript"].lower().split()} <= spoken
    result = earmark.run("hpsu", "random", tmp_path / "run", data_dir=tmp_path / "set")
    assert (set(result["by_task"]), result["failed"]) == (set(TASKS), 0)
