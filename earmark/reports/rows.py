"""The rows of every run, as the report's scripts read them. A text that many rows share is stored once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from earmark.benchmarks.base import Evaluation
from earmark.evaluation.comparison import essence, is_answered
from earmark.perturbations import PERTURBATIONS
from earmark.reports.contents import Section, task_summaries
from earmark.reports.excerpts import texts_of
from earmark.reports.grid import caveats
from earmark.reports.scoreboard import alarm
from earmark.reports.sounds import Sounds
from earmark.verdicts import Verdict, scored
from earmark.core.display import OUTCOMES, Reading, shown_score

# A row is the places of these in `texts`, then its points, then a dict of whatever else it has.
_TEXTS = ("uid", "task", "outcome", "read", "gold", "reason", "promptHeading", "prompt", "reply")


class _Numbering(dict[Any, int]):
    def __missing__(self, key: Any) -> int:
        return self.setdefault(key, len(self))


def _comparable(run: Evaluation | None) -> dict[str, float]:
    """The points of the rows that a comparison may pair."""
    return {v.uid: v.points for v in scored(run.verdicts) if is_answered(v)} if run else {}


def _input_note(run: Evaluation) -> str | None:
    """The clips are the data's own, which is not what the model heard if the run changed them."""
    setup = run.result["setup"]
    if (setup["audio"] or {}).get("no_audio"):
        return f"{run.name} did not get this audio."
    kinds = (spec.partition(":")[0] for spec in setup["perturbations"])
    is_changed = setup["audio"] or any(kind not in PERTURBATIONS or PERTURBATIONS[kind].changes_audio for kind in kinds)
    return f"The input plays as the data has it, not as {run.name} got it." if is_changed else None


def _by_stand_in(said: Reading, points: float, measure: str) -> Reading:
    """A run that is shown by a stand-in has the rows that add up to that figure."""
    reason = f"This is by the {measure}." + f" {said.reason}" * (said.outcome == "unscored")
    return replace(said, outcome="right" if points else "wrong", read=None, reason=reason)


class RowData:
    def __init__(self, sounds: Sounds) -> None:
        self.sounds, self.texts, self.identities = sounds, _Numbering(), _Numbering()

    def of(self, evaluations: Sequence[Evaluation], sections: Sequence[Section]) -> dict[str, Any]:
        places = {id(run): place for place, section in enumerate(sections) for run in section.evaluations}
        runs = [
            {**self._run(number, run, sections[places[id(run)]]), "section": places[id(run)]}
            for number, run in enumerate(evaluations)
        ]
        return {
            "sections": [
                {"title": each.title, "scale": each.benchmark.scale, "possiblePairs": each.possible_pairs}
                for each in sections
            ],
            "runs": runs,
            "outcomes": OUTCOMES,
            "fields": _TEXTS,
            "texts": list(self.texts),
            "clips": self.sounds.clips,
        }

    def _run(self, number: int, run: Evaluation, section: Section) -> dict[str, Any]:
        setup, name = run.result["setup"], section.name_of(run)
        config = next(each for each in section.configs if each.label == run.benchmark.label)
        return {
            "name": name,
            "config": run.benchmark.config,
            "measuredName": config.name_of(replace(run, name=name)),
            "isSample": run.result["sample"],
            "isPerturbed": bool(setup["perturbations"]),
            "judge": self.identities[repr(sorted((setup["judge"] or {}).items()))],
            "needsStandIn": run.result["score"] is None,
            "standIn": (other := run.benchmark.by_stand_in(run)) and other.benchmark.score_name,
            "marks": caveats(run.result),
            "alarm": alarm(run),
            "system": (setup["prompt"] or {}).get("system"),
            "inputNote": _input_note(run),
            "tasks": {
                task: {key: summary.get(key) for key in ("score", "ci95", "chance", "n")}
                for task, summary in task_summaries(run).items()
            },
            "rows": [*self._rows(number, run, section), *self._unreached(run)],
        }

    def _rows(self, number: int, run: Evaluation, section: Section) -> Iterator[list[Any]]:
        benchmark, points = run.benchmark, _comparable(run)
        stand_ins = _comparable(benchmark.by_stand_in(run))
        shown, has_untested_pairs = shown_score(benchmark, run.result), len(section.pairs) < section.possible_pairs
        for verdict in run.verdicts:
            said, timeline = benchmark.in_plain_words(verdict), benchmark.timeline(verdict)
            if shown.is_stand_in and verdict.uid in stand_ins:
                said = _by_stand_in(said, stand_ins[verdict.uid], shown.name)
            texts = (
                verdict.uid,
                benchmark.task_label(verdict.task),
                said.outcome,
                said.read,
                said.gold,
                said.reason,
                *texts_of(run, verdict),
            )
            more = {
                "notes": said.notes or None,
                "tracks": timeline and timeline.tracks,
                "audio": self.sounds.of_rows.get((number, verdict.uid)),
                "standInPoints": stand_ins.get(verdict.uid),
                "identity": self._identity(run, verdict) if has_untested_pairs and is_answered(verdict) else None,
            }
            present = {key: value for key, value in more.items() if value is not None}
            yield [*map(self.texts.__getitem__, texts), points.get(verdict.uid), *filter(None, [present])]

    def _identity(self, run: Evaluation, verdict: Verdict) -> list[int | None]:
        """By these the page refuses an untested pair that saw other data, as `earmark compare` would."""
        asked = (repr(essence(run.benchmark, verdict, is_perturbed)) for is_perturbed in (False, True))
        heard = verdict.row.get("audio_sha")
        return [*map(self.identities.__getitem__, asked), self.identities[heard] if heard else None]

    def _unreached(self, run: Evaluation) -> Iterator[list[Any]]:
        """Of the rows that an unfinished run has not come to, only the ids are known."""
        graded = {verdict.uid for verdict in run.verdicts}
        for uid in (uid for uid in run.result["ids"]["failed"] if uid not in graded):
            texts = (uid, "", "not reached", None, None, "The run stopped before this row.", "", "", "")
            yield [*map(self.texts.__getitem__, texts), None]
