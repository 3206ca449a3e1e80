"""`earmark plot`: runs as the figures of a paper. The numbers are those of `earmark table`."""

from __future__ import annotations

import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.benchmarks.base import Evaluation
from earmark.errors import InputError, Message, SettingError, missing_extra, name_some, warn
from earmark.evaluation.returned import raise_warnings
from earmark.evaluation.sources import PathLike, as_paths, evaluate_paths
from earmark.reports.curves import curves_of
from earmark.reports.grid import Grid, Series
from earmark.reports.outputs import ending, outcome, refuse_overwriting
from earmark.reports.paper import Choice, grids_of, shown_in
from earmark.reports.signatures import signature_warnings
from earmark.reports.systems import renamed
from earmark.settings import group, number, setting, take
from earmark.support.storage import write_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

# With no date in them, the same runs give the same bytes.
_METADATA: dict[str, dict[str, None]] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}, ".png": {}}
_CHINESE_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei",
    "PingFang SC", "Hiragino Sans GB", "Microsoft YaHei", "SimHei", "Arial Unicode MS",
)  # fmt: skip
_FEWEST_SPOKES = 3


@dataclass(frozen=True)
class PlotSettings:
    kind: str = setting("bars", "what to draw (default: bars)", choices=("radar", "bars", "curve"))
    choice: Choice = group(Choice)
    over: str | None = setting(
        None, "a curve's axis (default: noise if a run has any)", choices=("noise", "checkpoints")
    )
    width: float = setting(
        3.3, "the printed width", number("inches, from 2.5 to 20", float, lambda n: 2.5 <= n <= 20), "INCHES"
    )

    def check(self, out: Path) -> None:
        ending(out, _METADATA)
        if self.over and self.kind != "curve":
            raise SettingError("--over is for `--kind curve`.")
        if self.kind == "curve" and self.choice.has_published:
            raise InputError("Published rows have no place on a curve.", remedy="Leave out --published.")
        if not find_spec("matplotlib"):
            raise missing_extra("plots", "Drawing a figure")


def _drawable(evaluations: Sequence[Evaluation], choice: Choice, has_totals: bool = True) -> list[Grid]:
    def is_wanted(series: Series) -> bool:
        return not series.column.is_total or series.heading.casefold() in map(str.casefold, choice.only)

    grids = grids_of(evaluations, choice)
    for grid in grids:
        grid.series = [
            series
            for series in grid.series
            if series.figures and series.column.is_score and (has_totals or is_wanted(series))
        ]
    return [grid for grid in grids if grid.series]


def _spokes(evaluations: Sequence[Evaluation], choice: Choice) -> list[Grid]:
    """The benchmarks if there are enough of them, and otherwise each benchmark's own parts."""
    few = len({run.benchmark.label for run in evaluations}) < _FEWEST_SPOKES or 0 < len(choice.only) < _FEWEST_SPOKES
    grids = _drawable(evaluations, replace(choice, layout=choice.layout or ("paper" if few else None)), False)
    if not (usable := [grid for grid in grids if len(grid.series) >= _FEWEST_SPOKES]):
        raise InputError(f"A radar needs at least {_FEWEST_SPOKES} columns with figures.", remedy="Use `--kind bars`.")
    for grid in (grid for grid in grids if len(grid.series) < _FEWEST_SPOKES):
        warn(f"{grid.title} has too few figures for a radar, and is left out.")
    return usable


def draw(evaluations: Sequence[Evaluation], settings: PlotSettings) -> Canvas:
    from earmark.reports import drawing

    how = (settings.width, settings.choice.is_official)
    if settings.kind == "radar":
        return drawing.radar(_spokes(evaluations, settings.choice), *how)
    if not (grids := _drawable(evaluations, settings.choice)):
        raise InputError("These runs have no score to draw; see their warnings.")
    if settings.kind == "curve":
        return drawing.curve(grids, *how, curves_of(evaluations, settings.over))
    return drawing.bars(grids, *how)


def _style() -> dict[str, Any]:
    from matplotlib.font_manager import fontManager

    from earmark.reports.drawing import FONT_POINTS

    installed = {font.name for font in fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *(name for name in _CHINESE_FONTS if name in installed)],
        "font.size": FONT_POINTS,
        "axes.titlesize": FONT_POINTS,
        "legend.fontsize": FONT_POINTS - 0.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "grid.color": "#DDDDDD",
        "grid.linewidth": 0.5,
        "text.parse_math": False,  # a dollar sign in a name is a dollar sign
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "svg.hashsalt": "earmark",
    }


def _write(evaluations: Sequence[Evaluation], out: Path, settings: PlotSettings) -> list[str]:
    """Returns the warnings."""
    import matplotlib.style

    evaluations = renamed(evaluations, settings.choice.rename)
    suffix, content = out.suffix.lower(), io.BytesIO()
    with matplotlib.style.context(["default", _style()]), warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        draw(evaluations, settings).savefig(content, format=suffix[1:], dpi=300, metadata=_METADATA[suffix])
    write_bytes(out, content.getvalue())
    no_font = Message(
        "No installed font has some characters of the names.", "Install Noto Sans CJK, or use another --name."
    )
    shown = [each for each in raised if issubclass(each.category, UserWarning)]
    said = dict.fromkeys(no_font if "Glyph" in str(each.message) else str(each.message) for each in shown)
    return [*said, *signature_warnings(evaluations)]


def write_plot(evaluations: Sequence[Evaluation], out: Path, kind: str = "bars", **settings: Any) -> None:
    """The name's ending chooses the format. `settings` are those of `PlotSettings`."""
    settings["kind"] = kind
    parsed = take(PlotSettings, settings)
    if settings:
        raise SettingError(f"A plot does not take {name_some(settings)}.")
    parsed.check(out)
    for warning in _write(evaluations, out, parsed):
        warn(warning)


def plot_of(runs: Sequence[Path], out: Path, **given: Any) -> dict[str, Any]:
    """`earmark plot`. Returns the `warnings` and the count of `failed` rows."""
    settings = take(PlotSettings, given)
    settings.check(out)
    refuse_overwriting(runs, out)
    evaluations: Sequence[Evaluation] = evaluate_paths(runs, **given)
    said = _write(evaluations, out, settings)
    if settings.choice.only and settings.kind != "curve":
        evaluations = shown_in(grids_of(evaluations, settings.choice), evaluations)
    return outcome(evaluations, said)


def plot(runs: PathLike | Sequence[PathLike], out: PathLike, **settings: Any) -> Path:
    """Draw runs as bars, a radar or curves, in PDF, SVG or PNG."""
    raise_warnings(plot_of(as_paths(runs), Path(out).expanduser(), **settings))
    return Path(out).expanduser()
