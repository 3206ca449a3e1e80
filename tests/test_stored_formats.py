"""What users stored must open in every later release. Never regenerate tests/stored; add to it."""

import json
import os
import shutil
from pathlib import Path

import pytest

import earmark
from earmark.storage import Cache

STORED = Path(__file__).parent / "stored" / "v1"


@pytest.mark.parametrize("name", ["mmsu", "hpsu", "mhb"])
def test_a_version_1_run_folder_scores_and_resumes(name, tmp_path):
    folder = shutil.copytree(STORED / name, tmp_path / name)
    stored, before = json.loads((folder / "result.json").read_text()), (folder / "predictions.jsonl").read_bytes()
    for result in (earmark.score(name, folder), earmark.run(name, "random", folder, sample=True, limit=3)):
        assert stored.keys() <= result.keys()
        assert [result[key] for key in ("score", "n", "official")] == [
            stored[key] for key in ("score", "n", "official")
        ]
    assert (folder / "predictions.jsonl").read_bytes() == before


def test_a_version_1_cache_opens():
    shutil.copytree(STORED / "cache", Path(os.environ["HF_HOME"], "earmark"))
    assert Cache("judge", ["openai:judge", {}, "http://localhost:8000/v1"]).get("a prompt's hash") == {
        "verdict": "right"
    }
