from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from earmark.cli import flags
from earmark.cli.output import output_reserved, show_result
from earmark.evaluation.predictions import FileHints
from earmark.evaluation.score import as_paths, score_paths
from earmark.scoring.settings import ScoreSettings

PARAMS = [
    flags.BENCH,
    flags.Argument(
        "predictions",
        "PREDICTIONS...",
        "a prediction file or run folder; several for the shards of a run, or for configs that pair",
    ),
    flags.flag("out", "DIR", "write a result folder, which `compare`, `table` and `report` read"),
    flags.flag("rows", "FILE", "write each row's verdict, as JSON Lines or .csv"),
    flags.BREAKDOWNS,
    flags.JSON,
    *flags.data_flags(),
    *flags.flags_of(FileHints, "prediction files"),
    *flags.flags_of(ScoreSettings, "scoring"),
]
OWN = ("data", "grader")


def main(benchmark: str, predictions: Sequence[str], as_json: bool = False, details: bool = False, **given: Any) -> int:
    with output_reserved():
        result = score_paths(benchmark, as_paths(predictions), progress=True, **given)
    return show_result(result, as_json, details)
