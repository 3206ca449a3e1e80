"""What produced a result: its `setup`, its one-line `signature`, and its name."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Benchmark, Evaluation
from earmark.evaluation.authors import author_of, is_nameless
from earmark.evaluation.kept import Method
from earmark.evaluation.predictions import Predictions
from earmark.results import Setup
from earmark.support.calls import batched
from earmark.support.secrets import without_secrets
from earmark.support.storage import digest
from earmark.verdicts import Verdict
from earmark.views import shown_name

_AUDIO_CHANGES = {
    "no_audio": "no audio",
    "sampling_rate": "resampled to {:g} Hz",
    "min_seconds": "audio padded to {:g} s",
    "max_seconds": "audio cut to {:g} s",
}
# These say how a model was reached or loaded, and are part of the model rather than of the test that it sat.
_NOT_THE_TEST = ("audio_format", "generation", "perturb", *_AUDIO_CHANGES)
_NAMED = ("model_revision", "adapter", "seed")  # the model settings that a derived name tells


def recorded(benchmark: Benchmark, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that bear on the score. A file stands as a hash of its content, and a function as its name."""
    found = {}
    for option in benchmark.options:
        if option.effect != "none" and (value := options.get(option.name)) is not None:
            if isinstance(value, (str, os.PathLike)) and not option.is_kept and os.path.isfile(value):
                value = "file " + hashlib.sha256(Path(value).read_bytes()).hexdigest()[:8]
            found[option.name] = json.loads(
                json.dumps(value, default=lambda odd: getattr(odd, "__qualname__", str(odd)))
            )
    return found


def describe(
    predictions: Predictions,
    verdicts: Sequence[Verdict],
    method: Method,
    data_options: Mapping[str, Any],
    own: Mapping[str, Any],
    unranked: Sequence[str],
) -> Setup:
    """`own` and `unranked` are what grading found out: further settings, and reasons not to rank the result."""
    benchmark, run = predictions.benchmark, predictions.run
    settings = run["settings"] if run else {}
    counted = sorted((verdict for verdict in verdicts if verdict.status != "failed"), key=lambda verdict: verdict.uid)
    asked = {option.name for option in benchmark.options if option.stage == "run"}
    is_heard = run and any(verdict.row.get("audio_sha") for verdict in counted)
    own_prompts = run["data"].get("own_prompts") if run else None
    history = run.get("history", []) if run else []
    setup: Setup = {
        "data": {
            "sample": bool(run and run["data"]["sample"]) or any(verdict.row.get("is_sample") for verdict in verdicts),
            "rows": len(counted),
            "questions": _hash([v.uid, v.row.get("question"), benchmark.essence(v.row)] for v in counted),
            "clips": _hash(v.row.get("audio_sha") for v in counted) if is_heard else None,
            "options": recorded(benchmark, {**data_options, **{name: settings.get(name) for name in asked}}),
        },
        "prompt": {**run["prompt"], **({"dataset": own_prompts} if own_prompts else {})} if run else None,
        "audio": {name: settings[name] for name in _AUDIO_CHANGES if settings.get(name)} if run else None,
        "perturbations": list(settings.get("perturb") or []),
        "model": {
            "generation": without_secrets(settings.get("generation") or {}),
            "seed": run["selection"]["seed"] if run else None,
            **{
                key: value
                for key, value in settings.items()
                if key not in (*_NOT_THE_TEST, *asked) and value is not None
            },
            **next((entry["setup"] for entry in reversed(history) if entry.get("setup")), {}),
        },
        "scoring": {**method["scoring"], **own},
        "judge": method["judge"],
        "altered": [],
        "is_rankable": True,
    }
    changes = [*_changes(benchmark, setup), *((reason, False) for reason in unranked)]
    setup["altered"] = [words for words, _ in changes]
    setup["is_rankable"] = all(may_rank for _, may_rank in changes)
    return setup


def _hash(values: Iterable[Any]) -> str:
    hashed = hashlib.sha256()
    for some in batched(values, 512):
        hashed.update(digest(some).encode())
    return hashed.hexdigest()[:8]


