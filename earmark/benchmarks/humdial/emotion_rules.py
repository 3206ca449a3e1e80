"""A verdict per dialogue of the emotion track: three ratings, each by a model or by people."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.benchmarks.base import Grading
from earmark.benchmarks.humdial.listening import output_path
from earmark.benchmarks.humdial.ratings import (
    ALL_DIMENSIONS,
    DIMENSIONS,
    SCALES,
    VOCAL,
    BadRatingError,
    Ratings,
    write_sheet,
)
from earmark.errors import InputError
from earmark.loaders.clips import FileClip
from earmark.loaders.humdial import language_of
from earmark.loaders import Row
from earmark.verdicts import Verdict, mean, start_verdict

if TYPE_CHECKING:
    from earmark.scoring.judge import Case, Judge

LOWEST = 1.0
PEOPLE = "people"


def target_turn(row: Row, task3_turn: str) -> int | None:
    """The index of the turn whose reply is rated. A turn with no label counts as emotional."""
    if row["task"] != "task3":
        return len(row["turns"]) - 1
    emotional = [i for i, turn in enumerate(row["turns"]) if (turn["input_emotion"] or "").strip().lower() != "neutral"]
    chosen = emotional[-1:] if task3_turn == "last" else emotional[1:2]
    return chosen[0] if chosen else None


def exchanges(row: Row) -> list[dict[str, Any]]:
    """Each turn with the system's reply to it."""
    prediction = row.get("prediction") or {}
    replies = {turn["turn_id"]: turn for turn in prediction.get("turns", [])}
    return [
        {
            "turn_id": turn["turn_id"],
            "emotion": turn["input_emotion"],
            "user": turn["input_text"],
            # Some models echo their whole chat template.
            "reply": (replies.get(turn["turn_id"], {}).get("response_text") or "").rpartition("assistant\n")[2].strip(),
            "audio": output_path(prediction, replies.get(turn["turn_id"], {}).get("response_audio")),
            "is_answered": turn["turn_id"] in replies,
        }
        for turn in row["turns"]
    ]


def _raters(grading: Grading, people: Ratings | None, voice_judge: Judge | None) -> dict[str, str]:
    raters = {}
    for name in ALL_DIMENSIONS:
        judge = voice_judge if name in VOCAL else grading.judge
        if people and name in people.dimensions:
            raters[name] = PEOPLE
        elif judge:
            raters[name] = f"model ({judge.name})"
    return raters


def refuse_lone_voice_judge(options: Mapping[str, Any], has_judge: bool) -> None:
    if options.get("audio_judge_model") and not has_judge:
        raise InputError("An audio judge rates the voice alone.", remedy="Name the text judge too, with --judge-model.")


def _voice_judge(grading: Grading) -> Judge | None:
    refuse_lone_voice_judge(grading.options, grading.judge is not None)
    if not (model := grading.options.get("audio_judge_model")) or grading.judge is None:
        return None
    key = os.environ.get("EARMARK_AUDIO_JUDGE_API_KEY") or None
    return grading.judge.with_model(model, grading.options.get("audio_judge_base_url"), key)


def grade(rows: Sequence[Row], grading: Grading) -> list[Verdict]:
    options = grading.options
    people = Ratings(Path(options["ratings"]), [row["uid"] for row in rows]) if options.get("ratings") else None
    voice_judge = _voice_judge(grading)
    raters = _raters(grading, people, voice_judge)
    verdicts = [_start(row, options.get("task3_turn", "second"), raters, people) for row in rows]
    if people and people.unknown:
        verdicts[0].detail["unknown_ratings"] = people.unknown
    if options.get("rating_sheet"):
        write_sheet(
            Path(options["rating_sheet"]),
            [
                _sheet_row(v)
                for v in verdicts
                if "turn" in v.detail and exchanges(v.row)[v.detail["turn"]]["is_answered"]
            ],
        )
    for judge, is_vocal in ((grading.judge, False), (voice_judge, True)):
        if judge:
            pairs = [(verdict, case) for verdict in verdicts if (case := _case(verdict, is_vocal))]
            judge.settle(pairs, lambda verdict, ruling: verdict.detail["ratings"].update(
                {name: float(value) for name, value in ruling.items() if name in verdict.detail["raters"]}
            ))  # fmt: skip
    if voice_judge:
        voice_judge.close()
    for verdict in verdicts:
        _finish(verdict)
    return verdicts


