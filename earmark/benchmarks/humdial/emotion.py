"""HumDial's Track I: following, explaining and answering a user's emotions over several turns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.benchmarks.base import Grading, Plan
from earmark.benchmarks.base.replies import reply_text
from earmark.benchmarks.humdial import HumDial, emotion_rules, emotion_totals, plain
from earmark.benchmarks.humdial.paper import EmotionPaper
from earmark.benchmarks.humdial.ratings import DIMENSIONS, refuse_existing_sheet
from earmark.benchmarks.humdial.recording import notes_of
from earmark.errors import InputError, SettingError
from earmark.loaders.clips import Clip, FileClip
from earmark.loaders.humdial import LANGUAGES
from earmark.loaders.humdial import emotion as loader
from earmark.loaders.source import Source
from earmark.loaders.tables import Record
from earmark.loaders.trees import safe_relative
from earmark.models import Turn
from earmark.results import Figures, Row
from earmark.stats.resampling import Statistic
from earmark.support.storage import inside, json_bytes, write_bytes
from earmark.verdicts import Verdict, mean
from earmark.core.display import (
    Cell,
    Chart,
    Intervals,
    Leaderboard,
    Reading,
    ShownScore,
    Table,
    figures,
    interval_label,
    published_rows,
    row_counts,
)

if TYPE_CHECKING:
    from earmark.benchmarks.base import Session

_STOCK_REPLIES = {
    "en": ("I see.", "Tell me more.", "That sounds hard."),
    "zh": ("我明白了。", "请再多说一些。", "听起来很不容易。"),
}
_SOURCES = {"ASLP-lab's HumDial-Challenge": HumDial.homepage}


def _turn_label(turn: Mapping[str, Any]) -> str:
    emotion = f" ({turn['input_emotion']})" if turn["input_emotion"] else ""
    return f"Turn {turn['turn_id']}{emotion}: {turn['input_text'] or '(no transcript)'}"


class Emotion(HumDial):
    licence = "given to registered teams; terms unknown"
    needs = ("judges or ratings",)
    score_name = "final score, from 1 to 5"
    scale = emotion_totals.SCALE
    columns = loader.COLUMNS
    gold_columns = ("turns",)
    row_type = loader.EmotionRow
    paper = EmotionPaper

    def rows(self, source: Source) -> list[Row]:
        if source.options.get("background_noise"):
            raise SettingError(
                "--background-noise adds a scenario to the duplex track.", remedy="Drop it for the emotion track."
            )
        return loader.read_dialogues(source)

    def expected_counts(self) -> Mapping[str, int]:
        # How many Task 2 dialogues the official exclusions remove is not known; this allows for ten.
        full = len(LANGUAGES) * loader.DIALOGUES_PER_TASK_AND_LANGUAGE
        return {task: full - 10 * (task == "task2") for task in loader.TASKS}

    def may_redistribute(self, task: str) -> bool:
        return False

    def respond(self, rows: Sequence[Row], session: Session) -> list[Row]:
        return [self._converse(row, session) for row in rows]

    def calls_of(self, row: Row) -> Sequence[Mapping[str, Any]]:
        return list((row["prediction"] or {}).get("turns", []))

    def _converse(self, row: Row, session: Session) -> Row:
        history: tuple[Turn, ...] = ()
        answered: list[Row] = []
        for turn in row["turns"]:
            name = f"{row['uid']}_{turn['turn_id']}"
            # The text-only control reads the transcript in place of the speech.
            words = turn["input_text"] or "" if session.presentation.no_audio else ""
            spoken = {"uid": name, "prompt": words, "audio": turn["audio"], "language": row["language"]}
            request = session.request(spoken, _STOCK_REPLIES[row["language"]], history)
            if not (kept := session.kept(name)):
                reply = session.ask([replace(request, wants_speech=row["task"] == "task3")])[0]
                audio = session.save_audio(name, reply.audio) if reply.audio else None
                kept = session.keep(
                    name,
                    {
                        "turn_id": turn["turn_id"],
                        "response_text": reply.text,
                        "response_audio": audio,
                        **reply.facts(),
                    },
                )
            answered.append(kept)
            history = (*request.turns, Turn("assistant", kept["response_text"] or ""))
        last: Row = {key: answered[-1][key] for key in ("usage", "finish_reason") if key in answered[-1]}
        return {"prediction": {"turns": answered}, **last, **notes_of(answered)}

    def read_predictions(self, path: Path, options: Mapping[str, Any]) -> list[Record]:
        return loader.read_submission(path)

    def read_prediction(self, value: Any, place: str) -> dict[str, Any] | None:
        """A dict of `turns`, or their list, in which a turn may be just the reply's text."""
        if value is None:
            return None
        prediction = value if isinstance(value, dict) else {"turns": value}
        if not isinstance(prediction.get("turns"), list):
            raise InputError(
                f"{place}: the prediction has no list of turns.", remedy="Give a list with one reply per turn."
            )
        listed = [turn if isinstance(turn, dict) else {"response_text": turn} for turn in prediction["turns"]]
        turns = []
        for number, turn in loader.numbered_turns(listed, place):
            text = reply_text(turn.get("response_text"), place)
            if "response_text" in turn or turn.get("response_audio"):
                turns.append({**turn, "turn_id": number, "response_text": None if text is None else str(text)})
        return {**prediction, "turns": turns}

    def reference(self, record: Mapping[str, Any]) -> Row:
        return loader.to_row(record)

    def essence(self, row: Row) -> list[Any]:
        return [[turn["input_text"], turn["input_emotion"]] for turn in row["turns"]]

    def refuse_unscorable(self, rows: Iterable[Row], plan: Plan) -> None:
        emotion_rules.refuse_lone_voice_judge(plan.options, plan.has_judge)
        if sheet := plan.options.get("rating_sheet"):
            refuse_existing_sheet(Path(sheet))

    def grade(self, rows: Sequence[Row], grading: Grading) -> list[Verdict]:
        return emotion_rules.grade(rows, grading)

    def aggregate(self, verdicts: Sequence[Verdict], grading: Grading) -> Figures:
        return emotion_totals.aggregate(verdicts)

    def statistic(self, verdicts: Sequence[Verdict]) -> Statistic:
        return emotion_totals.Totals(verdicts)

    def task_statistic(self, verdicts: Sequence[Verdict]) -> Statistic:
        return emotion_totals.Totals(verdicts, DIMENSIONS[verdicts[0].task])

    def official_label(self, result: Figures) -> str | None:
        final = result["official"]["final"]
        return None if final is None else f"{final:.2f}, rated by {result['rated_by']}"

    def rows_label(self, result: Figures) -> str:
        is_partly_rated = any(name in result["absent"] for task in result["by_task"] for name in DIMENSIONS[task])
        return row_counts(
            result, "rated on some dimensions" if is_partly_rated and result["n"] else "rated", "had no rating"
        )

    def task_label(self, task: str) -> str:
        return plain.TASK_NAMES.get(task, task)

    def how_graded(self, verdict: Verdict) -> str | None:
        return plain.how_rated(verdict)

    def in_plain_words(self, verdict: Verdict) -> Reading:
        return replace(super().in_plain_words(verdict), read=plain.ratings(verdict))

    def stand_in(self, result: Figures) -> ShownScore | None:
        """A file of one task, as EIBench's is, has no final score."""
        if len(result["by_task"]) != 1:
            return None
        [(task, own)] = result["by_task"].items()
        name = f"mean rating of Task {task[-1]} (not the final score)"
        return ShownScore(name, own["score"], own["ci95"], None, own["n"])

    def tables(self, result: Figures) -> Iterator[Table]:
        for key, title, names in (
            ("by_language", "Language", plain.LANGUAGE_NAMES),
            ("by_task", "Task", plain.TASK_NAMES),
            ("by_dimension", "Dimension", plain.DIMENSION_NAMES),
        ):
            rows: list[list[Cell]] = [
                [
                    name,
                    summary["score"],
                    interval_label(summary["ci95"]),
                    summary["n"],
                    summary["rated_by"] or "nobody",
                ]
                for name, summary in plain.renamed(result[key], names).items()
            ]
            if rows:
                yield Table(title, [title, "Score", "95% interval", "Dialogues", "Rated by"], rows)

    def charts(self, result: Figures, verdicts: Sequence[Verdict]) -> Iterator[Chart]:
        summaries = plain.renamed(result["by_dimension"], plain.DIMENSION_NAMES)
        if any(summary["score"] is not None for summary in summaries.values()):
            yield Intervals("Score by dimension", summaries, self.scale)

    def transcript(self, verdict: Verdict) -> tuple[str, str]:
        turns = emotion_rules.exchanges(verdict.row)[: verdict.detail.get("turn", len(verdict.row["turns"])) + 1]
        return emotion_rules.dialogue_text(turns), turns[-1]["reply"]

    def preview(self, row: Row) -> tuple[str, str]:
        """The whole dialogue, which ends with the turn that is the row's `audio`. No answer is the true one."""
        return "\n".join(map(_turn_label, row["turns"])), ""

    def preview_clips(self, row: Row) -> Mapping[str, Clip]:
        return {_turn_label(turn): turn["audio"] for turn in row["turns"] if turn.get("audio")}

    def recordings(self, row: Row, verdict: Verdict) -> Mapping[str, Clip]:
        index = verdict.detail.get("turn", -1)
        heard = row["turns"][index].get("audio") if "turns" in row else None
        spoken = emotion_rules.exchanges(verdict.row)[index]["audio"]
        return {**({"User": heard} if heard else {}), **({"System": FileClip(spoken)} if spoken else {})}

    def leaderboards(self) -> list[Leaderboard]:
        """The overall ranking, then each language's figures, which the challenge does not rank."""
        published = published_rows("humdial_track1_results")
        columns = ("final_language", "task1_avg", "task2_avg", "task3_d1", "task3_d2_human", "task3_d3_human")
        titles = ["Team", "Final", "Task 1", "Task 2", "Text empathy", "Vocal empathy", "Naturalness"]
        note = (
            "In the challenge, Qwen3-Omni rated the text and people rated the voice; "
            "Earmark's results use its own prompts and the raters named in each run's tables."
        )

        def board(language: str) -> Leaderboard:
            def place(result: Mapping[str, Any]) -> list[Cell]:
                own = result["official"]["by_language"].get(language, {})
                tasks = [mean(own.get(name) for name in DIMENSIONS[task]) for task in ("task1", "task2")]
                return [own.get("final"), *tasks, *(own.get(name) for name in DIMENSIONS["task3"])]

            entries = [row for row in published if row["language"] == language]
            rows: list[list[Cell]] = [[row["team"], *figures(row, columns)] for row in entries]
            title = f"HumDial Track I, {plain.LANGUAGE_NAMES[language]}"
            return Leaderboard(Table(title, titles, rows, note, sources=_SOURCES), place, ranks={})

        def place_overall(result: Mapping[str, Any]) -> list[Cell]:
            finals = [result["official"]["by_language"].get(language, {}).get("final") for language in LANGUAGES]
            return [None if None in finals else result["official"]["final"], *finals]

        finals = {(row["team"], row["language"]): float(row["final_language"]) for row in published}
        teams = {row["team"]: row for row in published}
        overall = Table(
            "HumDial Track I",
            ["Team", "Final", *(plain.LANGUAGE_NAMES[language] for language in LANGUAGES)],
            [
                [team, float(row["final_overall"]), *(finals[team, language] for language in LANGUAGES)]
                for team, row in teams.items()
            ],
            note,
            sources=_SOURCES,
        )
        ranks = {team: int(row["rank"]) for team, row in teams.items()}
        return [Leaderboard(overall, place_overall, ranks), *map(board, LANGUAGES)]

    def write_submission(self, rows: Sequence[Row], out: Path) -> None:
        tables: dict[str, list[bytes]] = {}
        for row in rows:
            name, turns = f"HD-Track1-T{row['task'][-1]}", []
            for turn, exchange in zip(row["turns"], emotion_rules.exchanges(row), strict=True):
                stem = f"{name}/{row['dialogue_id']}_{turn['turn_id']}"
                turns.append(
                    {
                        "turn_id": turn["turn_id"],
                        "input_audio": turn["input_audio"] or f"{stem}.wav",
                        "response_text": exchange["reply"],
                    }
                )
                if exchange["audio"] and row["task"] == "task3":
                    turns[-1]["response_audio"] = f"{stem}_response.wav"
                    target = inside(out, safe_relative(f"HD-Track1/{row['language']}/{stem}_response.wav"))
                    write_bytes(target, FileClip(exchange["audio"]).read())
            line = json_bytes({"dialogue_id": row["dialogue_id"], "turns": turns})
            tables.setdefault(f"HD-Track1/{row['language']}/{name}.jsonl", []).append(line)
        for name, lines in tables.items():
            write_bytes(inside(out, safe_relative(name)), b"".join(lines))
