from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from earmark.cli import flags
from earmark.cli.output import output_reserved, show_result
from earmark.evaluation.score import as_paths, merge_shards
from earmark.scoring.settings import ScoreSettings

PARAMS = [
    flags.Argument("shards", "SHARD...", "each shard's run folder"),
    flags.out("DIR", "the merged run folder"),
    flags.BREAKDOWNS,
    flags.JSON,
    *flags.data_flags(),
    *flags.flags_of(ScoreSettings, "scoring"),
]
OWN = ("data", "grader")


def main(shards: Sequence[str], as_json: bool = False, details: bool = False, **given: Any) -> int:
    with output_reserved():
        result = merge_shards(as_paths(shards), progress=True, **given)
    return show_result(result, as_json, details)