def _start(row: Row, task3_turn: str, raters: dict[str, str], people: Ratings | None) -> Verdict:
    verdict, index = start_verdict(row, row["task"]), target_turn(row, task3_turn)
    own = {name: raters[name] for name in DIMENSIONS[row["task"]] if name in raters}
    ratings: dict[str, float] = {}
    verdict.detail.update(ratings=ratings, raters=own)
    if verdict.status == "failed":
        return verdict
    if index is None:
        verdict.status, verdict.reason = "unscored", "too few emotional turns"
        return verdict
    verdict.detail["turn"], turn = index, exchanges(row)[index]
    if row.get("unread_kind"):
        verdict.reason = row["unread_kind"]
        ratings.update(dict.fromkeys(own, LOWEST))
    elif not turn["is_answered"]:
        verdict.status, verdict.reason = "missing", "no reply to the rated turn"
        ratings.update(dict.fromkeys(own, LOWEST))
    elif not turn["reply"] and not turn["audio"]:
        verdict.reason = "empty reply"
        ratings.update(dict.fromkeys(own, LOWEST))
    elif language_of(turn["reply"]) not in (None, row["language"]):
        verdict.reason, verdict.detail["wrong_language"] = "reply in the wrong language", True
        ratings.update(dict.fromkeys(own, LOWEST))
    elif people:
        try:
            for name in (name for name, rater in own.items() if rater == PEOPLE):
                ratings[name] = people.rating(row["uid"], turn["turn_id"], name, SCALES[row["task"]])
        except BadRatingError as error:
            verdict.fail(str(error))
        if not turn["audio"] and ratings.keys() & set(VOCAL):
            verdict.detail["is_voice_unheard"] = True
    return verdict


def _case(verdict: Verdict, is_vocal: bool) -> Case | None:
    from earmark.scoring.judge import Case

    detail = verdict.detail
    wanted = [name for name in detail["raters"] if name not in detail["ratings"] and (name in VOCAL) == is_vocal]
    if not wanted or verdict.status not in ("read", "unread"):
        return None
    *earlier, turn = exchanges(verdict.row)[: detail["turn"] + 1]
    if is_vocal and not (turn["audio"] and turn["audio"].is_file()):
        verdict.fail(f"the voice cannot be rated: {turn['audio'] or 'its audio'} is missing")
        return None
    history = [{key: exchange[key] for key in ("emotion", "user", "reply")} for exchange in earlier]
    facts = {
        "history": history,
        "emotion": turn["emotion"],
        "user": turn["user"],
        "reply": turn["reply"],
        "language": verdict.row["language"],
    }
    template = "humdial_voice" if is_vocal else f"humdial_{verdict.task}"
    return Case(
        template,
        facts,
        dict.fromkeys(wanted, SCALES[verdict.task]),
        FileClip(turn["audio"]) if is_vocal else None,
    )


def _finish(verdict: Verdict) -> None:
    ratings = verdict.detail["ratings"]
    verdict.detail.pop("points_by_rules", None)
    if verdict.status == "failed":
        ratings.clear()
    elif verdict.status == "unread" and verdict.row.get("unread_kind"):
        pass  # it stays unread and earns the lowest ratings, whoever rates the others
    elif (average := mean(ratings.values())) is None:
        verdict.status, verdict.reason = (
            "unscored",
            verdict.reason if verdict.status == "unscored" else "no rater",
        )
    else:
        verdict.points, verdict.read = (
            (average - 1) / 4,
            ", ".join(f"{name} {value:g}" for name, value in ratings.items()),
        )
        if not verdict.reason or verdict.reason == "judge":
            verdict.reason = "rated by " + " and ".join(dict.fromkeys(verdict.detail["raters"].values()))
        if verdict.status == "unread" and verdict.reason != "empty reply":
            verdict.status = "read"


def _sheet_row(verdict: Verdict) -> dict[str, Any]:
    turns = exchanges(verdict.row)[: verdict.detail["turn"] + 1]
    scale = ", ".join(map(str, SCALES[verdict.task]))
    return {
        **{key: verdict.row[key] for key in ("dialogue_id", "language", "task")},
        "turn_id": turns[-1]["turn_id"],
        "dialogue": dialogue_text(turns),
        "reply": turns[-1]["reply"],
        "reply_audio": turns[-1]["audio"],
        "to_rate": f"{', '.join(DIMENSIONS[verdict.task])} ({scale})",
    }


def dialogue_text(turns: Sequence[dict[str, Any]]) -> str:
    """The conversation up to the last turn's reply."""
    lines = [
        line
        for turn in turns
        for line in (
            f"User ({turn['emotion'] or 'no label'}): {turn['user'] or ''}",
            f"System: {turn['reply']}",
        )
    ]
    return "\n".join(lines[:-1])
