"""Small data sets in each benchmark's own layout."""

import io
import json
import shutil

import numpy as np
import soundfile

from earmark.benchmarks.registry import load_benchmark
from earmark.loaders.source import SAMPLES, Source


def tone(seconds=0.2, rate=16_000, hertz=440, container="WAV", channels=1):
    samples = 0.3 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)
    file = io.BytesIO()
    soundfile.write(file, np.tile(samples[:, None], channels), rate, format=container)
    return file.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_jsonl(path, rows):
    return write(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def copy_sample(name, folder):
    return shutil.copytree(SAMPLES / name, folder / name.replace("/", "-"))


def sample_rows(name, config=None):
    return [example.row for example in load_benchmark(name, config).load(Source(sample=True))]


def question(number=0, **fields):
    """An MMSU record whose right answer is B."""
    return {
        "id": f"q{number:04d}",
        "task_name": ("accent_identification", "age_prediction", "idiom_reasoning")[number % 3],
        "audio_path": f"/audio/q{number:04d}.wav",
        "question": f"Question {number}?",
        "choice_a": "cat",
        "choice_b": "dog",
        "choice_c": "owl",
        "choice_d": "cow",
        "answer_gt": "dog",
        "category": "Perception",
        "sub-category": "Linguistics",
        "sub-sub-category": "Phonology",
        "linguistics_sub_discipline": "Prosody",
        **fields,
    }


def mmsu_folder(folder, questions=6, seconds=0.2):
    """MMSU's older layout."""
    rows = [question(number) for number in range(questions)] if isinstance(questions, int) else questions
    write_jsonl(folder / "question" / "mmsu.jsonl", rows)
    for number, row in enumerate(rows):
        write(folder / row["audio_path"].lstrip("/"), tone(seconds, hertz=200 + number))
    return folder


def choices_folder(folder, questions=4):
    """A set of the user's own, whose right answer is A."""
    lines = [f"{number},{number}.wav,Pitch?,low,mid,high,low\n" for number in range(questions)]
    write(folder / "manifest.csv", "id,audio,question,option_a,option_b,option_c,answer\n" + "".join(lines))
    for number in range(questions):
        write(folder / f"{number}.wav", tone(hertz=200 + number))
    return folder


def hpsu_record(number=0, **fields):
    """A graded record whose right answer is A."""
    options = ["Complain", "Accuse", "Inform", "Thanks"]
    return {
        "id": f"{number:05d}",
        "audio_path": f"Audios/{number:05d}.wav",
        "category": "Discourse Context",
        "sub-category": "Intent",
        "question": f"What does speaker {number} want?",
        "choice": options,
        "attributes": dict(zip(("true", "similar", "middle", "opposite"), options, strict=True)),
        "answer": "Complain",
        "metric": "SC_type_eval",
        "language": "en",
        **fields,
    }


def hpsu_plain(task, choice, answer, metric="SC_notype_eval", number=0, **fields):
    return hpsu_record(
        number, choice=choice, answer=answer, attributes="", metric=metric, **{"sub-category": task}, **fields
    )


def mhb_record(task, name, path, length, channels=1, rate=100, labels=("x", "y"), gold=None, detail=(), **meta_data):
    return {
        "task_name": task,
        "dataset_name": task,
        "id": name,
        "data_type": path.rpartition(".")[2],
        "input_ts": {
            "num_channel": channels,
            "channel_detail": list(detail),
            "path": path,
            "length": length,
            "timestamps": [],
            "fs": rate,
        },
        "input_text": "Classify.",
        "gt_text": f"The classification result is: {gold or labels[0]}",
        "gt_result": {"class_list": list(labels), "gt_class": [gold or labels[0]]},
        "meta_data": meta_data,
    }


def without_origin(result):
    """A result's figures, without the keys that say what produced them."""
    return {key: value for key, value in result.items() if key not in ("name", "model", "setup", "signature", "usage")}
