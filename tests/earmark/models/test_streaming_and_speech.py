import json

import numpy as np
import pytest

import earmark
from earmark.loaders.audio import audio_info, load_mono, wav_bytes
from earmark.loaders.clips import BytesClip, FileClip
from earmark.models import Request, Turn
from earmark.models.duplex.speech import merged, open_detector
from earmark.models.duplex.streaming import DuplexSystem
from earmark.models.duplex.transcription import Transcriber
from tests.support.data import read_jsonl, tone, write


def test_speech_starts_and_stops_after_the_chunk_that_caused_it():
    script = iter([None, np.ones(4000), None, "stop", None])
    request = Request("1", (Turn("user", "", BytesClip(wav_bytes(np.zeros(8000), 16_000))),))
    [reply] = DuplexSystem(lambda chunk: next(script), {"chunk_seconds": 0.1}).answer([request])
    spoken = load_mono(BytesClip(reply.audio))[0]
    assert (len(spoken), np.flatnonzero(spoken)[[0, -1]].tolist()) == (8000, [3200, 6399])


def test_gaps_at_the_limit_merge():
    assert merged([(0, 1), (1.6, 2), (2.61, 3)], 0.6) == [(0, 2), (2.61, 3)]


class Echo:
    sampling_rate = 24_000

    def process(self, chunk):
        return chunk


def test_a_system_is_recorded_at_its_own_rate_on_the_inputs_timeline(tmp_path):
    result = earmark.run("humdial", Echo, tmp_path, sample=True, limit=10, vad="energy")
    assert (result["n"], result["failed"]) == (10, 0)
    for row in read_jsonl(tmp_path / "predictions.jsonl"):
        info = audio_info((tmp_path / row["prediction"]["audio"]).read_bytes())
        assert (info.rate, info.seconds) == (24_000, pytest.approx(row["final_duration"], abs=0.01))


def test_the_baseline_waits_out_its_patience_and_its_submission_scores_the_same(tmp_path, cli):
    result = earmark.run("humdial", "baseline", tmp_path / "run", sample=True, vad="energy")
    assert 0.5 < result["response_latency"] < 0.9 and result["stop_latency"] < 0.3
    assert cli("export", "humdial", "--submission", tmp_path / "run", "--out", tmp_path / "out").status == 0
    assert earmark.score("humdial", tmp_path / "out", sample=True, vad="energy")["official"] == result["official"]


def test_a_system_that_raises_fails_its_rows(tmp_path):
    result = earmark.run("humdial", lambda chunk: 1 / 0, tmp_path, sample=True, limit=2, vad="energy")
    assert (result["failed"], result["n"]) == (2, 0)


def test_the_blind_set_runs_and_packs_but_has_no_score(tmp_path, cli):
    for name in ("test/test-000001", "test/test-003126", "clean/clean-000001"):
        write(tmp_path / "HD-Track2-Test" / f"{name}.wav", tone())
    result = earmark.run("humdial", "baseline", tmp_path / "run", data_dir=tmp_path / "HD-Track2-Test", vad="energy")
    assert result["score"] is None and any("no labels" in warning for warning in result["warnings"])
    cli("export", "humdial", "--submission", tmp_path / "run", "--out", tmp_path / "out")
    packed = sorted(
        path.relative_to(tmp_path / "out/HD-Track2").as_posix() for path in (tmp_path / "out").rglob("*.wav")
    )
    assert packed == ["clean/clean-000001_output.wav", "test/test-000001_output.wav"]


@pytest.mark.extras
def test_segments_equal_the_silero_packages(conformance):
    import silero_vad
    import torch

    model, detector, paths = (
        silero_vad.load_silero_vad(),
        open_detector("silero"),
        sorted((conformance / "humdial").rglob("*.wav")),
    )
    assert len(paths) >= 6
    for path in paths:
        samples = load_mono(FileClip(path), 16_000)[0]
        theirs = silero_vad.get_speech_timestamps(torch.from_numpy(samples), model)
        assert detector.detect(samples) == [(span["start"] / 16_000, span["end"] / 16_000) for span in theirs] != []


@pytest.mark.extras
def test_whispers_first_word_times_match_the_supplied_ones(conformance):
    transcriber, detector, errors = Transcriber("hf:openai/whisper-tiny"), open_detector("silero"), []
    for path in sorted((conformance / "humdial").rglob("output.wav")):
        samples = load_mono(FileClip(path), 16_000)[0]
        speech = merged(detector.detect(samples), 0.5)
        starts = [chunk["timestamp"][0] for chunk in json.loads(path.with_suffix(".json").read_text())["chunks"]]
        # One supplied transcript opens with a word in the silence, and one omits the first answer.
        # So compare the first word of the first stretch of speech that the supplied transcript covers.
        supplied, stretch = next((t, span) for t in starts for span in speech if span[0] - 0.3 <= t <= span[1])
        errors.append(transcriber.words(samples, [stretch], "en")[0].start - supplied)
    assert errors == pytest.approx([0] * 3, abs=0.15)
