"""MMAR: 1,000 questions that call for reasoning about speech, sound, music and their mixtures."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from earmark.benchmarks.word_rule import WordRuleBenchmark
from earmark.loaders import mmar as loader
from earmark.loaders.source import Source
from earmark.loaders import Row
from earmark.core.display import Leaderboard


class MMAR(WordRuleBenchmark):
    name = "mmar"
    title = "MMAR"
    licence = "CC BY-NC 4.0"
    hub_id = loader.REPO
    homepage = f"https://huggingface.co/datasets/{loader.REPO}"
    citation = """@article{ma2025mmar,
  title={MMAR: A Challenging Benchmark for Deep Reasoning in Speech, Audio, Music, and Their Mix},
  author={Ma, Ziyang and Ma, Yinghao and Zhu, Yanqiao and Yang, Chen and Chao, Yi-Wen and Xu, Ruiyang and others},
  journal={arXiv:2505.13032},
  year={2025}
}"""
    breakdowns: ClassVar = {"by_task": "Modality", "by_category": "Category", "by_sub_category": "Sub-category"}
    has_sample = True
    builder = "earmark.datasets_scripts.mmar.mmar"
    row_type = loader.MmarRow
    columns = loader.COLUMNS
    task_column = "modality"
    reply_column = "answer_prediction"
    hidden_columns = ("thinking", "cue", "rubric")

    def rows(self, source: Source) -> Iterable[Row]:
        return loader.read_rows(source)

    def references(self, source: Source) -> Iterable[Row]:
        return loader.read_rows(source, needs_audio=False)

    def reference(self, record: Mapping[str, Any]) -> Row:
        return loader.to_row(record)

    def expected_counts(self) -> Mapping[str, int]:
        return loader.ROWS_PER_MODALITY

    def leaderboards(self) -> list[Leaderboard]:
        return self.published(
            "MMAR leaderboard",
            "",
            {"the README of ddlBoJack/MMAR": "https://github.com/ddlBoJack/MMAR"},
        )
