"""`earmark plot`: runs as the figures of a paper. The numbers are those of `earmark table`."""

from __future__ import annotations

import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta

from earmark.core.result import Result
from earmark.errors import InputError, SettingError, missing_extra, warn, warned
from earmark.evaluation.results import Inputs, open_results
from earmark.evaluation.score import PathLike, Paths, as_paths
from earmark.reports.figure_choice import Choice, grids_of, runs_in
from earmark.reports.grid import Grid, Series
from earmark.reports.outputs import destination, ending, outcome
from earmark.reports.signatures import signature_warnings
from earmark.reports.trends import AXES, Trend, trend_of
from earmark.settings import group, parse, refuse_unknown, setting
from earmark.support.own_files import FIGURE_MAKER, write_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

# With no date in them, the same runs give the same bytes.
_METADATA: dict[str, dict[str, str | None]] = {
    ".pdf": {"CreationDate": None, "Creator": FIGURE_MAKER},
    ".svg": {"Date": None, "Creator": FIGURE_MAKER},
    ".png": {"Software": FIGURE_MAKER},
}
_CHINESE_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei",
    "PingFang SC", "Hiragino Sans GB", "Microsoft YaHei", "SimHei", "Arial Unicode MS",
)  # fmt: skip
_FEWEST_SPOKES = 3


@dataclass(frozen=True)
class PlotSettings:
    kind: Literal["radar", "bars", "curve"] = setting("bars", "what to draw (default: bars)")
    choice: Choice = group(Choice)
    over: Literal["noise", "speed"] | None = setting(None, "a curve's axis (default: noise if a run has any)")
    width: Annotated[float, Meta(ge=2.5, le=20)] = setting(3.3, "the printed width", "INCHES")

    def check(self, out: Path) -> None:
        ending(out, _METADATA)
        if self.over and self.kind != "curve":
            raise SettingError("--over is for `--kind curve`.")
        if self.kind == "curve" and self.choice.has_published:
            raise InputError("Published rows have no place on a curve.", remedy="Leave out --published.")
        if not find_spec("matplotlib"):
            raise missing_extra("plots", "Drawing a figure")


def plot(runs: Paths, out: PathLike, **settings: Any) -> Path:
    """Draw runs as bars, a radar or curves, in PDF, SVG or PNG."""
    warned(plot_of(runs, out, **settings))
    return Path(out).expanduser()


def plot_of(runs: Paths, out: PathLike, **given: Any) -> dict[str, Any]:
    """`earmark plot`. Returns the `warnings` and the count of `failed` rows."""
    refuse_unknown(given, "plot", PlotSettings, Inputs)
    paths, settings = as_paths(runs), parse(PlotSettings, given)
    file = destination(out, paths)
    settings.check(file)
    return outcome(*_write(open_results(paths, given), file, settings))


def write_plot(results: Sequence[Result], out: Path, kind: str = "bars", **given: Any) -> None:
    """The name's ending chooses the format. `given` are the settings of `PlotSettings`."""
    refuse_unknown(given, "plot", PlotSettings)
    settings = parse(PlotSettings, {**given, "kind": kind})
    settings.check(out)
    for warning in _write(results, out, settings)[1]:
        warn(warning)


def draw(results: Sequence[Result], settings: PlotSettings) -> tuple[Canvas, list[Grid]]:
    """The figure, and what it shows."""
    from earmark.reports import drawing

    grids = (_spokes if settings.kind == "radar" else _drawable)(results, settings.choice)
    if not grids:
        raise InputError("These runs have no score to draw; see their warnings.")
    if settings.kind == "curve":
        return drawing.curves(_trends(grids, settings.over), settings.width), grids
    return (drawing.radar if settings.kind == "radar" else drawing.bars)(grids, settings.width), grids


def _drawable(results: Sequence[Result], choice: Choice, has_totals: bool = True) -> list[Grid]:
    def is_wanted(series: Series) -> bool:
        return has_totals or not series.column.is_total or series.heading.casefold() in map(str.casefold, choice.only)

    grids = grids_of(results, choice)
    for grid in grids:
        grid.series = [series for series in grid.series if series.figures and is_wanted(series)]
    return [grid for grid in grids if grid.series]


def _spokes(results: Sequence[Result], choice: Choice) -> list[Grid]:
    """The benchmarks if there are enough of them, and otherwise each benchmark's own parts."""
    few = len({run.benchmark.label for run in results}) < _FEWEST_SPOKES or 0 < len(choice.only) < _FEWEST_SPOKES
    grids = _drawable(results, replace(choice, layout=choice.layout or ("paper" if few else None)), False)
    if not (usable := [grid for grid in grids if len(grid.series) >= _FEWEST_SPOKES]):
        raise InputError(f"A radar needs at least {_FEWEST_SPOKES} columns with figures.", remedy="Use `--kind bars`.")
    for grid in (grid for grid in grids if len(grid.series) < _FEWEST_SPOKES):
        warn(f"{grid.title} has too few figures for a radar, and is left out.")
    return usable


def _trends(grids: Sequence[Grid], over: str | None) -> list[Trend]:
    kinds = [over] if over else list(AXES)
    for kind in kinds:
        if trends := [trend for grid in grids for series in grid.series if (trend := trend_of(series, kind))]:
            return trends
    raise InputError(
        f"A curve needs runs at some level of {' or '.join(kinds)}, and these have none.",
        remedy="Make some with `--perturb noise:DB` or `--perturb speed:FACTOR`.",
    )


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


def _write(results: Sequence[Result], out: Path, settings: PlotSettings) -> tuple[list[Result], list[str]]:
    """Returns the runs that the figure shows, and its warnings."""
    import matplotlib.style

    suffix, content = out.suffix.lower(), io.BytesIO()
    with matplotlib.style.context(["default", _style()]), warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        canvas, grids = draw(results, settings)
        canvas.savefig(content, format=suffix[1:], dpi=300, metadata=_METADATA[suffix])
    write_output(out, content.getvalue())
    no_font = "No installed font has some characters of the names. Install Noto Sans CJK, or use --rename."
    texts = [str(each.message) for each in raised if issubclass(each.category, UserWarning)]
    said = dict.fromkeys(no_font if "Glyph" in text else text for text in texts)  # matplotlib's, one for each letter
    shown = runs_in(grids) if settings.choice.only else list(results)
    return shown, [*said, *signature_warnings(shown)]
