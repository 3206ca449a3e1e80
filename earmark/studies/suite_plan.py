"""A suite file as runs: every model on every benchmark, under every condition."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.registry import load_benchmark
from earmark.errors import EarmarkError, UnsuitedError
from earmark.models import Model, ModelSettings
from earmark.runs.spec import RunSpec
from earmark.settings import settings_of, texts
from earmark.studies.scheduler import Job
from earmark.studies.suite_file import Entry, SuiteFile, Value

_OF_RUNS = {setting.name for _, setting in settings_of(RunSpec)}
_OF_MODELS = {setting.name for _, setting in settings_of(ModelSettings)}
# A run's name tells of these by itself, and the runs of a curve must share the rest of it.
_SELF_EVIDENT = {"perturb", "noise_dir", "no_audio", "sampling_rate", "min_seconds", "max_seconds"}
_WAYS_TO_THE_DATA = {"sample", "data_dir", "revision"}


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    skipped: list[dict[str, str]] = field(default_factory=list)


def _slug(text: str) -> str:
    return re.sub(r"[^\w.+]+", "-", text).strip("-.")[:80] or "run"


def plan_suite(file: SuiteFile, out: Path, overrides: dict[str, Any]) -> Plan:
    """Check everything, and raise at the line of the first mistake."""
    plan, conditions = Plan(), file.conditions or [Entry("", 1)]
    used: set[tuple[str, int]] = set()
    folders: dict[str, int] = {}
    if (beside := str(file.file.parent.absolute())) not in sys.path:
        sys.path.append(beside)  # for `python:` models
    for model, entry, condition in product(file.models, file.benchmarks, conditions):
        options = _nearest(file.top, model.options, entry.options, condition.options)
        spec_text, configs = options.pop("model"), options.pop("config", Value(None, entry.line))
        name = model.name if condition.options.keys() <= _SELF_EVIDENT else f"{model.name}, {condition.name}"
        for config in (configs.value and texts(configs.value)) or [None]:
            line, given = configs.line if config else entry.line, {}
            try:
                benchmark = load_benchmark(entry.name, config)
                line = spec_text.line
                given = _applying(options, benchmark, benchmark.back_end(spec_text.value)[0])
                used.update((key, value.line) for key, value in given.items())
                parts = (
                    benchmark.name,
                    benchmark.config * (benchmark.config != benchmark.configs[0]),
                    condition.name * bool(condition.options),
                )
                folder = out / _slug(model.name) / _slug("-".join(filter(None, parts)))
                parse = partial(_parse, (entry.name, spec_text.value, folder, config), {"name": name, **overrides})
                spec = parse(given)
            except UnsuitedError as error:
                used.update((key, value.line) for key, value in options.items())
                plan.skipped.append(
                    {
                        "model": name,
                        "benchmark": benchmark.label,
                        "condition": condition.name,
                        "reason": error.message,
                    }
                )
                continue
            except EarmarkError as error:
                blamed = (value.line for key, value in given.items() if not _fails_without(parse, given, key, error))
                file.refuse(next(blamed, line), f"{model.name} on {entry.name}: {error.message}")
            if spec.source.data_dir and not spec.source.data_dir.exists():
                file.refuse(options["data_dir"].line, f"{spec.source.data_dir} does not exist.")
            if str(folder).casefold() in folders:
                cause = (
                    f"two runs would share the folder {folder}. Name each model "
                    "apart, and vary a benchmark under `conditions`."
                )
                file.refuse(entry.line if folders[str(folder).casefold()] == model.line else model.line, cause)
            folders[str(folder).casefold()] = model.line
            plan.jobs.append(Job(", ".join(filter(None, (model.name, benchmark.label, condition.name))), spec))
    _refuse_unused(file, used)
    return plan


def _parse(arguments: tuple[Any, ...], fixed: dict[str, Any], given: dict[str, Value]) -> RunSpec:
    return RunSpec.parse(*arguments, **{**{key: value.value for key, value in given.items()}, **fixed})


def _fails_without(parse: Callable[..., RunSpec], given: dict[str, Value], key: str, error: EarmarkError) -> bool:
    """The option to blame for an error is one without which it does not occur."""
    try:
        parse({name: value for name, value in given.items() if name != key})
    except EarmarkError as other:
        return str(other) == str(error)
    return False


def _applying(options: dict[str, Value], benchmark: Benchmark, kind: type[Model]) -> dict[str, Value]:
    """The options that this benchmark and this kind of model take. The others are meant for other runs."""
    taken = (
        {option.name for option in benchmark.options}
        | (_OF_RUNS - _OF_MODELS)
        | (_OF_MODELS if kind is Model else kind.takes)
    )
    return {key: value for key, value in options.items() if key in taken and value.value is not None}


def _nearest(*scopes: dict[str, Value]) -> dict[str, Value]:
    """A later scope's option wins, and so does its way of naming the data."""
    options: dict[str, Value] = {}
    for scope in scopes:
        if any(scope[way].value for way in _WAYS_TO_THE_DATA & scope.keys()):
            options = {key: value for key, value in options.items() if key not in _WAYS_TO_THE_DATA}
        options.update(scope)
    return options


def _refuse_unused(file: SuiteFile, used: set[tuple[str, int]]) -> None:
    for options in (file.top, *(entry.options for entry in (*file.models, *file.benchmarks, *file.conditions))):
        for key, value in options.items():
            is_overridden = options is file.top and any(name == key for name, _ in used)
            is_general = key in ("model", "config") or key in _OF_RUNS - _OF_MODELS
            if (key, value.line) not in used and value.value is not None and not (is_general or is_overridden):
                file.refuse(
                    value.line, f"{key} applies to none of the runs that it stands over. Move it or take it out."
                )
