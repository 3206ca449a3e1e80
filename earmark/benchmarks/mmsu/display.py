"""How MMSU's results are shown: perception and reasoning, each in three fields."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from earmark.core.display import Chart, Column, Display, Intervals, Layout, published, published_rows
from earmark.core.headline import official_line
from earmark.core.verdict import Verdict
from earmark.errors import counted
from earmark.scoring.metrics import ACCURACY, OFFICIAL_ACCURACY

_FIELDS = ("Semantics", "Phonology", "Paralinguistics")


class MmsuDisplay(Display):
    def lines(self, result: Mapping[str, Any]) -> dict[str, str]:
        official = result["official"]
        dropped = counted(official["dropped"], "reply", "replies")
        if official["accuracy"] is None:
            return {"Official": f"no score, as the authors' script drops {dropped}"} if official["dropped"] else {}
        how = f"over {counted(official['n'], 'row')}, which the authors' script prints as {official['accuracy']:.4f}"
        if official["dropped"]:
            how += f"; it drops {dropped} that it cannot read"
        return official_line(result, how)

    def charts(self, result: Mapping[str, Any], verdicts: Sequence[Verdict]) -> list[Chart]:
        return [Intervals("By leaderboard cell: accuracy", {**result["by_cell"], **result["by_category"]})]

    def layouts(self) -> list[Layout]:
        table = published_rows("mmsu_results")

        def column(title: str, group: str, key: str, **rows: list[str]) -> Column:
            figures = published(table, key.lower())
            return Column(title, ACCURACY, OFFICIAL_ACCURACY, rows, group, figures, is_total=title == "All")

        columns = []
        for side in ("Perception", "Reasoning"):
            columns += [column(field, side, f"{side}_{field}", cell=[f"{side}/{field}"]) for field in _FIELDS]
            columns.append(column("All", side, side, category=[side]))
        note = "The human row is second-hand, from notes on the paper: 15 students answered 1,000 of the questions."
        sources = {"the README of dingdongwang/MMSU": "https://github.com/dingdongwang/MMSU"}
        return [Layout("MMSU", [*columns, column("All", "", "overall")], note, sources, ["Human (second-hand)"])]
