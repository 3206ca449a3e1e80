"""A diagnosis's questions, each answered from a baseline and its probes.

A finding needs evidence at the 1% level and an effect worth a mention, so a sound model rarely gets one.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any

from earmark.benchmarks.base import Evaluation
from earmark.errors import counted, name_some
from earmark.loaders.prompts import LETTERS
from earmark.perturbations.order import movable
from earmark.stats.paired import holm, value
from earmark.verdicts import Verdict, group_by, scored, wilson
from earmark.core.display import Cell, Table, interval_label

FEWEST_ROWS = 30
NOISE_QUESTION = "Does it fall with noise?"
_LEVEL = 0.01
_NOTABLE = 0.05  # of the scale, or of the picks or rows
# A control that loses less than this share of the lead over chance shows that the audio is not what earns it.
_SMALL_SHARE_OF_THE_LEAD = 1 / 3


@dataclass
class Answer:
    """`verdict` is `yes`, `no` or `cannot tell`. `finding` names the fault, if there is one."""

    question: str
    verdict: str
    text: str
    finding: str | None = None
    figures: dict[str, Any] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)


@dataclass
class Probe:
    """A changed run, with its paired difference from the baseline."""

    evaluation: Evaluation
    figures: dict[str, Any]

    @property
    def is_telling(self) -> bool:
        return self.figures["change"] is not None and self.figures["n"] >= FEWEST_ROWS

    def falls(self, tests: int) -> bool:
        return self.is_telling and self.figures["change"] < 0 and self.figures["p_value"] * tests < _LEVEL

    def words(self) -> str:
        if self.figures["change"] is None:
            return "there is no score"
        return "it scores {score:.2f} ({change:+.2f}; 95% interval {bounds}; p = {p_value:.2g})".format(
            **self.figures, bounds=interval_label(self.figures["ci95"])
        )


@dataclass
class Diagnosis:
    baseline: Evaluation
    probes: dict[str, Probe]
    answers: list[Answer]
    outcome: dict[str, Any]
    run: Evaluation  # `baseline` as it was scored, which differs where a stand-in is diagnosed


def _cannot_tell(question: str, baseline: Evaluation, probes: Sequence[Probe]) -> Answer:
    rows = max((probe.figures["n"] for probe in probes), default=0)
    if baseline.result["score"] is None:
        cause = "the baseline has no score; see its warnings"
    elif not probes:
        cause = "no probe for it could be run"
    else:
        cause = f"only {counted(rows, 'row')} can be paired, and it takes {FEWEST_ROWS}"
    return Answer(question, "cannot tell", f"We cannot tell, as {cause}.")


def _span(baseline: Evaluation) -> float:
    return baseline.benchmark.scale[1] - baseline.benchmark.scale[0]


def listening(baseline: Evaluation, controls: Mapping[str, Probe]) -> Answer:
    """`controls` are keyed by the words for each, such as "With no audio"; the one without sound comes first."""
    question, result = "Does it listen?", baseline.result
    # A model that will not answer without audio loses points that say nothing of whether it uses the audio.
    fair = [
        probe
        for probe in controls.values()
        if probe.is_telling and probe.evaluation.result["unread"] - result["unread"] <= _NOTABLE * result["n"]
    ]
    told = fair or [probe for probe in controls.values() if probe.is_telling]
    if not told:
        return _cannot_tell(question, baseline, list(controls.values()))
    evidence = f"As it is, it scores {result['score']:.2f}. " + " ".join(
        f"{words} {probe.words()}." for words, probe in controls.items()
    )
    lead = result["score"] - (result["chance"] or baseline.benchmark.scale[0])
    margin = max(_NOTABLE * _span(baseline), _SMALL_SHARE_OF_THE_LEAD * lead)
    if any(probe.falls(len(told)) for probe in told):
        answer = Answer(question, "yes", f"Yes: its score depends on the audio. {evidence}")
    elif all(probe.figures["changed_rate"] == 0 for probe in told) and 2 * result["unread"] < result["n"]:
        said = "No: it picks the same on every row, whatever it hears."
        answer = Answer(question, "no", f"{said} {evidence}", "ignores_audio")
    elif all(probe.figures["ci95"][0] > -margin for probe in told):
        answer = Answer(question, "no", f"No: its score does not depend on the audio. {evidence}", "ignores_audio")
    else:
        answer = Answer(question, "cannot tell", f"We cannot tell, as the intervals are too wide. {evidence}")
    _add_text_alone(answer, baseline, told[0].evaluation)
    return answer


def _add_text_alone(answer: Answer, baseline: Evaluation, control: Evaluation) -> None:
    """Which tasks the control passes, and the baseline's score on the rows on which the control earns nothing."""
    deaf = {verdict.uid: verdict for verdict in scored(control.verdicts)}
    tasks = {
        task: group for task, group in group_by(deaf.values(), lambda v: v.task).items() if any(v.chance for v in group)
    }
    corrected = holm([_above_chance(group) for group in tasks.values()])
    passed = [task for task, p_value in zip(tasks, corrected, strict=True) if p_value < 0.05]
    needing = [verdict for verdict in scored(baseline.verdicts) if verdict.uid in deaf and not deaf[verdict.uid].points]
    score = value(baseline.benchmark.statistic, needing) if needing else None
    answer.figures = {
        "tasks_passed_without_audio": passed,
        "rows_that_need_audio": len(needing),
        "score_on_them": score,
    }
    if tasks:
        answer.text += f" Without the right audio it beats chance on {name_some(passed, 8) or 'no single task'}."
    if score is not None:
        answer.text += (
            f" On the {counted(len(needing), 'row')} where it earns nothing without "
            f"the right audio, it scores {score:.2f} with it."
        )
    rows: list[list[Cell]] = [
        [
            task,
            baseline.result["by_task"].get(task, {}).get("score"),
            own["score"],
            own["chance"],
            own["n"],
            "yes" if task in passed else "no",
        ]
        for task, own in control.result["by_task"].items()
    ]
    note = "Beating chance is a one-sided exact test at 5%, corrected for the number of tasks."
    answer.tables.append(
        Table(
            "Each task without the right audio",
            ["Task", "As it is", "Without", "Chance", "Rows", "Beats chance"],
            rows,
            note,
        )
    )


