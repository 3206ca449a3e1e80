"""Whose replies a file or a run holds, so that runs of different configs are paired only if they are one model's."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from earmark.benchmarks.base import Benchmark, Evaluation
from earmark.errors import Message
from earmark.evaluation.predictions import Predictions

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_A-Za-z]+")
# These say what a file holds, and nothing of who wrote it.
_FILLER = re.compile(r"std|data|(pred|prediction|result|output|response|prompt|hint|injection|induction)s?|replies")
_SHORTEST_ABBREVIATION = 3


def _names_config(benchmark: Benchmark, word: str) -> bool:
    return len(word) >= _SHORTEST_ABBREVIATION and any(c.casefold().startswith(word) for c in benchmark.configs)


def _is_telling(benchmark: Benchmark, word: str) -> bool:
    word = word.casefold()
    return not (word == benchmark.name or _FILLER.fullmatch(word) or _names_config(benchmark, word))


def _telling_words(benchmark: Benchmark, text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD.findall(text) if _is_telling(benchmark, word))


def author_of(run: Evaluation) -> tuple[object, ...]:
    """Equal for two runs only if they differ in nothing but the config. A file that names no model goes by its path."""
    model = run.result.get("model")
    folder = str(run.path.resolve().parent) if run.path and not model else ""
    name = run.name if model else re.sub(r" \[[^]]*\]$", "", run.name)  # the brackets only repeat part of the path
    return model, _telling_words(run.benchmark, folder), _telling_words(run.benchmark, name)


def author_name(run: Evaluation) -> str:
    """The run's name without its config: `qwen` for `qwen_standard`."""
    name = run.name
    for found in reversed(list(_WORD.finditer(name))):
        if found[0].casefold() in (run.benchmark.config.casefold(), "std"):
            name = name[: found.start()].rstrip("_-. ") + name[found.end() :]
    return re.sub(r"^\[(.*)\]$", r"\1", name.replace("()", "").strip("_-. ")) or run.name


def is_nameless(run: Evaluation) -> bool:
    """Whether only its folder tells whose it is, as for a file called `predictions.jsonl`."""
    return bool(run.path) and not run.result.get("model") and not _telling_words(run.benchmark, run.name)


def _by_name(benchmark: Benchmark, one: Path, other: Path) -> bool:
    """Whether two files' paths show that they are of different models."""
    if not any(_names_config(benchmark, word.casefold()) for word in _WORD.findall(f"{one.stem} {other.stem}")):
        return False  # the names may differ only to tell the configs apart
    first, second = (_telling_words(benchmark, path.stem) for path in (one, other))
    if not (first or second):
        first, second = (_telling_words(benchmark, str(path.resolve().parent)) for path in (one, other))
    return bool(first and second and first != second)


def doubts_on_pairing(sets: Sequence[Predictions]) -> Iterator[str]:
    """For files that name no model and were given as one model's, a config each. Names are a hint, never proof."""
    for one, other in combinations(sets, 2):
        first, second = one.paths[0], other.paths[0]
        if not (one.model or other.model) and _by_name(one.benchmark, first, second):
            names = " and ".join(f"NAME_{each.benchmark.config}{each.paths[0].suffix}" for each in (one, other))
            yield Message(
                f"DIFFERENT MODELS? {first} and {second} are paired as one model's, but their names say otherwise.",
                f"If they are one model's, call them {names}. If not, score each model on its own.",
            )
