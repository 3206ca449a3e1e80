"""HumDial's Track II: does the system yield when it should, carry on when it should, and answer promptly?"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from earmark.benchmarks.base import Evaluation, Grading, Plan
from earmark.benchmarks.humdial import HumDial, duplex_rules, duplex_totals, plain, timing_totals
from earmark.benchmarks.humdial.listening import OUTPUTS, beside, output_path
from earmark.benchmarks.humdial.paper import DuplexPaper
from earmark.benchmarks.humdial.recording import answer
from earmark.errors import InputError, counted
from earmark.loaders.clips import Clip, FileClip
from earmark.loaders.humdial import duplex as loader
from earmark.loaders.humdial.scenarios import DEV_COUNTS, EVERY_SCENARIO, NOISE, TEST_COUNTS
from earmark.loaders.humdial.words import as_transcript, parse_words
from earmark.loaders.source import Source
from earmark.loaders.tables import Record, nested, read_records
from earmark.loaders.trees import safe_relative
from earmark.models import Model, ModelSettings
from earmark.models.registry import open_duplex
from earmark.results import Figures, Row
from earmark.stats.resampling import GroupMean, Statistic
from earmark.support.storage import inside, write_bytes
from earmark.verdicts import Verdict, group_by
from earmark.core.display import (
    Cell,
    Chart,
    Intervals,
    Leaderboard,
    Reading,
    ShownScore,
    Table,
    Timeline,
    cell_label,
    figures,
    published_rows,
    row_counts,
    summary_table,
    tally,
)

if TYPE_CHECKING:
    from earmark.benchmarks.base import Session

_FIGURES = {
    "final": "Final",
    "interruption": "Interruption",
    "rejection": "Rejection",
    "delay_score": "Delay score",
    "total_delay": "Total delay (s)",
    "stop_latency": "Stop latency (s)",
    "response_latency": "Response latency (s)",
    "first_response_delay": "First response delay (s)",
}
_SOURCES = {
    "ASLP-lab's HumDial-Challenge": HumDial.homepage,
    "HumDial-FDBench": "https://github.com/ASLP-lab/HumDial-FDBench",
}


class Duplex(HumDial):
    licence = "Apache-2.0 (the Hub's test set); the dev set has its own terms"
    hub_id = loader.REPO
    needs = ("a judge, for the Final",)
    score_name = "Final"
    breakdowns: ClassVar = {"by_task": "Scenario"}
    columns = loader.COLUMNS
    row_type = loader.DuplexRow
    paper = DuplexPaper
    refused_settings: ClassVar = {
        **dict.fromkeys(("no_audio", "prompt_template"), "a duplex system has nothing but audio to go on"),
        **dict.fromkeys(("sampling_rate", "min_seconds", "max_seconds"), "a duplex system hears each recording whole"),
    }
    task_column = "scenario"
    scored_audio = ("audio",)

    def rows(self, source: Source) -> list[Row]:
        return loader.read_recordings(source)

    def expected_counts(self) -> Mapping[str, int]:
        return TEST_COUNTS

    def expected_in_set(self, rows: Sequence[Row]) -> Mapping[str, int]:
        counts = {"test": TEST_COUNTS, "dev": DEV_COUNTS, loader.BLIND: {loader.BLIND: loader.BLIND_COUNT}}
        made = sum(row["scenario"] == NOISE for row in rows)
        return {**counts[loader.set_of(rows)], **({NOISE: made} if made else {})}

    def shortfall(self, verdicts: Sequence[Verdict]) -> str | None:
        own = [verdict for verdict in verdicts if verdict.task != NOISE]
        name = loader.set_of([verdict.row for verdict in own])
        if name == "dev":
            return f"{len(own):,} of the dev set's {sum(DEV_COUNTS.values()):,} rows, and none of the test set's"
        if name == loader.BLIND:
            return f"{len(own):,} of {loader.BLIND_COUNT:,} rows" if len(own) < loader.BLIND_COUNT else None
        return super().shortfall(own)

    def retimed(self, row: Row, factor: float) -> Row:
        def transcript(key: str) -> str:
            try:
                words = parse_words(json.loads(row[key]), key)
            except InputError:  # it fails its own row, if scoring comes to need it
                return str(row[key])
            moved = [word._replace(start=word.start / factor, end=word.end / factor) for word in words]
            return json.dumps({**json.loads(row[key]), "chunks": as_transcript(moved)["chunks"]}, ensure_ascii=False)

        return {
            **row,
            "final_duration": row["final_duration"] and row["final_duration"] / factor,
            "speech_segments": [
                {**segment, "xmin": segment["xmin"] / factor, "xmax": segment["xmax"] / factor}
                for segment in row["speech_segments"]
            ],
            **{key: transcript(key) for key in ("input_transcript", "clean_transcript") if row.get(key)},
        }

    def open_model(self, spec: Any, settings: ModelSettings, options: Mapping[str, Any]) -> Model:
        return open_duplex(spec, settings, options)

    def calls_of(self, row: Row) -> Sequence[Mapping[str, Any]]:
        prediction = row["prediction"] or {}
        return [{"usage": prediction.get(beside(key, "usage")) or {}} for key in OUTPUTS if prediction.get(key)]

    def respond(self, rows: Sequence[Row], session: Session) -> list[Row]:
        return [answer(row, session) for row in rows]

    def read_predictions(self, path: Path, options: Mapping[str, Any]) -> list[Record]:
        if path.is_dir():
            if not (records := list(loader.read_outputs(path))):
                raise InputError(
                    f"{path} holds no run.json and no *_output.wav.",
                    remedy="Give a run folder or a folder of outputs. For the emotion track, add `--config emotion`.",
                )
            return records
        try:
            records = super().read_predictions(path, options)
        except InputError:
            if any("dialogue_id" in record for record in read_records(path)):
                raise InputError(
                    f"{path} holds dialogues of the emotion track.", remedy="Add `--config emotion`."
                ) from None
            raise
        for record in records:
            if prediction := self.read_prediction(nested(record, "prediction"), record.where):
                record["prediction"] = {**prediction, "folder": str(path.parent.absolute())}
        return records

    def read_prediction(self, value: Any, place: str) -> dict[str, Any] | None:
        prediction = {"audio": value} if value and isinstance(value, str) else value or None
        is_valid = isinstance(prediction, dict) and "audio" in prediction
        if prediction and not (is_valid and all(isinstance(prediction.get(key) or "", str) for key in OUTPUTS)):
            raise InputError(
                f"{place}: this is no duplex prediction.",
                remedy="Give the output audio, or a dict of `audio` and `clean_audio`.",
            )
        return prediction

    def reference(self, record: Mapping[str, Any]) -> Row:
        return loader.to_row(record)

    def essence(self, row: Row) -> list[Any]:
        return [row["speech_segments"]]

    def refuse_unscorable(self, rows: Iterable[Row], plan: Plan) -> None:
        if type(self).open_model is Duplex.open_model:  # a subclass may open another system under the same name
            duplex_rules.refuse_wordless(rows, plan)

    def grade(self, rows: Sequence[Row], grading: Grading) -> list[Verdict]:
        return duplex_rules.grade(rows, grading)

    def aggregate(self, verdicts: Sequence[Verdict], grading: Grading) -> Figures:
        return duplex_totals.aggregate(verdicts)

    def statistic(self, verdicts: Sequence[Verdict]) -> Statistic:
        return duplex_totals.Totals(verdicts)

    def task_statistic(self, verdicts: Sequence[Verdict]) -> Statistic:
        return GroupMean([verdict.points for verdict in verdicts])

    def official_label(self, result: Figures) -> str | None:
        final, apart = result["official"]["final"], result["differences"]
        if final is None and result["score"] is None:
            return None
        left_out = tally(
            (len(apart["missing_outputs"]), "missing output", "missing outputs"),
            (len(apart["silent_outputs"]), "silent output", "silent outputs"),
            (len(apart["early_answers"]), "early answer's delay", "early answers' delays"),
        )
        figure = "no Final" if final is None else f"a Final of {final:.1f}"
        return figure + (f"; the authors' scripts leave out {left_out}" if left_out else "")

    def rows_label(self, result: Figures) -> str:
        if result["score"] is not None:
            missing = max(len(result["differences"]["missing_outputs"]), result["failed_as_wrong"])
            counts = row_counts({**result, "missing": missing})
            noise = result["by_task"].get(NOISE, {}).get("n")
            return counts + (f" The Final leaves out {counted(noise, 'row')} of background noise." if noise else "")
        if not result["n"]:
            return row_counts(result)
        # The timing score counts the rows that wait for a judge, so they are no further rows.
        waiting = result["unscored"] and counted(result["unscored"], "row needs", "rows need")
        counts = row_counts({**result, "unscored": 0}, "timed")
        return counts + (f" For the Final, {waiting} a judge." if waiting else "")

    def stand_in(self, result: Figures) -> ShownScore | None:
        timing = result.get("timing")
        return timing and ShownScore(timing_totals.NAME, *(timing[key] for key in ("score", "ci95", "chance", "n")))

    def by_stand_in(self, evaluation: Evaluation) -> Evaluation | None:
        timing = evaluation.result.get("timing") or {}
        if timing.get("score") is None:
            return None
        result = {**evaluation.result, **{key: timing[key] for key in ("score", "ci95", "chance", "n")}}
        verdicts = timing_totals.marked(list(filter(timing_totals.is_timed, evaluation.verdicts)))
        return replace(evaluation, benchmark=_ByTiming(self.config), verdicts=verdicts, result=result)

    def tables(self, result: Figures) -> Iterator[Table]:
        by_timing = timing_totals.tables(result["timing"]) if "timing" in result else []
        yield from by_timing if result["score"] is None else ()
        columns = {
            "Score": result,
            **plain.renamed(result["by_language"], plain.LANGUAGE_NAMES),
            "Official": result["official"],
        }
        rows: list[list[Cell]] = [
            [title, *(column[key] for column in columns.values())] for key, title in _FIGURES.items()
        ]
        yield Table("Figure", ["Figure", *columns], rows, f"Speech detector: {cell_label(result['detector'])}.")
        if graded := {task: summary for task, summary in result["by_task"].items() if summary["n"]}:
            others = len(result["by_task"]) - len(graded)
            note = f"{counted(others, 'scenario has', 'scenarios have')} no score here." * bool(others)
            yield replace(summary_table("Scenario", plain.renamed(graded, plain.SCENARIO_NAMES)), note=note)
        yield from () if result["score"] is None else by_timing

    def charts(self, result: Figures, verdicts: Sequence[Verdict]) -> Iterator[Chart]:
        if result["score"] is None and result.get("timing", {}).get("n"):
            title, summaries = "Success by scenario, by timing alone", result["timing"]["by_scenario"]
        else:
            title, summaries = "Success by scenario", result["by_task"]
        yield Intervals(title, plain.renamed(summaries, plain.SCENARIO_NAMES))
        for task, group in group_by(verdicts, lambda verdict: verdict.task).items():
            if timeline := next(filter(None, map(self.timeline, group)), None):
                yield replace(timeline, title=f"{self.task_label(task)}: {timeline.title}")

    def task_label(self, task: str) -> str:
        return plain.SCENARIO_NAMES.get(task, task)

    def how_graded(self, verdict: Verdict) -> str | None:
        return plain.DUPLEX_REASONS.get(verdict.reason)

    def in_plain_words(self, verdict: Verdict) -> Reading:
        read, gold = plain.behaviour(verdict.read), plain.behaviour(verdict.gold)
        return replace(super().in_plain_words(verdict), read=read, gold=gold, notes=plain.timing_notes(verdict))

    def timeline(self, verdict: Verdict) -> Timeline | None:
        if "user" not in verdict.detail:
            return None
        return Timeline(verdict.uid, {"User": verdict.detail["user"], "System": verdict.detail["system"]})

    def transcript(self, verdict: Verdict) -> tuple[str, str]:
        lines = (f"{s['xmin']:.1f} to {s['xmax']:.1f} s: {s['text']}" for s in verdict.row["speech_segments"])
        return "\n".join(lines), verdict.detail.get("said") or (
            "(not transcribed)" if verdict.detail.get("system") else ""
        )

    def preview(self, row: Row) -> tuple[str, str]:
        scenario = EVERY_SCENARIO.get(row["scenario"])
        wanted = scenario and plain.behaviour("ignores it" if row["scenario"] == NOISE else scenario.wanted or "waits")
        return self.transcript(Verdict(row, row["scenario"]))[0], f"The system {wanted}." if wanted else ""

    def recordings(self, row: Row, verdict: Verdict) -> Mapping[str, Clip]:
        prediction = verdict.row["prediction"] or {}
        path = output_path(prediction, prediction.get("audio"))
        return {**super().recordings(row, verdict), **({"System": FileClip(path)} if path else {})}

    def leaderboards(self) -> list[Leaderboard]:
        keys = list(_FIGURES)[:5]
        columns = [key.replace("total_delay", "total_delay_s") for key in keys]
        published = {
            row["team"] + (f" ({row['note']})" if row["note"] else ""): row
            for row in published_rows("humdial_track2_results")
        }
        rows: list[list[Cell]] = [[name, *figures(row, columns)] for name, row in published.items()]
        ranks = {name: int(row["rank"]) for name, row in published.items() if row["rank"]}
        note = (
            "Earmark's results use the authors' rules with its own judge prompt, and the published delays include "
            "computing time on RTX A6000 machines."
        )
        table = Table("HumDial Track II", ["System", *(_FIGURES[key] for key in keys)], rows, note, sources=_SOURCES)
        return [Leaderboard(table, lambda result: [result["official"][key] for key in keys], ranks)]

    def write_submission(self, rows: Sequence[Row], out: Path) -> None:
        for row in (row for row in rows if row["prediction"] and row["scenario"] != NOISE):
            is_blind = row["scenario"] == loader.BLIND
            folder = row["id"].partition("-")[0] if is_blind else f"{row['language']}/{row['scenario']}"
            for key, prefix in zip(OUTPUTS, ("", "clean_"), strict=True):
                if path := output_path(row["prediction"], row["prediction"].get(key)):
                    target = inside(out, safe_relative(f"HD-Track2/{folder}/{prefix}{row['id']}_output.wav"))
                    write_bytes(target, FileClip(path).read())


class _ByTiming(Duplex):
    score_name = timing_totals.NAME

    def statistic(self, verdicts: Sequence[Verdict]) -> Statistic:
        return GroupMean([verdict.points for verdict in verdicts], [verdict.task for verdict in verdicts])
