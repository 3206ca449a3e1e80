"""Scores stay where release 0.2.0 put them. Change a figure in stored/scores.json only where it was wrong.

Each case there has a command, its exit status and some figures of its result. `{data}` is the folder of outside
files. An interval written as `{"about": [low, high]}` comes from resampling, so it may move a little.
"""

import json
import shlex
import shutil

import pytest

from tests.support.data import write
from tests.support.stored import STORED

CASES = json.loads((STORED / "scores.json").read_text(encoding="utf-8"))
# Real recordings of a user and a system: the scenario that each fits, and when the user speaks.
PAIRS = [
    ("pause", "pause_handling_example/1/input.wav", "pause_handling_example/1/output.wav", [(0, 4.72)]),
    ("pause", "smooth_turn_taking_example/1/input.wav", "smooth_turn_taking_example/1/output.wav", [(0, 2)]),
    (
        "shift",
        "user_interruption_example/1/input.wav",
        "user_interruption_example/1/output.wav",
        [(0.1, 3.6), (11.1, 13.2)],
    ),
    ("ask", "blind/test/test-000001.wav", "blind/test-000001_output.wav", [(0.9, 5.2), (10.1, 17.1)]),
]


def lay_out_pairs(source, folder):
    for number, (scenario, heard, said, spans) in enumerate(PAIRS):
        segments = [{"xmin": start, "xmax": end, "text": "Speech."} for start, end in spans]
        row = folder / "pairs" / "inputs" / "test" / "en_test_nondev" / scenario / f"real_{number}"
        write(row.with_suffix(".json"), json.dumps({"speech_segments": segments}))
        shutil.copy(source / heard, row.with_suffix(".wav"))
        write(folder / "pairs" / "outputs" / "en" / scenario / f"{row.name}_output.wav", (source / said).read_bytes())


def moved(recorded, found, path="result"):
    """Each recorded figure that the result lacks or gives otherwise."""
    if isinstance(recorded, dict) and "about" in recorded:
        low, high = recorded["about"]
        recorded = pytest.approx([low, high], abs=0.05 * (high - low) + 1e-6)
    elif isinstance(recorded, dict) and isinstance(found, dict):
        return [each for key in recorded for each in moved(recorded[key], found.get(key, "absent"), f"{path}.{key}")]
    elif not isinstance(recorded, dict):
        recorded = pytest.approx(recorded, abs=1e-6)
    return [] if found == recorded else [f"{path} was {recorded} and is {found}"]


@pytest.mark.parametrize(
    "case",
    [pytest.param(case, id=name, marks=[pytest.mark.extras] * ("silero" in name)) for name, case in CASES.items()],
)
def test_a_score_stays_as_recorded(case, request, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = shlex.split(case["command"])
    if "pairs/outputs" in words:
        lay_out_pairs(request.getfixturevalue("conformance") / "humdial", tmp_path)
    if "mmar-newest" in words:
        newest = request.getfixturevalue("conformance") / "mmar" / "MMAR-meta.first60.jsonl"
        write(tmp_path / "mmar-newest" / "MMAR-meta.jsonl", newest.read_bytes())
    if "{data}" in case["command"]:
        words = [word.replace("{data}", str(request.getfixturevalue("conformance"))) for word in words]
    outcome = cli(*words, "--json")
    assert outcome.status == case["status"], outcome.err
    assert moved(case["figures"], outcome.json) == []
