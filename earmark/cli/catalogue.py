"""What this installation offers, as data. It is read from the registries, with no network."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.registry import BENCHMARKS, benchmark_class
from earmark.cli.parsing import suggestion, summary_of
from earmark.errors import EarmarkError, InputError, how_to_install, name_some
from earmark.evaluation.importers import IMPORTERS
from earmark.evaluation.returned import raise_warnings
from earmark.loaders.source import Source
from earmark.models.registry import BACK_ENDS
from earmark.perturbations import PERTURBATIONS
from earmark.support.registries import Registry

Entry = dict[str, Any]


def _needs(benchmark: Benchmark) -> Iterator[str]:
    """What a full score takes, besides a model that hears audio."""
    if benchmark.hub_id is None:
        yield "data that is not on the Hub"
    elif withheld := [task for task in benchmark.expected_counts() or () if not benchmark.may_redistribute(task)]:
        yield f"{name_some(withheld)} rebuilt from sources that you obtain"
    if benchmark.scored_audio:
        yield "a model that speaks while it listens"
    yield from benchmark.needs


def _config(benchmark: Benchmark, whole: Benchmark) -> Entry:
    counts = benchmark.expected_counts()
    return {
        "name": benchmark.config,
        "part_of": whole.config if benchmark.config in whole.subsets() else None,
        "rows": sum(counts.values()) if counts else None,
        "tasks": dict(counts) if counts else None,
        "score": benchmark.score_name,
        "licence": benchmark.licence,
        "hub_id": benchmark.hub_id,
        "needs": [*_needs(benchmark)],
    }


def _benchmark(name: str) -> Entry:
    kind = benchmark_class(name)
    return {
        "title": kind.title or name,
        # Each of ours has a module to itself, whose docstring says what the benchmark is.
        "summary": summary_of(sys.modules[kind.__module__] if name in BENCHMARKS.built_in else kind),
        "homepage": kind.homepage or None,
        "has_sample": kind.has_sample,
        "configs": [_config(kind.for_config(config), kind.for_config(None)) for config in kind.configs],
        "options": [
            {"name": option.name, "flag": flag, "choices": [*option.choices], "help": option.help}
            for flag, option in {option.setting.flag: option for option in kind.options}.items()  # once for all stages
        ],
    }


def _with_sample(entry: Entry) -> Entry:
    """Add each config's `sample_tasks`, or a `note` on why it has no rows to score."""
    for config in entry["configs"]:
        benchmark = benchmark_class(entry["name"]).for_config(config["name"])
        config.update(sample_tasks=None, note=None)
        try:
            if entry["has_sample"]:
                config["sample_tasks"] = dict(
                    Counter(map(benchmark.task_of, benchmark.references(Source(sample=True))))
                )
        except EarmarkError as error:
            config["note"] = error.cause
    return entry


def _missing_packages(extra: str) -> list[str]:
    from importlib.metadata import distributions

    wanted = {
        found[0]: None
        for installed in distributions(name="earmark")
        for line in installed.requires or ()
        if re.search(rf"""extra == ["']{re.escape(extra)}["']""", line) and (found := re.match(r"[\w.-]+", line))
    }
    return [name for name in wanted if next(iter(distributions(name=name)), None) is None]


def _model(name: str) -> Entry:
    kind = BACK_ENDS[name]
    extra = kind.extra
    missing = _missing_packages(extra) if extra else []
    return {
        "spec": kind.form or name,
        "summary": summary_of(kind),
        "roles": sorted(kind.roles),
        "extra": extra,
        "installed": not missing,
        "missing": missing,
        "how_to_install": how_to_install(extra) if extra and missing else None,
    }


def _perturbation(name: str) -> Entry:
    return {"spec": PERTURBATIONS[name].form, "summary": summary_of(PERTURBATIONS[name])}


def _importer(name: str) -> Entry:
    return {"summary": summary_of(IMPORTERS[name])}


SECTIONS: dict[str, tuple[Registry[Any], Callable[[str], Entry]]] = {
    "benchmarks": (BENCHMARKS, _benchmark),
    "models": (BACK_ENDS, _model),
    "perturbations": (PERTURBATIONS, _perturbation),
    "importers": (IMPORTERS, _importer),
}


def _entry(section: str, name: str) -> Entry:
    registry, describe = SECTIONS[section]
    point = registry.plugins.get(name)
    try:
        return {"name": name, **describe(name), "plug_in": point.value if point else None}
    except Exception as error:  # a plug-in's own code may raise anything
        if point is None or (isinstance(error, EarmarkError) and point.value in error.cause):
            raise
        raise EarmarkError(f"The {registry.noun} {name!r} from {point.value} is broken: {error!r}") from error


def listing(what: str | None = None) -> dict[str, Any]:
    """A key per section, the plug-ins that are `broken`, and `warnings`; or for one benchmark, its own entry."""
    if what and what not in SECTIONS:
        name = what.lower() if what.lower() in BENCHMARKS.built_in else what
        if name not in BENCHMARKS:
            known = [*SECTIONS, *BENCHMARKS.names]
            remedy = suggestion(what, known) or f"Choose from: {', '.join(known)}."
            raise InputError(f"There is nothing called {what!r} to list.", remedy=remedy)
        return {**_with_sample(_entry("benchmarks", name)), "warnings": []}
    found: dict[str, Any] = {section: [] for section in SECTIONS if what in (None, "", section)}
    broken = []
    for section, entries in found.items():
        for name in SECTIONS[section][0].names:
            try:
                entries.append(_entry(section, name))
            except EarmarkError as error:
                broken.append({"section": section, "name": name, "error": error.cause})
    return {**found, "broken": broken, "warnings": [each["error"] for each in broken]}


def catalogue(what: str | None = None) -> dict[str, Any]:
    """List the benchmarks, models, perturbations and importers, and return what `earmark list --json` prints.

    `what` narrows it to one of those four words, or names a benchmark to get its configs, tasks and options.
    """
    raise_warnings(found := listing(what))
    return found
