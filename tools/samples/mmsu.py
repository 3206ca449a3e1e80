"""Writes the MMSU sample: our own questions on synthetic speech, in the Hub's Parquet layout.

python -m tools.samples.mmsu
"""

from __future__ import annotations

import random
from collections.abc import Iterator

import numpy as np
import pyarrow
import pyarrow.parquet

from earmark.core.display import published_rows
from earmark.loaders.audio import Samples
from earmark.loaders.mmsu import CHOICES, TAXONOMY
from earmark.loaders.source import SAMPLES
from tools.samples.voices import encode, espeak, piper, silence, spaced

# A task, its audio, the question, and the options with the right one first.
Question = tuple[str, Samples, str, list[str | None]]


def perception() -> Iterator[Question]:
    yield ("content_grounding", piper("The last ferry leaves the harbour at nine."), "What leaves the harbour?",
           ["A ferry", "A train", "A fishing boat", "A bus"])  # fmt: skip
    yield ("disfluency_detection", piper("Please water the plants on Sunday."), "Which disfluency does the speaker make?",
           ["None", "A repeated word", "A filled pause", "A restart"])  # fmt: skip
    turns = spaced(espeak("Is it raining?"), piper("Only a little."), espeak("Then let us walk."))
    yield "dialogue_turn_counting", turns, "How many turns does the dialogue have?", ["3", "2", "4", "5"]
    yield ("near_homophone_perception", piper("She painted the sheep."), "Which word ends the sentence?",
           ["sheep", "ship", "sheet", "shape"])  # fmt: skip
    paused = spaced(piper("Bring the blue"), piper("folder tomorrow."), gap=1.1)
    yield (
        "pause_perception",
        paused,
        "After which word does the speaker pause?",
        ["blue", "bring", "folder", "the"],
    )
    yield (
        "syllable_perception",
        piper("Umbrella."),
        "How many syllables does the word have?",
        ["three", "two", "four", "one"],
    )
    word = piper("Good morning.")
    yield ("volume_comparison", spaced(0.08 * word, 1.5 * word, 0.4 * word), "The greeting comes three times. How loud is each?",
           ["low-high-medium", "high-low-medium", "medium-high-low", "low-medium-high"])  # fmt: skip
    paces = spaced(*(espeak("Open the gate.", speed=speed) for speed in (300, 190, 110)))
    yield ("speed_comparison", paces, "The order comes three times. How fast is each?",
           ["fast-medium-slow", "slow-medium-fast", "medium-fast-slow", "fast-slow-medium"])  # fmt: skip
    yield ("gender_prediction", piper("My keys are on the kitchen table."), "Does the voice sound female or male?",
           ["female", "male", None, None])  # fmt: skip


def reasoning() -> Iterator[Question]:
    yield ("intent_detection", piper("Could you book me a table for two tonight?"), "What does the speaker want?",
           ["To reserve a table", "To buy a book", "To cancel an order", "To ask the way"])  # fmt: skip
    yield ("logical_reasoning", piper("The oak is taller than the elm. The pine is taller than the oak."),
           "Which tree is the tallest?", ["The pine", "The oak", "The elm", "They are the same height"])  # fmt: skip
    yield ("casual_reasoning", piper("I missed the bus because my alarm never rang."), "Why did the speaker miss the bus?",
           ["The alarm failed", "The bus came early", "The road was closed", "The ticket was lost"])  # fmt: skip
    yield ("homophone_based_reasoning", piper("Add two cups of flour to the bowl."), "Which word sounds like one in the sentence?",
           ["flower", "floor", "flair", "flyer"])  # fmt: skip
    yield ("idiom_reasoning", piper("That exam was a piece of cake."), "What does the speaker mean?",
           ["It was easy", "It was about baking", "It was short", "It was unfair"])  # fmt: skip
    yield ("polysemy_reasoning", piper("We fished from the bank all day."), "Which meaning does the fifth word have?",
           ["The edge of a river", "A place for money", "A row of switches", "A tilt in flight"])  # fmt: skip
    yield ("sarcasm_detection", piper("Wonderful. Another flat tyre. Just what I needed."), "Is the speaker sarcastic?",
           [None, "Yes", None, "No"])  # fmt: skip
    yield ("synthetic_speech_detection", espeak("Your parcel has arrived."), "Is this a person or a speech synthesiser?",
           ["A synthesiser", "A person", None, None])  # fmt: skip
    yield ("emotional_context_reasoning", piper("I passed! I cannot wait to tell my parents!"), "What has most likely happened?",
           ["Exam results came out", "A pet went missing", "A flight was cancelled", "A bill is overdue"])  # fmt: skip


def main() -> None:
    places = {row["task_name"]: row for row in published_rows("mmsu_tasks")}
    containers, shuffler, rows = ["MP3", "OGG", "MP3", "FLAC", "MP3", "WAV"], random.Random(0), []
    for number, (task, samples, question, options) in enumerate([*perception(), *reasoning()]):
        answer = next(option for option in options if option)
        offered = shuffler.sample([option for option in options if option], sum(map(bool, options)))
        container, name = containers[number % len(containers)], f"{task}_sample-{number:02d}"
        padded = np.concatenate([silence(0.1), samples, silence(0.1)])
        rows.append(
            {
                "id": name,
                "task_name": task,
                "audio": {"bytes": encode(padded, container), "path": f"{name}.{container.lower()}"},
                "question": question,
                **{column: option and offered.pop() for column, option in zip(CHOICES.values(), options, strict=True)},
                "answer_gt": answer,
                **{column: places[task][column] for column in TAXONOMY},
            }
        )
    path = SAMPLES / "mmsu" / "data" / "train-00000-of-00001.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path, compression="zstd")


if __name__ == "__main__":
    main()
