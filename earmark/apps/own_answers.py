"""Checking the true answers that an upload brings, so that those of another revision are not ranked in silence."""

from __future__ import annotations

from dataclasses import replace

from earmark.apps.recognition import Match
from earmark.apps.references import FITTING, HOSTED, PUBLISHED, Library, data_options
from earmark.errors import InputError, Message, counted, name_some
from earmark.evaluation.joining import join
from earmark.results import Figures
from earmark.core.display import standing

_ALTERED = "other rows than the benchmark's"


def checked(match: Match, result: Figures, library: Library) -> tuple[Match, Figures]:
    """The score stays the file's own. Nothing is fetched for a result that could not be ranked anyway."""
    predictions, benchmark = match.predictions, match.predictions.benchmark
    if result["sample"] or not benchmark.gold_columns:
        return match, result
    for kind in library.real_kinds(benchmark):
        if kind == PUBLISHED and standing(result):
            break
        try:
            real = library.load(benchmark, kind, data_options(predictions))
            joined = join(benchmark, predictions.records, real.rows, origin=predictions)
        except InputError:
            continue
        if kind == HOSTED and joined.unknown:  # the host may have only a part of the benchmark
            continue
        odd = dict.fromkeys([*joined.gold_differs, *joined.options_differ, *joined.question_differs, *joined.unknown])
        described = f"the answers in your file, which {'differ from' if odd else 'agree with'} {real.described}"
        match = replace(match, reference=replace(match.reference, described=described))
        if not odd:
            return match, result
        warning = Message(
            f"ANOTHER REVISION: {counted(len(odd), 'row has', 'rows have')} another id, question, options or true "
            f"answer than in {real.described} ({name_some(odd, 3)}). The score is by your file's answers, and is not "
            "ranked among published ones.",
            f"To score by the other answers, choose “{kind}” in place of “{FITTING}”.",
        )
        setup = {**result["setup"], "altered": [*result["setup"]["altered"], _ALTERED], "is_rankable": False}
        return match, {**result, "setup": setup, "warnings": [warning, *result["warnings"]]}
    return match, result
