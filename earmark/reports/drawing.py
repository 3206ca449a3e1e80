"""Bars, radars and curves in matplotlib, at the size at which they are printed."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from earmark.errors import InputError
from earmark.reports.curves import NOISE_AXIS, Curves, is_only_noisy
from earmark.reports.escaping import one_line
from earmark.reports.grid import CAVEATS, Figure, Grid, Series, System, chance_of

# Okabe and Ito's colours, which people with any common colour blindness tell apart. Shapes repeat the distinction.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#555555", "#F0E442")
_MARKERS = "os^Dv<>P"
_DASHES = ("-", "--", "-.", ":")
_HATCHES = ("", "////", "....", "xxxx")
MOST_SYSTEMS = len(COLOURS) * len(_HATCHES)
FONT_POINTS = 7.5
_CHARACTERS_PER_INCH = 17
_LONGEST_WORD = 18
_SHRINKING_STEPS = 20
_CHANCE: dict[str, Any] = {"color": "black", "linestyle": (0, (2, 1.5)), "linewidth": 0.8}


def _wrapped(text: str, inches: float) -> str:
    """Only what is too long to be a word, such as a path, is broken within itself."""
    words = [len(word) for word in text.split() if len(word) <= _LONGEST_WORD]
    return textwrap.fill(one_line(text), max(8, round(inches * _CHARACTERS_PER_INCH), *words))


def _line(index: int) -> dict[str, Any]:
    turn, place = divmod(index, len(COLOURS))
    dashes = _DASHES[(place + turn) % len(_DASHES)]
    return {"color": COLOURS[place], "marker": _MARKERS[place], "linestyle": dashes, "markersize": 3, "linewidth": 1.1}


def _fill(index: int) -> dict[str, Any]:
    turn, place = divmod(index, len(COLOURS))
    return {"facecolor": COLOURS[place], "hatch": _HATCHES[turn], "edgecolor": "white", "linewidth": 0}


def _marked(name: str, figures: Iterable[Figure | None], implied: str = "") -> str:
    """The name with its figures' caveats, and where each holds if it does not hold for all."""
    present = [figure for figure in figures if figure]
    marks = []
    for mark in (mark for mark in CAVEATS if mark != implied):
        places = [figure.run.benchmark.label for figure in present if figure.run and mark in figure.caveats]
        if places:
            marks.append(mark + f" on {' and '.join(dict.fromkeys(places))}" * (len(places) < len(present)))
    marks += ["published"] * any(not figure.run for figure in present)
    return f"{name} ({', '.join(marks)})" if marks else name


def _canvas(width: float, height: float, handles: Sequence[Any], names: Sequence[str]) -> Canvas:
    """A figure with its legend beneath, and `height` inches left for the rest."""
    labels = [_wrapped(name, width - 0.6) for name in names]
    longest = max(len(line) for label in labels for line in label.splitlines() or [""])
    across = max(1, min(len(labels), int(width / (longest / _CHARACTERS_PER_INCH + 0.5))))
    lines = math.ceil(sum(label.count("\n") + 1 for label in labels) / across)
    canvas = Canvas(figsize=(width, height + 0.16 * lines + 0.1), layout="constrained")
    canvas.legend(handles, labels, loc="outside lower center", ncols=across, frameon=False, columnspacing=1)
    return canvas


def _systems(grids: Sequence[Grid]) -> tuple[list[System], list[str]]:
    rows: dict[System, list[Figure | None]] = {}
    for grid in grids:
        for system in grid.systems:
            rows.setdefault(system, []).extend(grid.row(system))
    rows = {system: figures for system, figures in rows.items() if any(figures)}
    if len(rows) > MOST_SYSTEMS:
        raise InputError(
            f"A figure cannot tell {len(rows)} models apart.", remedy="Name fewer runs, or use --published-rows."
        )
    return list(rows), [_marked(system.name, figures) for system, figures in rows.items()]


def _scale_of(series: Series) -> tuple[float, float]:
    return series.benchmark.scale


def _axis_name(group: Sequence[Series], is_official: bool) -> str:
    names = {series.measure for series in group}
    name = names.pop() if len(names) == 1 else "score"
    return f"Official {name}" if is_official else name[0].upper() + name[1:]


def _error_bar(axes: Any, figure: Figure, place: float) -> None:
    if bounds := figure.ci95:
        axes.plot(bounds, [place, place], color="black", linewidth=0.7, marker="|", markersize=2.5, clip_on=False)


