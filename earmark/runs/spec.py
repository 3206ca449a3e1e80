"""A run's whole description, checked once. The flags of `earmark run` and its Python keywords derive from it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Benchmark, Presentation
from earmark.benchmarks.registry import load_benchmark
from earmark.errors import InputError, SettingError, UnsuitedError
from earmark.evaluation.folder import RunFolder
from earmark.evaluation.settings import ScoreSettings
from earmark.loaders.source import Source
from earmark.models import Model, ModelSettings, ModelSpec
from earmark.models.registry import back_end, refuse_unused, spec_name
from earmark.perturbations import Perturbation, open_perturbations
from earmark.runs.given import GivenRows, is_dataset
from earmark.settings import changed, group, positive, setting, switch, take, whole


def _shard(value: Any) -> list[int]:
    written = "/".join(map(str, value)) if isinstance(value, (tuple, list)) else str(value)
    match = re.fullmatch(r"(\d+)/(\d+)", written)
    if not match or int(match[1]) >= int(match[2]):
        raise ValueError("I/N with I from 0 to N-1, such as 0/4")
    return [int(match[1]), int(match[2])]


@dataclass(frozen=True)
class Selection:
    limit: int | None = setting(None, "run N rows, drawn evenly across tasks", positive, "N")
    seed: int = setting(0, "the seed for --limit, for the model `random` and for sampling", whole, "N")
    shard: list[int] | None = setting(None, "run every Nth row from the Ith, counting from 0", _shard, "I/N")


@dataclass(frozen=True)
class Execution:
    dry_run: bool = setting(False, "count the calls, audio and tokens that are left, and send nothing", switch)
    max_calls: int | None = setting(None, "stop after N calls to the model; repeat the command to go on", positive, "N")
    keep_replies: bool = setting(False, "resume although the model's code or weights have changed", switch)
    ray: bool = setting(False, "spread the rows over a Ray cluster", switch)
    workers: int | None = setting(
        None, "copies of the model that --ray loads (default: one per GPU, else per CPU)", positive, "N"
    )

    def __post_init__(self) -> None:
        if self.workers and not self.ray:
            raise SettingError(
                "--workers counts Ray's workers.", remedy="Add --ray, or use --concurrency for calls in flight."
            )
        if self.max_calls and self.ray:
            raise SettingError("--max-calls cannot be counted across Ray's workers.", remedy="Use --limit instead.")


@dataclass(frozen=True)
class Listening:
    asr: str | None = setting(None, "hf:REPO or openai:NAME, to transcribe a system that only speaks", metavar="SPEC")
    asr_base_url: str | None = setting(None, "the transcription endpoint", metavar="URL")

    def __post_init__(self) -> None:
        if self.asr:
            back_end(self.asr, "asr")
        elif self.asr_base_url:
            raise InputError("No recogniser is named.", remedy="Add `--asr openai:NAME`.")


@dataclass(frozen=True)
class RunSpec:
    benchmark: Benchmark
    model: ModelSpec
    out: Path
    source: Source = group(Source, "data (from the Hub, unless a folder or the sample is named)")
    selection: Selection = group(Selection, "rows")
    execution: Execution = group(Execution, "cost and scale")
    model_settings: ModelSettings = group(ModelSettings, "model (an endpoint's key comes from OPENAI_API_KEY)")
    presentation: Presentation = group(Presentation, "what the model is given")
    scoring: ScoreSettings = group(ScoreSettings, "scoring")
    listening: Listening = group(Listening, "spoken replies")
    given_rows: GivenRows | None = None  # in place of the source's
    perturbations: Sequence[Perturbation] = ()

    @classmethod
    def parse(
        cls, benchmark: Any, model: ModelSpec, out: str | os.PathLike[str], config: str | None = None, **given: Any
    ) -> RunSpec:
        """`benchmark` is a name, or a `Dataset` of one benchmark's rows. `given` are the keywords of `earmark.run`."""
        dataset = given.pop("dataset", None)
        if is_dataset(benchmark):
            benchmark, dataset = None, benchmark
        elif not isinstance(benchmark, str):
            raise InputError(f"Give a benchmark's name or a Dataset to run on, not a {type(benchmark).__name__}.")
        rows = None if dataset is None else GivenRows.of(dataset, benchmark, config)
        declared = rows.benchmark if rows else load_benchmark(benchmark, config)
        # A benchmark's own options go first, in case one shares its name with a later flag of ours.
        asked = declared.take_options(given, "run")
        own = {
            option.name: given.pop(option.name)
            for option in declared.options
            if option.stage == "score" and option.name in given
        }
        source = declared.take_source(given)
        if rows and not (source.is_default and not source.options):
            raise InputError("Give either a Dataset, or the settings that choose the data, not both.")
        if rows and rows.sampling_rate and "sampling_rate" not in declared.refused_settings:
            given.setdefault("sampling_rate", rows.sampling_rate)
        given.update({name: own[name] for name in ("asr", "asr_base_url") if name in own})  # one recogniser serves both
        selection, execution, listening = take(Selection, given), take(Execution, given), take(Listening, given)
        model_settings = take(ModelSettings, given, seed=selection.seed)
        shown = take(Presentation, given, options=asked)
        scoring = ScoreSettings.parse(given, shares_calls=True)
        declared.refuse_unknown(given)
        kind, target = declared.back_end(model)
        if kind is not Model:
            if reason := kind.refusal(target, "duplex" if declared.scored_audio else "chat"):
                raise UnsuitedError(f"{spec_name(model)} cannot take {declared.label}: {reason}.")
            refuse_unused(kind, model, model_settings, is_resume=RunFolder.at(Path(out).expanduser()) is not None)
        steps = open_perturbations(shown.perturb or (), declared, selection.seed, shown.noise_dir)
        _refuse_presentation(declared, shown, steps, rows)
        with scoring.grading(declared, declared.take_options(dict(own), "score")):
            pass  # a wrong judge setting should not wait until the run has ended
        return cls(
            declared, model, Path(out).expanduser().absolute(), source, selection, execution,
            replace(model_settings, timeout=scoring.calls.timeout), shown, replace(scoring, options=own),
            listening, rows, steps,
        )  # fmt: skip


def _refuse_presentation(
    benchmark: Benchmark, presentation: Presentation, steps: Sequence[Perturbation], rows: GivenRows | None
) -> None:
    if presentation.noise_dir and not any(step.name == "noise" for step in steps):
        raise SettingError("--noise-dir feeds the perturbation noise.", remedy="Add `--perturb noise:DB`.")
    if presentation.no_audio and any(step.changes_audio for step in steps):
        raise UnsuitedError("With --no-audio there is no audio to perturb.", remedy="Drop one of the two.")
    if rows and not all(step.changes_audio for step in steps) and rows.own_prompts():
        raise UnsuitedError(
            "Reordering the options would lose this Dataset's own prompts.", remedy="Use prompt_template instead."
        )
    for described, _ in changed(presentation):
        if reason := benchmark.refused_settings.get(described.name):
            raise UnsuitedError(f"{benchmark.label} does not take {described.label}: {reason}.")
    if (presentation.min_seconds or 0) > (presentation.max_seconds or float("inf")):
        raise SettingError("--min-seconds is above --max-seconds.", remedy="Lower it.")
    if presentation.prompt_template is not None:
        from earmark.support.templates import Template

        Template(presentation.prompt_template, "The prompt template")
