"""Options in a column whose name is not a usual one, found by their being the row's options in another order."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from earmark.benchmarks.base import Matching
from earmark.benchmarks.base.replies import message_text
from earmark.evaluation.stored.fields import (
    PROMPT_SHOWN,
    REORDERED,
    cells_in,
    layout_of,
    listed_options,
    prompted_options,
)
from earmark.evaluation.stored.lettering import Options, options_in, order_of, trimmed, unlabelled
from earmark.loaders.tables import Record, leaves
from earmark.scoring.extract.patterns import Lazy

_CHECKED = 40
_LISTS_OPTIONS = Lazy(r"choice|option|opts|candidate|alternative|answers", ignore_case=True)
_WAS_SHOWN = Lazy(r"shuf|permut|rotat|random|reorder|shown|display|present", ignore_case=True)
# The options as they were before, or as the model or a judge put them afterwards.
_WAS_NOT_SHOWN = Lazy(
    r"orig|(?<![a-z])(?:old|top)|unshuf|before|source|rank|sort|pred|output|response|reply|generat|completion|judge"
    r"|reason|think|explan|extra_columns",
    ignore_case=True,
)
Item = TypeVar("Item")


def spread(items: Sequence[Item], most: int = _CHECKED) -> Sequence[Item]:
    """About this many, from all over a file."""
    return items[:: max(1, len(items) // most)]


def find_options(
    benchmark: Matching, records: Sequence[Record], in_data: Callable[[int], Options] | None
) -> Iterator[str]:
    """Copy such options to a usual column of each record. `in_data` gives the data's, by the record's place."""

    def used(place: int) -> Options:
        known = in_data(place) if in_data else ()
        listed = listed_options(benchmark, records[place], known)
        return listed.options if listed else known

    sample = [(place, leaves(records[place]), used(place)) for place in spread(range(len(records)))]
    for name in sample[0][1] if sample else ():
        if _WAS_NOT_SHOWN.search(name) or (name in benchmark.columns and name != "question"):
            continue
        found = [_options(flat.get(name), name, options) for _, flat, options in sample]
        moved = [
            (place, other)
            for (place, _, options), other in zip(sample, found, strict=True)
            if _is_reordering(other, options) and not (in_data and other == trimmed(in_data(place)))
        ]
        if 5 * len(moved) < len(sample) or any(_is_told(benchmark, records[place], used(place)) for place, _ in moved):
            continue
        is_prompt = not _LISTS_OPTIONS.search(name) and options_in(message_text(leaves(records[moved[0][0]])[name]))
        is_the_other_order = (
            in_data and _LISTS_OPTIONS.search(name) and all(trimmed(used(p)) == trimmed(in_data(p)) for p, _ in moved)
        )
        if not (is_prompt or is_the_other_order or _WAS_SHOWN.search(name)):
            yield (
                f"TWO ORDERS: `{name}` lists the options in another order than the one that letters are read against. "
                f"If the model was shown that order, the score is wrong: rename the column to `{REORDERED}`."
            )
            continue
        for place, record in enumerate(records):
            value = leaves(record).get(name)
            record.update({PROMPT_SHOWN: value} if is_prompt else {REORDERED: _options(value, name, used(place))})
        yield f"The options in `{name}` are taken to be those that the model was shown."
        return


def _is_told(benchmark: Matching, record: Record, known: Options) -> bool:
    """Whether a usual column already says what was shown. The dataset's own `prompt` may just have been copied."""
    rest = {key: value for key, value in record.items() if key != "question"}
    prompted = prompted_options(benchmark, rest, known)
    is_reordered = any(_WAS_SHOWN.search(group[0]) for group in layout_of(benchmark, record).options)
    return is_reordered or bool(prompted and prompted != trimmed(known))


def _options(value: Any, name: str, known: Options) -> list[str | None]:
    first = next(filter(None, known), None)
    if not first or not isinstance(value, (str, list)) or (isinstance(value, str) and first.strip() not in value):
        return []
    listed = cells_in({name: value}, name, known) or options_in(message_text(value), known) or []
    return unlabelled(trimmed(listed))


def _is_reordering(options: Options, known: Options) -> bool:
    order = order_of(options, trimmed(known)) if len(options) == len(trimmed(known)) else []
    return None not in order and order != list(range(len(order)))