def bars(grids: Sequence[Grid], width: float, is_official: bool) -> Canvas:
    """The bars lie flat, so that long names stay level. Each grid, and each scale within it, has a panel."""
    systems, names = _systems(grids)
    panels = [
        (grid, [series for series in grid.series if _scale_of(series) == scale])
        for grid in grids
        for scale in dict.fromkeys(map(_scale_of, grid.series))
    ]
    handles: list[Any] = [Patch(**_fill(index)) for index in range(len(systems))]
    if any(chance_of(series.figures.values()) is not None for _, group in panels for series in group):
        handles, names = [*handles, Line2D([], [], **_CHANCE)], [*names, "Chance"]
    heights = [len(group) * max(0.075 * len(systems) + 0.07, 0.27) for _, group in panels]
    canvas = _canvas(width, sum(heights) + 0.6 * len(panels), handles, names)
    thickness = 0.8 / len(systems)
    every_axes = canvas.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (grid, group) in zip(every_axes, panels, strict=True):
        low, high = _scale_of(group[0])
        for row, series in enumerate(group):
            for index, system in enumerate(systems):
                place = row - 0.4 + (index + 0.5) * thickness
                if figure := series.figures.get(system):
                    axes.barh(place, figure.value - low, thickness * 0.92, left=low, **_fill(index))
                    _error_bar(axes, figure, place)
                else:  # a gap must not pass for a score of nothing
                    axes.text(low + (high - low) / 100, place, "no score", va="center", fontsize=5.5, color="#555555")
            if (chance := chance_of(series.figures.values())) is not None:
                axes.plot([chance, chance], [row - 0.46, row + 0.46], **_CHANCE)
        axes.set_yticks(range(len(group)), [_wrapped(series.heading, width * 0.36) for series in group])
        values = [figure.value for series in group for figure in series.figures.values()]
        axes.set(xlim=(min(low, *values), max(high, *values)), ylim=(len(group) - 0.5, -0.5), axisbelow=True)
        axes.set_xlabel(f"{_axis_name(group, is_official)}, with 95% interval")
        axes.set_title(
            _wrapped(grid.title, width * 0.6) if len(grids) > 1 or (len(group) > 1 and _is_one(grid)) else ""
        )
        axes.grid(axis="x")
        axes.tick_params(axis="y", length=0)
    return canvas


def _is_one(grid: Grid) -> bool:
    return len({series.benchmark.label for series in grid.series}) == 1


def _share(series: Series, value: float | None) -> float:
    low, high = _scale_of(series)
    return math.nan if value is None else 100 * (value - low) / (high - low)


def radar(grids: Sequence[Grid], width: float, is_official: bool) -> Canvas:
    """Every spoke runs from the bottom of its scale to the top, so that no gap is exaggerated."""
    systems, names = _systems(grids)
    handles = [Line2D([], [], **_line(index)) for index in range(len(systems))]
    chances = [[chance_of(series.figures.values()) for series in grid.series] for grid in grids]
    if any(chance is not None for each in chances for chance in each):
        handles, names = [*handles, Line2D([], [], **_CHANCE)], [*names, "Chance"]
    side = min(width, 4.5)
    canvas = _canvas(width, len(grids) * (0.8 * side + 0.15), handles, names)
    every_axes = canvas.subplots(len(grids), squeeze=False, subplot_kw={"projection": "polar"})[:, 0]
    for axes, grid, chance in zip(every_axes, grids, chances, strict=True):
        angles = [2 * math.pi * index / len(grid.series) for index in range(len(grid.series))]
        axes.set(theta_offset=math.pi / 2, theta_direction=-1, ylim=(0, 100))
        rings = [([f.value if f else None for f in grid.row(s)], _line(index)) for index, s in enumerate(systems)]
        for values, style in [*rings, (chance, _CHANCE)]:
            shares = [_share(series, value) for series, value in zip(grid.series, values, strict=True)]
            axes.plot([*angles, angles[0]], [*shares, shares[0]], clip_on=False, **style)
        titles = [series.column.title for series in grid.series]
        for angle, series in zip(angles, grid.series, strict=True):
            name = series.column.title if titles.count(series.column.title) == 1 else series.heading
            name += "" if _scale_of(series) == (0, 100) else ", {:g} to {:g}".format(*_scale_of(series))
            across, up = math.sin(angle), math.cos(angle)
            axes.text(
                angle, 106, _wrapped(name, side * 0.22), fontsize=FONT_POINTS - 1, linespacing=1.1,
                ha="center" if abs(across) < 0.1 else "left" if across > 0 else "right",
                va="center" if abs(up) < 0.8 else "bottom" if up > 0 else "top",
            )  # fmt: skip
        axes.set_xticks(angles, [""] * len(angles))
        axes.set_rgrids([25, 50, 75, 100], ["25", "50", "75", ""], angle=180 / len(angles), fontsize=6, color="#555555")
        axes.spines["polar"].set_color("#BBBBBB")
        name = _axis_name(grid.series, is_official)
        axes.set_title(_wrapped(f"{grid.title}: {name[0].lower()}{name[1:]}" if _is_one(grid) else name, width), pad=22)
    _keep_inside(canvas)
    return canvas


