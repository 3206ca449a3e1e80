"""What a benchmark is, and where its rows come from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from earmark.benchmarks.base.options import Option, Stage
from earmark.errors import InputError, counted, name_some, warn
from earmark.loaders.clips import clips_in, without_clips
from earmark.loaders.source import Source
from earmark.results import DataRow, Row
from earmark.settings import is_set, take
from earmark.support.storage import digest

_ROWS_PER_PART = 128


@dataclass(frozen=True)
class Part:
    """Some consecutive rows. `stamp` changes whenever they or their audio do."""

    stamp: str
    load: Callable[[], Iterable[Row]]


@dataclass(frozen=True)
class Question:
    """A row as a multiple-choice question, which a benchmark's `question` returns."""

    text: str  # the question, without its options
    options: Sequence[str | None]  # in the order of their letters; a None keeps its letter and is not shown
    answer: str  # the text of the right option, not its letter


class Data(ABC):
    name: ClassVar[str]
    title: ClassVar[str] = ""
    licence: ClassVar[str] = "unknown"
    homepage: ClassVar[str] = ""
    hub_id: ClassVar[str | None] = None  # its dataset on the Hub, under which a model's scores are filed
    citation: ClassVar[str] = ""
    configs: ClassVar[tuple[str, ...]] = ("default",)
    options: ClassVar[tuple[Option, ...]] = ()
    needs: ClassVar[tuple[str, ...]] = ()  # what a score takes besides data and a model, for `earmark list`
    has_sample: ClassVar[bool] = False
    builder: ClassVar[str] = "earmark.datasets_scripts.choices.choices"  # this one infers its columns from the rows

    row_type: ClassVar[type] = DataRow  # a TypedDict of the keys that every row has
    task_column: ClassVar[str] = "task"
    gold_columns: ClassVar[tuple[str, ...]] = ()  # a prediction that has these needs no data
    shown_columns: ClassVar[tuple[str, ...]] = ()  # what a letter refers to
    scored_audio: ClassVar[tuple[str, ...]] = ()  # audio columns that scoring has to hear

    def __init__(self, config: str | None = None) -> None:
        known = {name.casefold().replace(" ", "_"): name for name in self.configs}
        asked = self.configs[0] if config in (None, "default") else str(config)
        if asked.casefold().replace(" ", "_") not in known:
            raise InputError(
                f"{self.name} has no config {config!r}.", remedy=f"Choose from: {', '.join(self.configs)}."
            )
        self.config = known[asked.casefold().replace(" ", "_")]

    @property
    def label(self) -> str:
        return (self.title or self.name) + (f" ({self.config})" if len(self.configs) > 1 else "")

    def take_options(self, given: dict[str, Any], stage: Stage) -> dict[str, Any]:
        """Remove this stage's options from `given`, and return those that are set."""
        taken = {
            option.name: option.setting.check(value)
            for option in self.options
            if option.stage == stage and (value := given.pop(option.name, None)) is not None
        }
        return {name: value for name, value in taken.items() if is_set(value)}

    def take_source(self, given: dict[str, Any]) -> Source:
        """Remove the settings that choose the data from `given`."""
        return take(Source, given, options=self.take_options(given, "data"))

    def refuse_unknown(self, given: Mapping[str, Any]) -> None:
        unknown = [name for name, value in given.items() if is_set(value)]
        if unknown:
            own = name_some((f"{option.name} ({option.stage})" for option in self.options), 20) or "none"
            raise InputError(f"{self.label} does not take {name_some(unknown)} here. Its own options: {own}.")

    @abstractmethod
    def rows(self, source: Source) -> Iterable[Row]:
        """Every row, in a fixed order, with its audio unread."""

    def references(self, source: Source) -> Iterable[Row]:
        """Rows for scoring, which needs no audio."""
        return self.rows(source)

    def listed_rows(self, source: Source) -> Iterable[Row]:
        """Rows for `earmark check`, including those whose files are not at hand."""
        return self.rows(source)

    def parts(self, source: Source) -> list[Part]:
        """The rows in pieces that processes can load side by side."""
        rows = list(self.rows(source))
        if (absent := [row["absent"] for row in rows if row.get("absent")]) and not source.options.get("metadata_only"):
            warn(f"There is no audio for {len(absent):,} of {counted(len(rows), 'row')}. {absent[0]}")
        pieces = (rows[start : start + _ROWS_PER_PART] for start in range(0, len(rows), _ROWS_PER_PART))
        return [Part(digest([without_clips(piece), stamp(piece)]), partial(list, piece)) for piece in pieces]

    def expected_counts(self) -> Mapping[str, int] | None:
        """Rows per task in the full benchmark, if that is known."""
        return None

    def expected_in_set(self, rows: Sequence[Row]) -> Mapping[str, int] | None:
        """The same for the set that these rows are from, where there are several, such as a dev set."""
        return self.expected_counts()

    def files_off_hub(self, source: Source) -> Sequence[Path]:
        """Files from elsewhere that a downloaded copy needs beside the Hub's."""
        return ()

    def task_of(self, row: Row) -> str:
        return str(row.get(self.task_column) or "unknown")

    def question(self, row: Row) -> Question | None:
        """The row as a question with options, if it is one. That gives it valid replies, grading and shuffling."""
        return None

    def retimed(self, row: Row, factor: float) -> Row:
        """The row with the times in its annotations moved, for audio that is played `factor` times as fast."""
        return row

    def licence_of(self, task: str) -> str:
        return self.licence

    def may_redistribute(self, task: str) -> bool:
        return True

    def exported_configs(self, is_sample: bool) -> Sequence[str]:
        """What `earmark export` writes when no config is named."""
        return self.configs[:1]

    def subsets(self) -> Mapping[str, Sequence[str]]:
        """Configs that are just some of the tasks, so that an export need not hold their rows twice."""
        return {}


def stamp(rows: Sequence[Row]) -> str:
    """Changes whenever the rows' audio does."""
    return digest([clip.stamp() for clip in clips_in(rows)])
