"""HPSC: recordings with descriptions, for training. It loads as a dataset, and has nothing to run or score."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn

from earmark.benchmarks.hpsu.built import built_set
from earmark.core.benchmark import Benchmark
from earmark.core.data import Card, Data
from earmark.core.example import Example
from earmark.core.grader import Grader
from earmark.errors import InputError
from earmark.loaders import Row
from earmark.loaders.source import Source
from earmark.settings import Text, setting


@dataclass(frozen=True)
class DataSettings:
    repo: Text | None = setting(None, "the Hub repository that holds the pairs")
    audio_column: Text | None = setting(None, "the column of audio (default: audio)")
    text_column: Text | None = setting(None, "the column of descriptions (default: description)")
    messages: bool = setting(False, "a conversation for fine-tuning, in place of the prompt")


def _refuse(*given: Any, **more: Any) -> NoReturn:
    raise InputError(
        "hpsc is training data, with nothing to run or score.", remedy='Open it with load_dataset("hpsu", "hpsc").'
    )


class _NoGrader(Grader):
    __call__ = check = _refuse


def _rows(source: Source) -> list[Row]:
    from earmark.loaders.hpsu.hpsc import read_pairs

    return _refuse() if source.purpose == "score" else list(read_pairs(source))


def _example(row: Row) -> Example:
    return Example(row, reference=row["description"], labels={"set": row.get("built_set")})


def training_pairs(card: Card) -> Benchmark:
    builder = "earmark.datasets_scripts.hpsu.hpsu"
    data = Data(_rows, _refuse, _example, settings=DataSettings, has_sample=True, builder=builder)
    declared = Benchmark("hpsu", data, _NoGrader(), [], config="hpsc", card=card)
    return replace(declared, for_set=partial(built_set, declared))