def _keep_inside(canvas: Canvas) -> None:
    """Shrink each radar until its names and title fit the canvas, which the layout engine does not see to."""
    canvas.draw_without_rendering()
    canvas.set_layout_engine("none")
    for axes in canvas.axes:
        for _ in range(_SHRINKING_STEPS):
            boxes = [text.get_window_extent() for text in axes.texts]
            is_narrow = min(box.x0 for box in boxes) > 2 and max(box.x1 for box in boxes) < canvas.bbox.x1 - 2
            if is_narrow and axes.title.get_window_extent().y1 < canvas.bbox.y1 - 2:
                break
            axes.set_position(axes.get_position().expanded(0.96, 0.96))


def _positions(xs: Iterable[float]) -> dict[float, float]:
    """Clean audio stands one step beyond the faintest noise."""
    finite = sorted({x for x in xs if math.isfinite(x)}) or [0.0]
    step = (finite[-1] - finite[0]) / (len(finite) - 1) if len(finite) > 1 else 10
    return {**{x: x for x in finite}, math.inf: finite[-1] + step}


def curve(grids: Sequence[Grid], width: float, is_official: bool, curves: Curves) -> Canvas:
    panels = [(grid, series, curves.lines(series)) for grid in grids for series in grid.series]
    members: dict[str, list[Figure]] = {}
    for name, points in (line for _, _, lines in panels for line in lines.items()):
        members.setdefault(name, []).extend(points.values())
    is_noise = curves.axis == NOISE_AXIS
    # The axis tells of the noise, so only a run that is altered in some other way is called so.
    names = [
        _marked(name, figures, "altered" * (is_noise and is_only_noisy([f.run for f in figures if f.run])))
        for name, figures in members.items()
    ]
    handles = [Line2D([], [], **_line(index)) for index in range(len(members))]
    if len(members) > MOST_SYSTEMS:
        raise InputError(f"A figure cannot tell {len(members)} curves apart.", remedy="Name fewer runs.")
    if any(chance_of(series.figures.values()) is not None for _, series, _ in panels):
        handles, names = [*handles, Line2D([], [], **_CHANCE)], [*names, "Chance"]
    across = min(len(panels), max(1, int(width / 1.6)))
    down = math.ceil(len(panels) / across)
    canvas = _canvas(width, down * (2.0 if across == 1 else 1.6), handles, names)
    for number, (grid, series, lines) in enumerate(panels, 1):
        axes = canvas.add_subplot(down, across, number)
        xs = sorted({x for points in lines.values() for x in points})
        at = _positions(xs)
        for name, points in lines.items():
            index = list(members).index(name)
            places, figures = zip(*((at[x], points[x]) for x in sorted(points)), strict=True)
            axes.plot(places, [figure.value for figure in figures], clip_on=False, **_line(index))
            lows, highs = zip(*(figure.ci95 or (math.nan, math.nan) for figure in figures), strict=True)
            axes.fill_between(places, lows, highs, color=_line(index)["color"], alpha=0.13, linewidth=0)
        if (chance := chance_of(series.figures.values())) is not None:
            axes.axhline(chance, **_CHANCE)
        if is_noise:
            axes.set_xticks([at[x] for x in xs], ["clean" if math.isinf(x) else f"{x:g}" for x in xs])
            axes.invert_xaxis()
        else:
            axes.locator_params(axis="x", nbins=4, integer=True)
        (low, high), (bottom, top) = _scale_of(series), axes.get_ylim()
        axes.set(xlabel=curves.axis, ylim=(max(low, bottom), min(high, top)))
        axes.set_ylabel(_wrapped(_axis_name([series], is_official), 1.3))
        is_named = series.heading.startswith(series.benchmark.label)
        axes.set_title(
            _wrapped(series.heading if is_named else f"{grid.title}: {series.heading}", width / across - 0.4)
        )
        axes.grid(axis="y")
    return canvas
