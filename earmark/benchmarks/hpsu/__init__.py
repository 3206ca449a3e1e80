"""HPSU: about 20,000 English and Chinese perception questions in 16 tasks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.benchmarks.base import Benchmark, Grading, Option, Question
from earmark.benchmarks.hpsu import plain, rules, summary
from earmark.benchmarks.hpsu.built import BuiltSet, declaration
from earmark.benchmarks.hpsu.display import HpsuDisplay
from earmark.benchmarks.hpsu.file_config import file_config
from earmark.benchmarks.hpsu.paper import HpsuPaper
from earmark.errors import InputError, Message, SettingError, counted
from earmark.loaders.hpsu import built, files, records
from earmark.loaders.prompts import lettered, option_lines
from earmark.loaders.source import Source
from earmark.loaders.tables import Record, require
from earmark.results import Figures, Row
from earmark.verdicts import Verdict
from earmark.core.display import Reading

if TYPE_CHECKING:
    from earmark.benchmarks.base import Evaluation
    from earmark.models import Model, ModelSettings
    from earmark.stats.resampling import Statistic

_NOTHING_TO_SCORE = Message(
    "hpsc is training data, with nothing to run or score.", 'Open it with load_dataset("hpsu", "hpsc").'
)

# The standard count is the paper's, second-hand. The others lie safely below an estimate of 16,000.
_FEWEST_ROWS_OF_A_FULL_SET = {"standard": 20_366, "positive": 14_000, "negative": 14_000}


class HPSU(HpsuDisplay, Benchmark):
    name = "hpsu"
    title = "HPSU"
    licence = "Apache-2.0 (metadata); the audio keeps its sources' terms"
    hub_id = files.AUDIO_REPO
    homepage = "https://github.com/Ichen12/HPSU-Benchmark"
    citation = """@misc{li2025hpsu,
  title={HPSU: A Benchmark for Human-Level Perception in Real-World Spoken Speech Understanding},
  author={Li, Chen and Yang, Peiji and Zhong, Yicheng and Yu, Jianxing and Wang, Zhisheng and Gou, Zihao and
          Chen, Wenqing and Yin, Jian},
  eprint={2511.23178},
  archivePrefix={arXiv},
  year={2025}
}"""
    score_name = "mean over tasks"
    configs = ("standard", *records.INJECTIONS, "hpsc")
    options = (
        Option("language", "data", "keep one language, such as en or zh"),
        Option("task", "data", "keep these tasks, separated by commas"),
        Option(
            "statement_seed",
            "data",
            "seeds the statement that Description and Subtext rows show (default: 0)",
            int,
        ),
        Option("metadata_only", "data", "fetch no audio", bool, effect="none"),
        Option(
            "alias_inquisitive",
            "score",
            "accept the option `uncertain` for the answer `inquisitive`",
            bool,
            effect="unranked",
        ),
        Option("repo", "data", "hpsc: the Hub repository that holds it"),
        Option("audio_column", "data", "hpsc: the column of audio (default: audio)"),
        Option("text_column", "data", "hpsc: the column of descriptions (default: description)"),
        Option("messages", "data", "hpsc: a conversation for fine-tuning, in place of the prompt", bool),
    )
    columns = (*records.COLUMNS, *built.COLUMNS)
    task_column = "sub-category"
    gold_columns = ("answer",)
    shown_columns = ("choice",)
    hidden_columns = ("attributes", "selected_field", "choice")
    official_command = "earmark.cli.hpsu_official"

    has_sample = grades_in_pieces = True
    builder = "earmark.datasets_scripts.hpsu.hpsu"
    metric_name = "hpsu_judge"
    row_type = records.HpsuRow
    paper = HpsuPaper

    def _become(self, found: BuiltSet | None) -> None:
        """Only the data shows whether this is a built set, so the declaration changes once that is seen."""
        declared = type(self).__base__ if self.built_set else type(self)
        self.__class__ = declaration(declared, found)

    def take_source(self, given: dict[str, Any]) -> Source:
        source = super().take_source(given)
        if source.options.get("messages") and self.config != "hpsc":
            raise SettingError("--messages is a form of the config hpsc.", remedy="Name that config, or leave it out.")
        self._become(BuiltSet.in_folder(source.data_dir, self.config))
        return source

    def _refuse_training_data(self) -> None:
        if self.config == "hpsc":
            raise InputError(_NOTHING_TO_SCORE)

    def open_model(self, spec: Any, settings: ModelSettings, options: Mapping[str, Any]) -> Model:
        self._refuse_training_data()
        return super().open_model(spec, settings, options)

    def question(self, row: Row) -> Question | None:
        """A yes-or-no row has no options whose order could change."""
        return None if row["metric"] == records.YES_NO else Question(row["question"], row["choice"], row["answer"])

    def references(self, source: Source) -> list[Row]:
        self._refuse_training_data()
        return files.read_questions(source, self.config)

    def rows(self, source: Source) -> Iterable[Row]:
        if self.config == "hpsc":
            from earmark.loaders.hpsu.hpsc import read_pairs

            return read_pairs(source)
        rows = files.read_questions(source, self.config)
        if not source.options.get("metadata_only"):
            files.attach_audio(rows, source)
            return rows
        return [{**row, "audio": None, "absent": "metadata_only is set, so there is no audio."} for row in rows]

    def files_off_hub(self, source: Source) -> Sequence[Path]:
        return files.question_files(source, self.config)

    def exported_configs(self, is_sample: bool) -> Sequence[str]:
        return self.configs[:3]

    def valid_replies(self, row: Row) -> Sequence[str]:
        letters = list(lettered(records.shown_options(row)))
        sizes = range(1, len(letters) + 1) if row["metric"] == records.MULTIPLE else [1]
        return [", ".join(subset) for size in sizes for subset in combinations(letters, size)]

    def template_fields(self, row: Row) -> dict[str, Any]:
        return {
            "question": records.shown_question(row),
            "options": option_lines(lettered(records.shown_options(row))),
        }

    def config_of(self, predictions: Sequence[Record], path: Path | None) -> str:
        if any(record.get("config") for record in predictions):
            return super().config_of(predictions, path)
        return (path and file_config(predictions, path)) or self.config

    def identify(self, predictions: Sequence[Record]) -> list[str]:
        if all(record.get("uid") for record in predictions):
            return super().identify(predictions)
        for record in predictions:
            require(record, "id")
        # A repeated key is another row if it asks another question, and otherwise a duplicate prediction.
        asked = [
            (records.key_of(r), *(str(r.get(c)) for c in ("question", "choice", "answer", "selected_field")))
            for r in predictions
        ]
        distinct = list(dict.fromkeys(asked))
        uids = dict(zip(distinct, records.numbered([question[0] for question in distinct]), strict=True))
        return [uids[question] for question in asked]

    def reference(self, record: Mapping[str, Any]) -> Row:
        self._refuse_training_data()
        return records.to_row(record, self.config)

    def merge(self, row: Row, record: Record) -> Row:
        merged = super().merge(row, record)
        if row.get("built_set") and sorted(merged["choice"]) != sorted(row["choice"]):
            merged["review_status"] = built.UNREVIEWED  # the review is of the data's question, not of the one asked
        if row["metric"] != records.YES_NO:
            return merged
        # Only the prediction knows which statement was shown; the data's own choice is no substitute.
        prompt = str(record.get("prompt") or "")
        quoted = [name for name, statement in records.statements(merged).items() if statement.strip() in prompt]
        shown = record.get("selected_field") or (quoted[0] if len(quoted) == 1 else None)
        return self.reference(Record({**merged, "selected_field": shown}, record.where))

    def essence(self, row: Row) -> list[Any]:
        return [*super().essence(row), row["selected_field"] if row["metric"] == records.YES_NO else None]

    def grade(self, rows: Sequence[Row], grading: Grading) -> list[Verdict]:
        return rules.grade(rows, grading)

    def aggregate(self, verdicts: Sequence[Verdict], grading: Grading) -> Figures:
        self._become(BuiltSet.of(verdicts))
        found = summary.aggregate(verdicts, grading.judge is not None)
        return self.built_set.marked(found, verdicts) if self.built_set else found

    def how_graded(self, verdict: Verdict) -> str | None:
        return plain.how_graded(verdict)

    def in_plain_words(self, verdict: Verdict) -> Reading:
        reading, notes = super().in_plain_words(verdict), plain.notes(verdict)
        if verdict.status == "read" and verdict.read is None:
            reading = replace(reading, read=plain.judged_answer(verdict))
        return replace(reading, notes=notes) if notes else reading

    def statistic(self, verdicts: Sequence[Verdict]) -> Statistic:
        from earmark.stats.resampling import GroupMean

        return GroupMean([verdict.points for verdict in verdicts], [verdict.task for verdict in verdicts])

    def shortfall(self, verdicts: Sequence[Verdict]) -> str | None:
        if self.config not in _FEWEST_ROWS_OF_A_FULL_SET or BuiltSet.of(verdicts):
            return None
        cells = len({(verdict.task, verdict.row["language"]) for verdict in verdicts})
        rows, pairs = _FEWEST_ROWS_OF_A_FULL_SET[self.config], 32 if self.config == "standard" else 24
        if cells >= pairs and len(verdicts) >= rows:
            return None
        full = f"{rows:,}" if self.config == "standard" else f"over {rows:,}"
        return (
            f"{counted(len(verdicts), 'row')} in {counted(cells, 'pair')} of "
            f"task and language, where HPSU has {full} in {pairs}"
        )

    def further_lines(self, result: Figures) -> Mapping[str, str]:
        effect = (result.get("induction") or {}).get("overall", {})
        return {
            kind.title(): f"a {hint} hint moves the score from {effect['standard']['score']:.2f} to "
            f"{effect[kind]['score']:.2f}, on {counted(effect['n'], 'shared row')}"
            for kind, hint in (("positive", "true"), ("negative", "false"))
            if kind in effect
        }

    def combine(self, evaluations: Sequence[Evaluation]) -> Figures:
        from earmark.benchmarks.hpsu.induction import induction

        runs = {evaluation.benchmark.config: evaluation for evaluation in evaluations}
        if "standard" not in runs:
            raise InputError("Induction is measured against a standard run.", remedy="Add one.")
        self._become(BuiltSet.of([verdict for run in runs.values() for verdict in run.verdicts]))
        results = {kind: run.result for kind, run in runs.items()}
        said = results["standard"]["warnings"]
        models = {result["model"] for result in results.values() if result.get("model")}
        return {
            **results["standard"],
            **{key: sum(result[key] for result in results.values()) for key in ("failed", "not_reached")},
            "partial": any(result["partial"] for result in results.values()),
            "warnings": [
                *said,
                *(
                    Message.of(warning).after(f"{kind}: ")
                    for kind, result in results.items()
                    for warning in result["warnings"]
                    if warning not in said
                ),
                *(
                    [f"The paired runs are of different models: {', '.join(sorted(models))}."]
                    if len(models) > 1
                    else []
                ),
            ],
            "induction": induction({kind: run.verdicts for kind, run in runs.items()}),
        }
