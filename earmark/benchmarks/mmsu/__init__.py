"""MMSU: 5,000 spoken-language questions in 47 tasks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, ClassVar

from earmark.benchmarks.base import Benchmark, Grading, Part, Question
from earmark.benchmarks.base.plain import differences
from earmark.benchmarks.mmsu import scoring
from earmark.benchmarks.mmsu.paper import MmsuPaper
from earmark.errors import counted
from earmark.loaders import mmsu as loader
from earmark.loaders.source import Source
from earmark.results import Figures, Row
from earmark.verdicts import Verdict, percent
from earmark.core.display import Cell, Chart, Intervals, Leaderboard, Table, figures, published_rows

_FIELDS = ("Semantics", "Phonology", "Paralinguistics")

_OPTIONS_OF = itemgetter(*loader.CHOICES.values())


class MMSU(Benchmark):
    name = "mmsu"
    title = "MMSU"
    licence = "MIT"
    hub_id = loader.REPO
    homepage = f"https://huggingface.co/datasets/{loader.REPO}"
    citation = """@article{wang2025mmsu,
  title={MMSU: A Massive Multi-task Spoken Language Understanding and Reasoning Benchmark},
  author={Wang, Dingdong and Wu, Jincenzi and Li, Junan and Yang, Dongchao and Chen, Xueyuan and
          Zhang, Tianhua and Meng, Helen},
  journal={arXiv:2506.04779},
  year={2025}
}"""
    breakdowns: ClassVar = {
        "by_cell": "Leaderboard cell",
        "by_category": "Category",
        "by_sub_category": "Sub-category",
        "by_sub_sub_category": "Sub-sub-category",
        "by_discipline": "Discipline",
        "by_task": "Task",
    }
    has_sample = grades_in_pieces = True
    builder = "earmark.datasets_scripts.mmsu.mmsu"
    row_type = loader.MmsuRow
    paper = MmsuPaper
    columns = (*loader.COLUMNS, "audio_path")
    reply_column = "response"
    task_column = "task_name"
    gold_columns = ("answer_gt",)
    shown_columns = tuple(loader.CHOICES.values())

    def rows(self, source: Source) -> Iterator[Row]:
        tree = loader.open_tree(source)
        for name in loader.question_files(tree):
            yield from loader.read_questions(tree, name)

    def parts(self, source: Source) -> list[Part]:
        if not source.is_hub:
            return super().parts(source)
        tree = loader.open_tree(source)  # a part per shard, so streaming downloads each as it is reached
        return [
            Part(tree.stamp(name), partial(loader.read_questions, tree, name)) for name in loader.question_files(tree)
        ]

    def expected_counts(self) -> Mapping[str, int]:
        return {row["task_name"]: int(row["rows"]) for row in published_rows("mmsu_tasks")}

    def question(self, row: Row) -> Question:
        return Question(row["question"] or "", list(_OPTIONS_OF(row)), row["answer_gt"])

    def reference(self, record: Mapping[str, Any]) -> Row:
        return loader.to_row(record)

    def grade(self, rows: Sequence[Row], grading: Grading) -> list[Verdict]:
        return scoring.with_official_outcomes(super().grade(rows, grading))

    def aggregate(self, verdicts: Sequence[Verdict], grading: Grading) -> Figures:
        return scoring.aggregate(verdicts)

    def official_label(self, result: Figures) -> str | None:
        official = result["official"]
        dropped = counted(official["dropped"], "reply", "replies")
        if official["accuracy"] is None:
            return f"no score, as the authors' script drops {dropped} and reads none" if official["dropped"] else None
        return (
            f"{100 * official['accuracy']:.2f} over {counted(official['n'], 'row')}, "
            f"which the authors' script prints as {official['accuracy']:.4f}"
            + f"; it drops {dropped} that it cannot read" * bool(official["dropped"])
            + differences(result)
        )

    def charts(self, result: Figures, verdicts: Sequence[Verdict]) -> Iterator[Chart]:
        yield Intervals("Score by leaderboard cell", {**result["by_cell"], **result["by_category"]})
        yield from super().charts(result, verdicts)

    def leaderboards(self) -> list[Leaderboard]:
        cells = [name for c in ("Perception", "Reasoning") for name in (*(f"{c}/{f}" for f in _FIELDS), c)]
        columns = ["overall", *(name.lower().replace("/", "_") for name in cells)]
        table = Table(
            "MMSU leaderboard",
            ["Model", "All", *(name.replace("/", ": ") if "/" in name else f"{name}: all" for name in cells)],
            [[row["model"], *figures(row, columns)] for row in published_rows("mmsu_results")],
            "The human row is second-hand, from notes on the paper: 15 students answered 1,000 of the questions. "
            "Earmark's results are placed by their official figure, which drops the replies that the authors' rule "
            "cannot read, and not by their score.",
            sources={"the README of dingdongwang/MMSU": "https://github.com/dingdongwang/MMSU"},
        )

        def place(result: Mapping[str, Any]) -> list[Cell]:
            official = result["official"]
            groups = {**official.get("by_cell", {}), **official["by_category"]}
            return [percent(group.get("accuracy")) for group in (official, *(groups.get(name, {}) for name in cells))]

        return [Leaderboard(table, place)]