def _above_chance(verdicts: Sequence[Verdict]) -> float:
    """The chance of guessing this many right. Part points count as misses, and rows share their mean chance."""
    n, right = len(verdicts), sum(verdict.points == 1 for verdict in verdicts)
    chance = min(math.fsum(verdict.chance for verdict in verdicts) / n, 1 - 1e-9)
    logs = (
        math.lgamma(n + 1)
        - math.lgamma(k + 1)
        - math.lgamma(n - k + 1)
        + k * math.log(chance)
        + (n - k) * math.log1p(-chance)
        for k in range(right, n + 1)
    )
    return min(1.0, math.fsum(map(math.exp, logs)))


def option_order(baseline: Evaluation, rotations: Sequence[Probe]) -> Answer:
    """Over a full turn each option stands once in each place, so a model that picks by content favours no letter."""
    question, benchmark = "Does option order matter?", baseline.benchmark
    runs = [{v.uid: v for v in scored(run.verdicts)} for run in (baseline, *(probe.evaluation for probe in rotations))]
    picked = Counter[int]()
    expected, squares = defaultdict[int, float](float), defaultdict[int, float](float)
    right_in_all, right_at_first = [], []
    for uid, first in runs[0].items():
        places = movable(asked.options) if (asked := benchmark.question(first.row)) else []
        turn = [run[uid] for run in runs[: len(places)] if uid in run]
        if len(places) < 2 or len(turn) < len(places):
            continue
        right_in_all.append(all(verdict.points == 1 for verdict in turn))
        right_at_first.append(first.points == 1)
        picks = Counter(place for verdict in turn if (place := _place_picked(baseline, verdict)) in places)
        for place in places:
            even = picks.total() / len(places)
            picked[place] += picks[place]
            expected[place] += even
            squares[place] += (picks[place] - even) ** 2
    if len(right_in_all) < FEWEST_ROWS:
        cause = f"only {counted(len(right_in_all), 'row')} saw every rotation, and it takes {FEWEST_ROWS}"
        return Answer(question, "cannot tell", f"We cannot tell, as {cause}.")
    if not (total := picked.total()):
        return Answer(question, "cannot tell", "We cannot tell, as no reply picks an option.")
    excess = {place: picked[place] - expected[place] for place in sorted(expected)}
    bar = NormalDist().inv_cdf(1 - _LEVEL / len(excess))
    favoured = [
        place for place, more in excess.items() if more > bar * math.sqrt(squares[place]) and more >= _NOTABLE * total
    ]
    top = max(favoured or excess, key=excess.__getitem__)
    always, once = (100 * sum(flags) / len(flags) for flags in (right_in_all, right_at_first))
    evidence = (
        f"Over all rotations {LETTERS[top]} gets {picked[top] / total:.0%} of its "
        f"picks, where an even hand gives {expected[top] / total:.0%}. "
        f"It is right under every rotation on {always:.2f}% of "
        f"{counted(len(right_in_all), 'row')}, against {once:.2f}% in the given order."
    )
    shares = {LETTERS[place]: [100 * picked[place] / total, 100 * expected[place] / total] for place in excess}
    figures = {
        "letter_shares": {letter: pair[0] for letter, pair in shares.items()},
        "right_under_every_rotation": always,
    }
    table = Table(
        "Letters picked over all rotations",
        ["Letter", "Picked (%)", "Even (%)"],
        [[letter, *pair] for letter, pair in shares.items()],
    )
    if favoured:
        return Answer(question, "yes", f"Yes: it favours {LETTERS[top]}. {evidence}", "position_bias", figures, [table])
    return Answer(question, "no", f"No letter is clearly favoured. {evidence}", None, figures, [table])


