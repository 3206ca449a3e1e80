"""Each function yields findings, given a scratch folder."""

import os
from unittest.mock import patch

import soundfile

from tests.support.data import write_jsonl
from tools.perf import generated
from tools.perf.measure import Finding, against, earmark, medians, python, sized, timed


def score_mmsu(folder):
    path = write_jsonl(folder / "p.jsonl", generated.mmsu_rows(sized(5000)))
    attempts = [lambda: earmark("score", "mmsu", path).seconds, lambda: python("-c", "import datasets").seconds]
    # Both sides start from compiled bytecode, as installed packages do. A first round writes it.
    with patch.dict(os.environ, PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(folder / "bytecode")):
        for attempt in attempts:
            attempt()
        ours, theirs = medians(*attempts)
    yield against("`score mmsu`, 5,000 rows", ours, "`import datasets`", theirs, 0.5)


def table_of_30(folder):
    runs = generated.mmsu_results(folder, sized(30), sized(5000))
    table, score = medians(
        lambda: earmark("table", *runs, "--out", folder / "table.tex").seconds,
        lambda: earmark("score", "mmsu", folder / "model0.jsonl").seconds,
    )
    yield against("`table`, 30 runs of 5,000 rows", table, "one `score`", score, 3)


def compare_mhb(folder):
    files = [write_jsonl(folder / f"{n}.jsonl", generated.mhb_rows(1, skill, n)) for n, skill in enumerate((0.2, 0.22))]
    [seconds] = medians(lambda: earmark("compare", *files, "--benchmark", "mhb").seconds)
    yield Finding("`compare` on MHB, 6,128 rows", f"{seconds:.2f} s", "2 s", seconds <= 2)


def decode(folder):
    import datasets

    import earmark as package

    package.register()
    datasets.disable_progress_bars()
    paths = generated.mmsu_data(folder, sized(2000), seconds=5)
    rows = datasets.load_dataset("mmsu", data_dir=folder, split="test", cache_dir=folder / "cache")
    ours, bare = medians(
        lambda: timed(lambda: [len(row["audio"]["array"]) for row in rows]),
        lambda: timed(lambda: [len(soundfile.read(path, dtype="float32")[0]) for path in paths]),
    )
    yield against("Decoding 2,000 WAV clips of 5 s", ours, "a soundfile loop", bare, 1.3)


# What a user would write: the same rule for the sound, with numpy's reader, one file after another.
_PLAIN_LOOP = """
import json, pathlib, sys, numpy, soundfile
from earmark.loaders.mhb.sound import Shape, to_sound
root = pathlib.Path(sys.argv[1])
for number, row in enumerate(map(json.loads, (root / "meta_data.jsonl").open())):
    path = root / row["input_ts"]["path"]
    if path.suffix in (".csv", ".npy"):
        read = numpy.genfromtxt if row["task_name"] == "LEAVES" else numpy.loadtxt
        signal = numpy.load(path).T if path.suffix == ".npy" else read(path, delimiter=",")
        soundfile.write(root / f"{number}.wav", *to_sound(signal.reshape(len(signal), -1), "", Shape.of(row)))
"""


def convert(folder):
    generated.mhb_data(folder)
    ours, alone, plain = medians(
        lambda: earmark("convert", "--data", folder).seconds,
        lambda: earmark("convert", "--data", folder, "--workers", 1).seconds,
        lambda: python("-c", _PLAIN_LOOP, folder).seconds,
    )
    measured = f"{plain / ours:.1f}x a plain loop ({ours:.1f} s, {plain:.1f} s); {alone / ours:.1f}x `--workers 1`"
    yield Finding("`convert`, 3,428 signals", measured, "1.6x", plain >= 1.6 * ours)


def detect_speech(folder):
    import silero_vad
    import torch

    from earmark.models.duplex.speech import open_detector
    from earmark.support.calls import for_each

    generated.duplex_data(folder, sized(100))
    paths, model, detector, theirs, ours = (
        sorted(folder.rglob("*.wav")),
        silero_vad.load_silero_vad(),
        open_detector("silero"),
        {},
        {},
    )

    def per_file():
        for path in paths:
            spans = silero_vad.get_speech_timestamps(torch.from_numpy(soundfile.read(path, dtype="float32")[0]), model)
            theirs[path] = [(span["start"] / 16_000, span["end"] / 16_000) for span in spans]

    def detect(path):
        ours[path] = detector.detect(soundfile.read(path, dtype="float32")[0])

    quick, slow = medians(lambda: timed(lambda: for_each(paths, detect, os.cpu_count())), lambda: timed(per_file))
    measured = f"{slow / quick:.1f}x silero-vad's loop ({quick:.1f} s, {slow:.1f} s)"
    measured += "; same segments" if ours == theirs else "; other segments"
    yield Finding("Speech detection, 200 files", measured, "3x; same segments", slow >= 3 * quick and ours == theirs)
