"""The report as one HTML file that needs no network."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Evaluation
from earmark.errors import InputError
from earmark.evaluation.comparison import SIGNIFICANCE, comparison_table, mirrored
from earmark.evaluation.returned import raise_warnings
from earmark.evaluation.sources import PathLike, as_paths, evaluate_paths
from earmark.reports.contents import all_tables, sections
from earmark.reports.diagnoses import diagnoses_among
from earmark.reports.grid import CAVEATS, caveats
from earmark.reports.layout import (
    environment,
    page_script,
    page_style,
)
from earmark.reports.links import Links
from earmark.reports.outputs import outcome, refuse_overwriting
from earmark.reports.robustness import side_by_side
from earmark.reports.rows import RowData
from earmark.reports.scoreboard import alarm, further_warnings, scoreboard
from earmark.reports.signatures import signature_warnings
from earmark.reports.sounds import Sounds
from earmark.reports.tables import FORMATS
from earmark.reports.trends import trends_of
from earmark.settings import amount, count, setting, switch, take
from earmark.support.storage import write_bytes
from earmark.support.templates import fence
from earmark.version import __version__

DEFAULT_AUDIO_MEGABYTES = 20.0
_FOR_TEMPLATES = (
    alarm,
    caveats,
    comparison_table,
    further_warnings,
    mirrored,
    side_by_side,
    signature_warnings,
    trends_of,
)


@dataclass(frozen=True)
class PageSettings:
    audio_budget: float = setting(DEFAULT_AUDIO_MEGABYTES, "megabytes of embedded audio", amount, "MB")
    restricted_audio: bool = setting(False, "also embed audio that may not be redistributed", switch)
    pairs: int | None = setting(
        None,
        "how many pairs of a benchmark's runs get a paired test (default: three for each run)",
        count,
        "N",
    )


def render_page(
    evaluations: Sequence[Evaluation],
    audio_megabytes: float = DEFAULT_AUDIO_MEGABYTES,
    restricted_audio: bool = False,
    pairs: int | None = None,
) -> str:
    parts, diagnoses = sections(evaluations, pairs), diagnoses_among(evaluations)
    sounds = Sounds(evaluations, round(audio_megabytes * 1e6), restricted_audio)
    data, script = RowData(sounds).of(evaluations, parts), page_script()
    return (
        environment()
        .get_template("report.j2")
        .render(
            {function.__name__: function for function in _FOR_TEMPLATES},
            runs=evaluations,
            board=scoreboard(parts),
            sections=parts,
            diagnoses=diagnoses,
            is_one_diagnosis=len(diagnoses) == 1 and len(diagnoses[0].probes) + 1 == len(evaluations) > 1,
            links=Links(evaluations, parts),
            caveat_words=CAVEATS,
            significance=SIGNIFICANCE,
            data=fence(data),
            row_count=sum(len(run["rows"]) for run in data["runs"]),
            sounds=sounds,
            audio_megabytes=audio_megabytes,
            style=page_style(),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            version=__version__,
        )
    )


def write_report(
    evaluations: Sequence[Evaluation],
    out: Path,
    audio_megabytes: float = DEFAULT_AUDIO_MEGABYTES,
    restricted_audio: bool = False,
    pairs: int | None = None,
) -> None:
    """The name's ending chooses the format."""
    suffix = out.suffix.lower()
    if suffix in (".html", ".htm"):
        write_bytes(out, render_page(evaluations, audio_megabytes, restricted_audio, pairs).encode(errors="replace"))
    elif suffix in FORMATS:
        write_bytes(out, FORMATS[suffix](list(all_tables(evaluations, pairs))))
    else:
        raise InputError(f"{out} must end in .html, {', '.join(FORMATS)}.")


def report_on(runs: Sequence[Path], out: Path, **given: Any) -> dict[str, Any]:
    """`earmark report`. Returns the runs' `warnings` and their count of `failed` rows."""
    refuse_overwriting(runs, out)
    page = take(PageSettings, given)
    evaluations = evaluate_paths(runs, **given)
    write_report(evaluations, out, page.audio_budget, page.restricted_audio, page.pairs)
    return outcome(evaluations)


def report(runs: PathLike | Sequence[PathLike], out: PathLike, **settings: Any) -> Path:
    """Write runs as one offline HTML page, or their tables as Markdown, CSV or LaTeX."""
    raise_warnings(report_on(as_paths(runs), Path(out), **settings))
    return Path(out)