def _place_picked(baseline: Evaluation, verdict: Verdict) -> int | None:
    if letter := verdict.detail.get("letter"):
        return LETTERS.index(letter)
    options = list(asked.options) if (asked := baseline.benchmark.question(verdict.row)) else []
    return options.index(verdict.read) if verdict.read is not None and options.count(verdict.read) == 1 else None


def noise(baseline: Evaluation, levels: Mapping[float, Probe]) -> Answer:
    """`levels` are keyed by decibels, the mildest first."""
    question = NOISE_QUESTION
    if not any(probe.is_telling for probe in levels.values()):
        return _cannot_tell(question, baseline, list(levels.values()))
    evidence = f"Clean, it scores {baseline.result['score']:.2f}. " + " ".join(
        f"At {level:g} dB {probe.words()}." for level, probe in levels.items()
    )
    notable = _NOTABLE * _span(baseline)
    if fallen := [
        level for level, probe in levels.items() if probe.falls(len(levels)) and -probe.figures["change"] >= notable
    ]:
        return Answer(question, "yes", f"Yes, from {fallen[0]:g} dB down. {evidence}", "noise_sensitive")
    if all(probe.is_telling and probe.figures["ci95"][0] > -2 * notable for probe in levels.values()):
        return Answer(question, "no", f"No clear fall. {evidence}")
    return Answer(question, "cannot tell", f"We cannot tell, as the intervals are too wide. {evidence}")


def refusing(baseline: Evaluation) -> Answer:
    question, result = "Does it refuse?", baseline.result
    count, rows = result["unread_by_kind"]["refused"], result["n"]
    evidence = f"It declines, or says that it hears nothing, on {count:,} of {counted(rows, 'row')}."
    if rows < FEWEST_ROWS:
        return Answer(question, "cannot tell", f"We cannot tell from fewer than {FEWEST_ROWS} rows. {evidence}")
    if wilson(count / rows, rows)[0] > 100 * _NOTABLE:
        return Answer(question, "yes", f"Yes. {evidence}", "refuses")
    return Answer(question, "no", f"Not often. {evidence}" if count else f"No. {evidence}")


def noise_levels(probes: Mapping[str, Probe]) -> dict[float, Probe]:
    levels = {float(name.removeprefix("noise:")): probe for name, probe in probes.items() if name.startswith("noise:")}
    return dict(sorted(levels.items(), reverse=True))
