"""The report as one HTML file that needs no network."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from earmark.benchmarks.base import Evaluation
from earmark.errors import InputError
from earmark.evaluation.returned import raise_warnings
from earmark.evaluation.sources import PathLike, as_paths, evaluate_paths
from earmark.reports.contents import all_tables, overview, sections
from earmark.reports.outputs import outcome, refuse_overwriting
from earmark.reports.rows import RowBrowser
from earmark.reports.tables import FORMATS
from earmark.settings import amount, setting, switch, take
from earmark.support.storage import write_bytes
from earmark.support.templates import fence
from earmark.version import __version__
from earmark.views import cell_label, headline, interval_label, shown_score, standing

DEFAULT_AUDIO_MEGABYTES = 20.0
TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class PageSettings:
    audio_budget: float = setting(DEFAULT_AUDIO_MEGABYTES, "megabytes of embedded audio", amount, "MB")
    restricted_audio: bool = setting(False, "also embed audio that may not be redistributed", switch)


@cache
def environment() -> Environment:
    made = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters.update(cell=cell_label, interval=interval_label, kind=lambda value: type(value).__name__)
    made.globals.update(headline=headline, shown_score=shown_score, standing=standing, zip=zip)
    return made


def piece(name: str, *arguments: Any) -> str:
    """One macro of `pieces.j2` as HTML, for the apps."""
    return str(getattr(environment().get_template("pieces.j2").module, name)(*arguments))


def _joined(folder: str, *names: str) -> str:
    return "\n".join((TEMPLATES / folder / name).read_text(encoding="utf-8") for name in names)


def embedded_style() -> str:
    """The CSS of the pieces, for a page that holds them under `.earmark` and is dark under `.dark`."""
    return _joined("styles", "base.css", "tables.css", "charts.css", "embedded.css")


def embedded_script() -> str:
    """Makes every table piece in a document sortable, and searchable if it is long."""
    return _joined("scripts", "tables.js")


def render_page(evaluations: Sequence[Evaluation], audio_megabytes: float, restricted_audio: bool) -> str:
    browser = RowBrowser(evaluations, round(audio_megabytes * 1e6), restricted_audio)
    data = browser.data()
    script = (TEMPLATES / "report.js").read_text(encoding="utf-8")
    return (
        environment()
        .get_template("report.j2")
        .render(
            overview=overview(evaluations),
            sections=sections(evaluations),
            data=fence(data),
            row_count=len(data["rows"]),
            rows_with_audio=sum(bool(row[9]) for row in data["rows"]),
            audio_megabytes=audio_megabytes,
            audio_notes=list(browser.notes),
            style=(TEMPLATES / "report.css").read_text(encoding="utf-8"),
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
) -> None:
    """The name's ending chooses the format."""
    suffix = out.suffix.lower()
    if suffix in (".html", ".htm"):
        write_bytes(out, render_page(evaluations, audio_megabytes, restricted_audio).encode(errors="replace"))
    elif suffix in FORMATS:
        write_bytes(out, FORMATS[suffix](list(all_tables(evaluations))))
    else:
        raise InputError(f"{out} must end in .html, {', '.join(FORMATS)}.")


def report_on(runs: Sequence[Path], out: Path, **given: Any) -> dict[str, Any]:
    """`earmark report`. Returns the runs' `warnings` and their count of `failed` rows."""
    refuse_overwriting(runs, out)
    page = take(PageSettings, given)
    evaluations = evaluate_paths(runs, **given)
    write_report(evaluations, out, page.audio_budget, page.restricted_audio)
    return outcome(evaluations)


def report(runs: PathLike | Sequence[PathLike], out: PathLike, **settings: Any) -> Path:
    """Write runs as one offline HTML page, or their tables as Markdown, CSV or LaTeX."""
    raise_warnings(report_on(as_paths(runs), Path(out), **settings))
    return Path(out)
