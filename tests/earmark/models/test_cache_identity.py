import hashlib
import shutil

import numpy as np
import pytest

import earmark
from earmark.models.duplex.transcription import Transcriber
from earmark.support.storage import Cache, digest
from tests.support.data import hpsu_record, write, write_jsonl
from tests.support.local_models import tiny_models


@pytest.mark.extras
def test_a_judge_folder_that_is_overwritten_rules_afresh(tmp_path):
    folder, file = tmp_path / "judge", write_jsonl(tmp_path / "p.jsonl", [hpsu_record(0, prediction="grumbling")])

    def calls(seed=None):
        if seed is not None:
            tiny_models().build("qwen2_audio", folder, seed)
        judge = earmark.score("hpsu", file, judge_model=f"hf:{folder}")["judge"]
        assert judge["rows"] == 1
        return judge["calls"]

    assert [calls(0), calls(), calls(1), calls(0)] == [1, 0, 1, 0]


def test_transcripts_from_the_first_release_go_to_the_first_weights_seen(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    folder, samples = tmp_path / "whisper", np.ones(16_000, np.float32)
    key = digest([hashlib.sha256(samples.tobytes()).hexdigest(), "en"])
    Cache("transcripts", [f"hf:{folder}", None]).put(key, [["hello", 0.0, 0.5]])  # as Earmark 0.1 kept it

    def is_cached():
        return Transcriber(f"hf:{folder}").has_heard(samples, [(0, 1)], "en")

    write(folder / "model.safetensors", "first")
    assert is_cached()
    write(folder / "model.safetensors", "the second")
    assert not is_cached()
    write(folder / "model.safetensors", "first")
    assert is_cached()
    shutil.rmtree(folder)
    assert is_cached()