def _changes(benchmark: Benchmark, setup: Setup) -> Iterator[tuple[str, bool]]:
    """Each departure from the standard setup, and whether the result may still be ranked."""
    prompt = setup["prompt"] or {}
    yield from ((_AUDIO_CHANGES[name].format(value), False) for name, value in (setup["audio"] or {}).items())
    yield from ((spec, False) for spec in setup["perturbations"])
    if prompt.get("template") or prompt.get("dataset"):
        yield "own prompt", True
    if prompt.get("system"):
        yield "system prompt", True
    if temperature := setup["model"]["generation"].get("temperature"):
        yield f"temperature {temperature}", True
    options = {**setup["data"]["options"], **setup["scoring"]}
    for option in benchmark.options:
        if option.name in options and option.effect in ("labelled", "unranked"):
            value = "" if options[option.name] is True else f" {options[option.name]}"
            yield option.name.replace("_", " ") + value, option.effect == "labelled"
    if setup["scoring"].get("failed"):
        yield "failed rows count as wrong", False
    if setup["judge"] and setup["judge"]["templates"]:
        yield "own judge prompts", True


def signature(benchmark: Benchmark, setup: Setup, version: str) -> str:
    """Two scores with the same signature can be compared, whichever the model."""
    data, prompt, audio, judge = setup["data"], setup["prompt"], setup["audio"], setup["judge"]
    parts = {
        "config": benchmark.config,
        "data": "-".join(filter(None, ("sample" * data["sample"], data["questions"], data["clips"]))),
        "rows": data["rows"],
        **data["options"],
        "prompt": "unknown" if prompt is None else digest(prompt)[:8] if any(prompt.values()) else "standard",
        "audio": "unknown" if audio is None else audio or "original",
        "perturb": setup["perturbations"] and f"{'+'.join(setup['perturbations'])}@{setup['model']['seed']}",
        "decoding": setup["model"]["generation"],
        "dropped": "+".join(setup["model"].get("dropped", ())) or None,
        **setup["scoring"],
        "judge": {key: value for key, value in judge.items() if value} if judge else "none",
        "earmark": version,
    }
    return "|".join(
        [benchmark.name, *(f"{key}:{_token(value)}" for key, value in parts.items() if value not in (None, [], {}))]
    )


def _token(value: Any) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{key}={_token(inner)}" for key, inner in sorted(value.items()))
    return "_".join((f"{value:.10g}" if isinstance(value, float) else str(value)).replace("|", "/").split())


def derived_name(predictions: Predictions, setup: Setup) -> str:
    """The model, or else the file, with all that sets this run apart from a standard one."""
    path = predictions.paths[0] if predictions.paths else Path("predictions")
    name = predictions.model or (path.resolve().name if path.is_dir() else path.stem)
    own = [f"{key.replace('_', ' ')} {value}" for key in _NAMED if (value := setup["model"].get(key))]
    marks = [*own, *setup["altered"]]
    return f"{name} ({', '.join(marks)})" if marks else name


def name_apart(evaluations: Sequence[Evaluation]) -> None:
    """Where runs of one benchmark and config share a name, add to each the part of its path that differs."""
    groups: dict[tuple[str, str], list[Evaluation]] = {}
    for evaluation in evaluations:
        groups.setdefault((evaluation.benchmark.label, evaluation.name), []).append(evaluation)
    for group in (group for group in groups.values() if len(group) > 1):
        paths = [evaluation.path.resolve().parts if evaluation.path else () for evaluation in group]
        start, end = (_shared([parts[::step] for parts in paths]) for step in (1, -1))
        marks = ["/".join(parts[start : max(len(parts) - end, start + 1)]) for parts in paths]
        for number, (evaluation, mark) in enumerate(zip(group, marks, strict=True), 1):
            evaluation.result["name"] += f" [{mark if marks.count(mark) == 1 and mark else number}]"
            evaluation.name = shown_name(evaluation.result)
    _name_by_folder(list(filter(is_nameless, evaluations)))


def _name_by_folder(nameless: Sequence[Evaluation]) -> None:
    """Runs of one name share a row of a table, which `qwen/predictions` and `kimi/predictions` must not."""
    authors = {(run.name, author_of(run)) for run in nameless}
    folders = [run.path.resolve().parent.parts if run.path else () for run in nameless]
    for run, folder in zip(nameless, folders, strict=True):
        if sum(name == run.name for name, _ in authors) > 1:
            run.result["name"] += f" [{'/'.join(folder[min(_shared(folders), len(folder) - 1) :])}]"
            run.name = shown_name(run.result)


def _shared(paths: Sequence[Sequence[str]]) -> int:
    """How many parts the paths have in common at their start."""
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))
