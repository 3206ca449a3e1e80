"""The rows of every run, as the report's scripts read them. A text that many rows share is stored once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from earmark.benchmarks.base import Evaluation
from earmark.evaluation.comparison import essence, is_answered
from earmark.reports.contents import Section, task_summaries
from earmark.reports.excerpts import texts_of
from earmark.reports.grid import caveats
from earmark.reports.scoreboard import alarm
from earmark.reports.sounds import Sounds
from earmark.verdicts import Verdict, scored
from earmark.views import OUTCOMES

# A row is the places of these in `texts`, then its points, then a dict of whatever else it has.
_TEXTS = ("uid", "task", "outcome", "read", "gold", "reason", "promptHeading", "prompt", "reply")


class _Numbering(dict[Any, int]):
    def __missing__(self, key: Any) -> int:
        return self.setdefault(key, len(self))


def _comparable(run: Evaluation | None) -> dict[str, float]:
    """The points of the rows that a comparison may pair."""
    return {v.uid: v.points for v in scored(run.verdicts) if is_answered(v)} if run else {}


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
        setup, config = run.result["setup"], f" [{run.benchmark.config}]" * (len(section.configs) > 1)
        return {
            "name": run.name + config,
            "config": run.benchmark.config,
            "measuredName": next(c for c in section.configs if c.label == run.benchmark.label).name_of(run) + config,
            "isSample": run.result["sample"],
            "isPerturbed": bool(setup["perturbations"]),
            "needsStandIn": run.result["score"] is None,
            "standIn": (other := run.benchmark.by_stand_in(run)) and other.benchmark.score_name,
            "marks": caveats(run.result),
            "alarm": alarm(run),
            "system": (setup["prompt"] or {}).get("system"),
            "isInputAltered": bool(setup["perturbations"] or setup["audio"]),
            "tasks": {
                task: {key: summary.get(key) for key in ("score", "ci95", "chance", "n")}
                for task, summary in task_summaries(run).items()
            },
            "rows": [*self._rows(number, run, section), *self._unreached(run)],
        }

    def _rows(self, number: int, run: Evaluation, section: Section) -> Iterator[list[Any]]:
        benchmark, points = run.benchmark, _comparable(run)
        stand_ins = _comparable(benchmark.by_stand_in(run))
        has_unpair_tests = len(section.pairs) < section.possible_pairs
        for verdict in run.verdicts:
            said, timeline = benchmark.in_plain_words(verdict), benchmark.timeline(verdict)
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
                "identity": self._identity(run, verdict) if has_unpair_tests and is_answered(verdict) else None,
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
