"""Generated predictions and data at each benchmark's size."""

import json
import os
import random

from earmark.core.display import published_rows
from earmark.loaders.audio import load_mono, wav_bytes
from earmark.loaders.hpsu.records import TASKS
from earmark.loaders.mhb.tasks import TASKS as MHB_TASKS
from earmark.models.duplex.baseline import canned_reply
from tests.support.data import hpsu_plain, hpsu_record, mhb_record, question, sample_rows, tone, write, write_jsonl
from tools.perf import measure
from tools.perf.measure import earmark, sized
from tools.samples.mhb import write_set

_REPLIES = ["B"] * 4 + [
    "C.",
    "(B) {}",
    "The answer is B.",
    "Based on the audio, it is {}.",
    "<think>A or D?</think>B",
    "I cannot hear it.",
]
_MHB_CLASSES = dict(zip(MHB_TASKS, (2, 10, 2, 4, 5, 4, 5, 11, 12, 4, 6, 10, 3), strict=True))


def mmsu_rows(count, seed=0):
    tasks, guesser = published_rows("mmsu_tasks"), random.Random(seed)
    for number in range(count):
        options = {
            f"choice_{letter}": f"the {word} sound number {number}"
            for letter, word in zip("abcd", ("low", "high", "loud", "soft"), strict=True)
        }
        place = {key: value for key, value in tasks[number % len(tasks)].items() if key != "rows"}
        reply = guesser.choice(_REPLIES).format(options["choice_b"])
        yield question(number, **place, **options, answer_gt=options["choice_b"], response=reply)


def mmsu_results(folder, systems, count):
    """A result folder for each of several systems."""
    for seed in range(systems):
        path = write_jsonl(folder / f"model{seed}.jsonl", mmsu_rows(count, seed))
        earmark("score", "mmsu", path, "--out", folder / "runs" / path.stem)
    return sorted((folder / "runs").iterdir())


def mmsu_data(folder, count, seconds):
    """Each file is a hard link to one of a few, which saves disk and changes no work."""
    rows = list(mmsu_rows(count))
    write_jsonl(folder / "question" / "mmsu.jsonl", rows)
    paths = [folder / row["audio_path"].lstrip("/") for row in rows]
    for number, path in enumerate(paths):
        if number < 50:
            write(path, tone(seconds, hertz=200 + number))
        else:
            os.link(paths[number % 50], path)
    return paths


def hpsu_rows(count, unread_every=20):
    for number in range(count):
        task, needs_judge = TASKS[number % 16], unread_every and number % unread_every == 0
        fields = {"language": ("en", "zh")[number // 16 % 2]}
        if task in ("Description", "Subtext"):
            row, reply = (
                hpsu_plain(
                    task,
                    [f"True {number}.", "False."],
                    f"True {number}.",
                    "JB_eval",
                    number,
                    selected_field="right",
                    **fields,
                ),
                "Yes.",
            )
        elif task == "Emotions":
            row, reply = (
                hpsu_plain(task, ["Anger", "Fear", "Joy"], "Anger,Fear", "MC_eval", number, **fields),
                "I hear anger and fear.",
            )
        else:
            row, reply = (
                hpsu_record(number, **{"sub-category": task}, **fields),
                ("A", "I think the answer is Accuse.")[number % 3 == 0],
            )
        yield {**row, "prediction": f"Some sort of grumbling ({number})" if needs_judge else reply}


def mhb_rows(factor, skill=0.2, seed=0):
    """MHB's 6,128 rows times `factor`, answered rightly with probability `skill` and otherwise at random."""
    guesser = random.Random(seed)
    for task, facts in MHB_TASKS.items():
        labels = [f"class {letter}" for letter in "abcdefghijkl"[: _MHB_CLASSES[task]]]
        for number in range(sized(facts.instances) * factor):
            gold = labels[number % len(labels)]
            reply = gold if guesser.random() < skill else guesser.choice([*labels, "I cannot tell."])
            row = mhb_record(task, f"{number:05d}", f"{task}/{number}.wav", 100, labels=labels, gold=gold)
            yield {**row, "prediction": reply}


def mhb_data(folder, factor=1):
    write_set(folder, full=measure.SHARE == 1, scale=factor)


def duplex_data(folder, count):
    """Recordings with outputs beside them, in the dev layout."""
    rows = sample_rows("humdial")
    for number in range(count):
        row = rows[number % len(rows)]
        base = folder / row["language"] / row["scenario"] / f"{number:05d}"
        write(base.with_name(f"{base.name}_sentence.json"), json.dumps({"speech_segments": row["speech_segments"]}))
        for ending in (".wav", "_output.wav"):
            path = base.with_name(base.name + ending)
            if number < len(rows):
                samples = load_mono(row["audio"])[0]
                write(path, wav_bytes(samples if ending == ".wav" else canned_reply()[: len(samples)], 16_000))
            else:
                os.link(base.with_name(f"{number % len(rows):05d}{ending}"), path)
