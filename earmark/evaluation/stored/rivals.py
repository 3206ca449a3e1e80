"""Files in which another column than the usual one may be the reply, or the gold answer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.base.picks import right_options
from earmark.errors import Message, counted
from earmark.evaluation.stored.fields import gold_like, layout_of, listed_options
from earmark.evaluation.stored.gold import STRAYS, StoredGold
from earmark.evaluation.stored.unnamed import spread
from earmark.loaders.tables import Record
from earmark.scoring.extract.choice import read_choice
from earmark.scoring.extract.patterns import Lazy
from earmark.loaders import Row

_CHECKED, _FEWEST = 200, 2
_MAY_BE_A_REPLY = Lazy(r"^(?!.*(?:judge|gold|true|correct|expect|target)).*(?:pred|generat|respon|output|reply|hypoth)")


def rival_replies(benchmark: Benchmark, pairs: Sequence[tuple[Row, Record]]) -> Iterator[str]:
    """A training set's `output` is its gold answer, and a script's `prediction` may be a poor parser's guess."""
    sample = [(benchmark.question(row), record) for row, record in spread(pairs, _CHECKED)]
    for name in filter(lambda name: _MAY_BE_A_REPLY.search(name.lower()), sample[0][1] if sample else ()):
        picks = [
            [read_choice(record[column], question.options) for column in (name, "prediction")]
            for question, record in sample
            if question and isinstance(record.get(name), str) and record[name] != record.get("prediction", record[name])
        ]
        differing = sum(None not in both and both[0] != both[1] for both in picks)
        if differing >= max(_FEWEST, STRAYS * len(sample)):
            yield Message(
                f"TWO REPLIES: `{name}` picks another option than the reply that was scored, in {differing} of "
                f"{counted(len(sample), 'row')} checked.",
                "Name the model's own reply with --reply-column.",
            )


def rival_gold(benchmark: Benchmark, records: Sequence[Record]) -> Iterator[str]:
    """A script may keep its parsed reply in `answer`, which as the gold answer would score 100."""
    if not records or len(columns := gold_like(benchmark, records[0])) < 2:
        return
    listed = [(record, listed_options(benchmark, record)) for record in spread(records, _CHECKED)]
    sample = [(record, found.options) for record, found in listed if found]
    picks = [read_choice(record.get("prediction"), options) for record, options in sample]

    def agreement(column: str) -> list[bool]:
        cells = [{benchmark.gold_columns[0]: record.get(column)} for record, _ in sample]
        claims = StoredGold(benchmark, cells, [options for _, options in sample]).claims
        right = [right_options(each[1], claim[0]) if claim else [] for each, claim in zip(sample, claims, strict=True)]
        return [pick in options for pick, options in zip(picks, right, strict=True) if options and pick is not None]

    used = layout_of(benchmark, records[0]).gold[0]
    if (own := agreement(used)).count(False) > STRAYS / 2 * len(own):
        return
    for column in columns:
        other = agreement(column)
        if 2 * len(other) > len(own) > 0 and other.count(False) >= max(_FEWEST, STRAYS * len(other)):
            yield Message(
                f"TWO GOLD ANSWERS: `{used}` is taken for the gold answer and agrees with nearly every reply, but "
                f"`{column}` differs. If `{used}` is the model's answer, the score is wrong: remove that column."
            )
