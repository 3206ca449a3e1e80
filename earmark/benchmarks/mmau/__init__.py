"""MMAU's test-mini: 1,000 questions on sound, music and speech."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from earmark.benchmarks.word_rule import WordRuleBenchmark
from earmark.loaders import mmau as loader
from earmark.loaders.source import Source
from earmark.loaders import Row
from earmark.core.display import Leaderboard


class MMAU(WordRuleBenchmark):
    name = "mmau"
    title = "MMAU test-mini"
    licence = "CC BY-NC 4.0"
    hub_id = loader.REPO
    homepage = f"https://huggingface.co/datasets/{loader.REPO}"
    citation = """@article{sakshi2024mmau,
  title={MMAU: A Massive Multi-Task Audio Understanding and Reasoning Benchmark},
  author={Sakshi, S and Tyagi, Utkarsh and Kumar, Sonal and Seth, Ashish and Selvakumar, Ramaneswaran and
          Nieto, Oriol and Duraiswami, Ramani and Ghosh, Sreyan and Manocha, Dinesh},
  journal={arXiv:2410.19168},
  year={2024}
}"""
    breakdowns: ClassVar = {
        "by_task": "Task",
        "by_difficulty": "Difficulty",
        "by_category": "Category",
        "by_sub_category": "Sub-category",
    }
    has_sample = True
    builder = "earmark.datasets_scripts.mmau.mmau"
    row_type = loader.MmauRow
    columns = (*loader.COLUMNS, *loader.HUB_COLUMNS)
    reply_column = "model_output"

    def rows(self, source: Source) -> Iterable[Row]:
        return loader.read_rows(source)

    def references(self, source: Source) -> Iterable[Row]:
        return loader.read_rows(source, needs_audio=False)

    def reference(self, record: Mapping[str, Any]) -> Row:
        return loader.to_row(record)

    def expected_counts(self) -> Mapping[str, int]:
        return loader.ROWS_PER_TASK

    def leaderboards(self) -> list[Leaderboard]:
        return self.published(
            "MMAU test-mini leaderboard",
            "The source's authors first parsed the replies, by a step that they have not published. They also score "
            "the full test set, in another order.",
            {
                "the v05.15.25 leaderboard of Sakshi113/mmau_homepage": "https://sakshi113.github.io/mmau_homepage/#leaderboard-v15-parsed"
            },
        )
