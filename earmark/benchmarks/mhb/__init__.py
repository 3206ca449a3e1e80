"""MHB: 6,128 scientific signals in 13 classification tasks."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from earmark.benchmarks.base import Benchmark, Grading, Option
from earmark.benchmarks.base.plain import differences
from earmark.benchmarks.mhb import published, scoring
from earmark.benchmarks.mhb.by_signal import by_signal
from earmark.benchmarks.mhb.paper import MhbPaper
from earmark.errors import EarmarkWarning, InputError, Message
from earmark.loaders.mhb import metadata
from earmark.loaders.mhb.sound import SignalClip
from earmark.loaders.mhb.store import Store
from earmark.loaders.mhb.tasks import DOMAINS, TASKS, in_config, task_facts
from earmark.loaders.source import Source
from earmark.loaders.tables import Record
from earmark.results import Figures, Row
from earmark.stats.resampling import Statistic
from earmark.verdicts import Verdict
from earmark.core.display import Chart, Leaderboard, Matrix, Table, interval_label, summary_table

# The dataset card's suggested wording, kept exactly so that results stay comparable.
FORMAT_CONSTRAINT = "Output ONLY the classification result. Do not output any other text, explanation, or punctuation."


class MHB(Benchmark):
    name = "mhb"
    title = "MHB"
    licence = "CC BY-NC-SA 4.0, and each source's own terms"
    hub_id = metadata.REPO
    homepage = f"https://huggingface.co/datasets/{metadata.REPO}"
    citation = """@misc{liu2026machinehearing,
  title={Machine Hearing: Can Audio LLMs Generalize Beyond Human Auditory Perception?},
  author={Liu, Liwei and Tao, Jun and Li, Xingyuan and Xu, Xuenan and Zhang, Chen and Wang, Junyi and
          Zhang, Boya and Yang, Xiaoyu and Ling, Zhen-Hua and Wu, Wen and Zhang, Chao},
  eprint={2611.10693},
  archivePrefix={arXiv},
  year={2026}
}"""
    score_name = "weighted macro-F1"
    configs = ("all", *DOMAINS, *TASKS)
    options = (
        Option("format_constraint", "data", "append the card's request for the label alone to each prompt", bool),
    )
    has_sample = grades_in_pieces = True
    builder = "earmark.datasets_scripts.mhb.mhb"
    row_type = metadata.MhbRow
    paper = MhbPaper
    columns = metadata.COLUMNS
    task_column = "task_name"
    gold_columns = ("gt_result",)
    hidden_columns = ("gt_text", "meta_data", "input_ts")

    def rows(self, source: Source) -> list[Row]:
        listed = self.listed_rows(source)
        lacks = [Message.of(said) for said in dict.fromkeys(row["unbuilt"] for row in listed if row.get("unbuilt"))]
        unbuilt = Message(" ".join(each.cause for each in lacks), "\n".join(each.remedy for each in lacks))
        rows = [row for row in listed if not row.get("unbuilt")]
        if not rows:
            empty = Message(f"The metadata has no rows of {self.config}.", "Check the data folder.")
            raise InputError(unbuilt or empty)
        if unbuilt:
            message = unbuilt.after(f"MHB is partial: {len(rows):,} of {len(listed):,} rows are loaded. ")
            warnings.warn(message, EarmarkWarning, stacklevel=1)
        return rows

    def references(self, source: Source) -> list[Row]:
        return self.listed_rows(source)

    def listed_rows(self, source: Source) -> list[Row]:
        store = Store(source)
        tasks = [task for task in store.by_task if in_config(task, self.config)]
        unbuilt = dict(store.unbuilt(tasks))
        rows = [row for row in store.rows if row["task_name"] in tasks]
        for row in rows:
            row["audio"] = SignalClip.of(row, store.file(row))
            if source.options.get("format_constraint"):
                row["prompt"] = f"{row['prompt'].rstrip()}\n{FORMAT_CONSTRAINT}"
            if row["task_name"] in unbuilt:
                row["unbuilt"] = unbuilt[row["task_name"]]
        return list(rows)

    def expected_counts(self) -> Mapping[str, int]:
        return {name: task.instances for name, task in TASKS.items() if in_config(name, self.config)}

    def shortfall(self, verdicts: Sequence[Verdict]) -> str | None:
        return super().shortfall(verdicts) or (
            None if self.config == "all" else f"only {self.config}, of MHB's 13 tasks"
        )

    def licence_of(self, task: str) -> str:
        return task_facts(task).licence

    def may_redistribute(self, task: str) -> bool:
        return task in TASKS and not TASKS[task].source

    def subsets(self) -> Mapping[str, Sequence[str]]:
        narrower = self.configs[1:] if self.config == "all" else ()
        return {config: [task for task in TASKS if in_config(task, config)] for config in narrower}

    def valid_replies(self, row: Row) -> Sequence[str]:
        return list(row["gt_result"]["class_list"])

    def identify(self, predictions: Sequence[Record]) -> list[str]:
        return [
            f"{metadata.task_name(record['task_name'])}/{uid}"
            if record.get("task_name") and not record.get("uid")
            else uid
            for record, uid in zip(predictions, super().identify(predictions), strict=True)
        ]

    def reference(self, record: Mapping[str, Any]) -> Row:
        return metadata.to_row(record)

    def essence(self, row: Row) -> list[Any]:
        return [row["gt_result"]]

    def grade(self, rows: Sequence[Row], grading: Grading) -> list[Verdict]:
        return scoring.grade(rows, grading)

    def aggregate(self, verdicts: Sequence[Verdict], grading: Grading) -> Figures:
        return scoring.aggregate(verdicts)

    def statistic(self, verdicts: Sequence[Verdict]) -> Statistic:
        return scoring.WeightedMacroF1(verdicts)

    def official_label(self, result: Figures) -> str | None:
        official = result["official"]
        if official["score"] is None:
            return None
        return (
            f"{official['score']:.2f} by strict matching, under which {official['success_rate']:.2f}% of the replies "
            f"are a valid label{differences(result)}"
        )

    def tables(self, result: Figures) -> Iterator[Table]:
        if not result["by_task"]:
            return
        yield summary_table("Domain", result["by_domain"])
        keys = ("chance", "majority", "accuracy", "success_rate", "n")
        yield Table(
            "Task",
            ["Task", "Macro-F1", "95% interval", "Chance", "Majority", "Accuracy", "Success rate", "Rows"],
            [
                [name, s["score"], interval_label(s["ci95"]), *(s[key] for key in keys)]
                for name, s in result["by_task"].items()
            ],
            f"Unweighted mean of the tasks: {result['unweighted_score']:.2f}.",
        )

    def charts(self, result: Figures, verdicts: Sequence[Verdict]) -> Iterator[Chart]:
        yield from super().charts(result, verdicts)
        for task, summary in result["by_task"].items():
            confusion = summary["confusion"]
            predicted = [*confusion["predicted"][:-1], "(no label)"]  # the last is for unread and missing replies
            title = f"Confusion matrix of {task}"
            yield Matrix(title, confusion["gold"], predicted, confusion["counts"], "True class", "Model's answer")

    def error_tables(self, verdicts: Sequence[Verdict]) -> Iterator[Table]:
        return by_signal(verdicts)

    def leaderboards(self) -> list[Leaderboard]:
        return published.leaderboards()
