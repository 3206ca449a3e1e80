"""`earmark check judge`: whether a judge gets clear cases right more often than one that never changes its verdict."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from earmark.core.grader import Ruling
from earmark.errors import CallError, InputError, SettingError, counted, name_some, warned
from earmark.scoring.judge import ModelJudge
from earmark.scoring.judge.rulings import NoRulingError
from earmark.scoring.settings import JudgeSettings
from earmark.settings import Calls, Text, as_list, group, parse, refuse_unknown, setting

if TYPE_CHECKING:
    from earmark.scoring.judge.clear_cases import ClearCase

FORMAT_VERSION = 1
_VOICE = "humdial_voice"
_TRUSTED_AGREEMENT = 80


@dataclass(frozen=True)
class JudgeCheck:
    prompts: list[Text] | None = setting(
        None, "check only the prompts whose names begin so, such as hpsu or pick,humdial", "NAMES", read=as_list
    )
    audio_judge_model: Any = setting(None, "a judge that hears, for HumDial's ratings of the voice", "NAME")
    audio_judge_base_url: Text | None = setting(None, "its endpoint (default: the text judge's)", "URL")
    judging: JudgeSettings = group(JudgeSettings)
    calls: Calls = group(Calls)


def check_judge(progress: bool = False, **given: Any) -> dict[str, Any]:
    from earmark.scoring.judge.clear_cases import clear_cases

    refuse_unknown(given, "Checking a judge", JudgeCheck)
    asked = parse(JudgeCheck, given)
    if asked.judging.judge_model is None:
        raise SettingError("No judge is named.", remedy="Add --judge-model NAME.")
    if given.get("judge"):
        raise SettingError("The judge sees every case here.", remedy="Leave out --judge.")
    chosen, skipped = _chosen(asked)
    cases = [each for name in chosen if name != _VOICE for each in clear_cases(name)]
    with closing(ModelJudge(asked.judging, asked.calls, progress)) as judge:
        outcomes = judge.rule([each.case for each in cases])
        if _VOICE in chosen:
            voices, key = clear_cases(_VOICE), os.environ.get("EARMARK_AUDIO_JUDGE_API_KEY") or None
            with closing(judge.with_model(asked.audio_judge_model, asked.audio_judge_base_url, key)) as hearing:
                cases, outcomes = cases + voices, outcomes + hearing.rule([each.case for each in voices])
    pairs = list(zip(cases, outcomes, strict=True))
    prompts = {name: _tally([pair for pair in pairs if pair[0].case.template == name]) for name in chosen}
    verdicts = {own["passed"] for own in prompts.values()}
    found = {
        "judge": judge.name,
        **_tally(pairs),
        "passed": False if False in verdicts else None if None in verdicts else True,
        "prompts": prompts,
        "skipped": skipped,
        "warnings": _warnings(prompts, skipped, outcomes),
        "format_version": FORMAT_VERSION,
    }
    return warned(found)


def _chosen(asked: JudgeCheck) -> tuple[list[str], list[str]]:
    """The prompts to check, and those that have to be left out."""
    from earmark.scoring.judge.clear_cases import prompt_names

    names = prompt_names()
    if strange := [start for start in asked.prompts or () if not any(name.startswith(start) for name in names)]:
        raise InputError(
            f"No judge prompt begins with {name_some(strange)}.", remedy=f"Choose from: {', '.join(names)}."
        )
    wanted = [name for name in names if name.startswith(tuple(asked.prompts or [""]))]
    if asked.audio_judge_model is None and (wanted == [_VOICE] or asked.audio_judge_base_url):
        raise SettingError("Name the judge that hears the voice, with --audio-judge-model.")
    if asked.audio_judge_model is not None and _VOICE not in wanted:
        raise InputError(f"The audio judge is checked on {_VOICE}.", remedy="Add that to --prompts.")
    skipped = [_VOICE] if _VOICE in wanted and asked.audio_judge_model is None else []
    return [name for name in wanted if name not in skipped], skipped


def _is_outage(outcome: Ruling | CallError) -> bool:
    """A malformed ruling is the judge's own fault; any other error tells nothing about it."""
    return isinstance(outcome, CallError) and not isinstance(outcome, NoRulingError)


def _tally(pairs: Sequence[tuple[ClearCase, Ruling | CallError]]) -> dict[str, Any]:
    """Each labelled key of each ruling counts once. `passed` is None if failed calls leave it open."""
    labels = [(each, key, right, outcome) for each, outcome in pairs for key, right in each.right.items()]
    agreed = sum(isinstance(outcome, dict) and outcome[key] in right for _, key, right, outcome in labels)
    unknown = sum(_is_outage(outcome) for *_, outcome in labels)
    by_key: dict[tuple[str, str], list[str | int]] = {}
    for each, key, right, _ in labels:
        by_key.setdefault((each.case.template, key), []).extend(right)
    constant = sum(max(map(values.count, values)) for values in by_key.values())
    failed = sum(_is_outage(outcome) for _, outcome in pairs)
    return {
        "cases": len(pairs),
        "agreement": 100 * agreed / len(labels),
        "constant": 100 * constant / len(labels),
        "malformed": sum(isinstance(outcome, CallError) for _, outcome in pairs) - failed,
        "failed": failed,
        "passed": True if agreed > constant else None if agreed + unknown > constant else False,
    }


def _warnings(prompts: dict[str, Any], skipped: Sequence[str], outcomes: Sequence[Ruling | CallError]) -> list[str]:
    weak = [name for name, own in prompts.items() if own["passed"] and own["agreement"] < _TRUSTED_AGREEMENT]
    errors = [outcome for outcome in outcomes if isinstance(outcome, CallError)]
    warnings = [f"{name} is not checked, as it needs --audio-judge-model." for name in skipped]
    if weak:
        warnings.append(
            f"The judge beats a constant on {name_some(weak)}, but gets under {_TRUSTED_AGREEMENT}% of these clear "
            "cases right. Real replies are harder, so prefer a stronger judge."
        )
    if errors:
        warnings.append(f"{counted(len(errors), 'case')} got no ruling. The first: {errors[0]}")
    return warnings
