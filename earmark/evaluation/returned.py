"""A result as Python callers get it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

from earmark.benchmarks.base import Evaluation
from earmark.errors import warn
from earmark.verdicts import Verdict
from earmark.views import cell_label, headline, interval_label, shown_name, shown_score, standing

_NOT_FIGURES = ("setup", "ids", "format_version")


class Result(dict[str, Any]):
    """The dict that `--json` prints, with the evidence for it. A copy or a pickle is a plain dict."""

    def __init__(self, evaluation: Evaluation) -> None:
        super().__init__(evaluation.result, warnings=list(map(str, evaluation.result["warnings"])))
        self.evaluation = evaluation

    @property
    def verdicts(self) -> list[Verdict]:
        """What each row earned, and why."""
        return self.evaluation.verdicts

    def to_pandas(self) -> Any:
        """A table with a line per row, as `--rows` writes it."""
        import pandas

        return pandas.DataFrame([verdict.record() for verdict in self.verdicts])

    def flat(self, prefix: str = "") -> dict[str, float]:
        """Every number under a key such as `by_task/accent/score`, for a logger."""
        figures = {key: value for key, value in self.items() if key not in _NOT_FIGURES}
        return {prefix + key: value for key, value in _numbers(figures)}

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def __repr__(self) -> str:
        if not self.keys() >= self.evaluation.result.keys():
            return super().__repr__()
        shown = shown_score(self.evaluation.benchmark, self)
        figure = f"{shown.name if shown.is_stand_in else 'score'}={cell_label(shown.score)}"
        interval = f" ({interval_label(shown.ci95)})" if shown.ci95 else ""
        notes = [f"n={shown.n}", standing(self), f"warnings={len(self['warnings'])}" * bool(self["warnings"])]
        label = f"{self.evaluation.benchmark.label}, {shown_name(self)}"
        return f"<Result {label}: {figure}{interval}, {', '.join(filter(None, notes))}>"

    def _repr_html_(self) -> str:
        benchmark, result = self.evaluation.benchmark, self.evaluation.result

        def line(tag: str, cells: Any) -> str:
            return (
                "<tr>"
                + "".join(f'<{tag} style="text-align:left">{escape(cell_label(c))}</{tag}>' for c in cells)
                + "</tr>"
            )

        pieces = ["<table>", *(line("td", item) for item in headline(benchmark, result).items()), "</table>"]
        pieces += [f"<p><b>Warning:</b> {escape(warning)}</p>" for warning in result["warnings"]]
        for table in benchmark.tables(result):
            pieces += [f"<details><summary>{escape(table.title)}</summary><table>", line("th", table.columns)]
            pieces += [*(line("td", row) for row in table.rows), "</table></details>"]
        return f"<div>{''.join(pieces)}</div>"


def _numbers(figures: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    for key, value in figures.items():
        if isinstance(value, Mapping):
            yield from ((f"{key}/{inner}", number) for inner, number in _numbers(value))
        elif key.endswith("ci95") and value:
            yield from zip((f"{key}_low", f"{key}_high"), value, strict=True)
        elif isinstance(value, (int, float)) and not isinstance(value, bool):
            yield key, value


def raise_warnings(result: Mapping[str, Any]) -> None:
    """Raise each warning, and leave it in the result as a plain string, which any serialiser takes."""
    warnings = result.get("warnings", [])
    warnings[:] = map(str, warnings)
    for warning in warnings:
        warn(warning)


def returned(evaluation: Evaluation) -> Result:
    """Raise the result's warnings, and give it its methods."""
    import yaml

    for dumper in (yaml.SafeDumper, yaml.Dumper):  # which would otherwise refuse a subclass of dict
        dumper.add_representer(Result, dumper.represent_dict)
    raise_warnings(evaluation.result)
    return Result(evaluation)
