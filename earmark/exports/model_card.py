"""A run's scores for a model's repository: in its card, and in the Hub's `.eval_results`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from earmark.core import marks
from earmark.core.headline import breakdown_metric
from earmark.core.metric import Metric, Summary
from earmark.core.result import Result
from earmark.errors import InputError, name_some
from earmark.exports.yaml_edits import Document


def write_results(results: Sequence[Result], folder: Path) -> list[Path]:
    """Add one model's scores to the folder's files, and change nothing else in them."""
    if unfinished := [result.name for result in results if result["failed"] or result["score"] is None]:
        raise InputError(f"{unfinished[0]} is unfinished or has no score.", remedy="See `earmark score` for why.")
    labels = [result.benchmark.label for result in results]
    if len(set(labels)) < len(labels) or len({result.get("model") for result in results}) > 1:
        names = name_some(result.name for result in results)
        raise InputError(f"These are the runs of several systems: {names}.", remedy="Export one at a time.")
    written = []
    for result in results:
        documents = [_edited_card(result, folder / "README.md")]
        if result.benchmark.card.hub_id and marks.is_rankable(result.marks):
            documents.append(_edited_hub_results(result, folder))
        for document in documents:
            document.write()
            written.append(document.path)
    return list(dict.fromkeys(written))


def _dataset(result: Result) -> dict[str, str]:
    """Only a result that can be ranked goes under the benchmark's own id, where tools gather it with others."""
    benchmark = result.benchmark
    name, kind = ", ".join([benchmark.label, *result["setup"]["altered"]]), benchmark.card.hub_id or benchmark.name
    if spoiling := [mark for mark in result.marks if not marks.is_rankable([mark])]:
        name, kind = f"{name} {marks.label(spoiling)}", f"earmark-{marks.codes(spoiling)[0]}-{benchmark.name}"
    return {"name": name, "type": kind, "config": benchmark.config, "split": "test"}


def _entry(result: Result) -> dict[str, Any]:
    benchmark, dataset = result.benchmark, _dataset(result)

    def figure(metric: Metric, name: str, summary: Summary, **more: str) -> dict[str, Any]:
        interval = [round(bound, 4) for bound in summary["ci95"] or []]
        return {
            "type": benchmark.name if marks.is_rankable(result.marks) else dataset["type"],
            "value": round(summary["score"], 4),
            "name": marks.beside(name, result.marks),
            "args": {"n": summary["n"], "ci95": interval, "higher_is_better": metric.higher_is_better, **more},
        }

    main = benchmark.metrics[0]
    of_tasks = breakdown_metric(benchmark, "task")
    tasks = {task: summary for task, summary in result.get("by_task", {}).items() if summary["score"] is not None}
    figures = [figure(main, main.label, result, run=result["name"], signature=result["signature"])]
    figures += [figure(of_tasks, f"{of_tasks.label}: {task}", summary) for task, summary in tasks.items()]
    return {"task": {"type": "audio-text-to-text"}, "dataset": dataset, "metrics": figures}


def _runs_on(card: Document, dataset: dict[str, str]) -> set[str]:
    same = [entry for entry in card.get("model-index", 0, "results") or [] if entry.get("dataset") == dataset]
    arguments = (metric.get("args") for entry in same for metric in entry.get("metrics") or [])
    return {each["run"] for each in arguments if isinstance(each, dict) and "run" in each}


def _edited_card(result: Result, path: Path) -> Document:
    card, entry = Document.read(path), _entry(result)
    names = [card.get("model-index", place, "name") for place in range(len(card.get("model-index") or ()))]
    name, own = result["name"], entry["dataset"]
    # The card's only model takes the scores, unless it holds another run's on the same data.
    if name not in names and (len(names) != 1 or _runs_on(card, own) - {name}):
        card.replace_items(["model-index"], lambda model: False, [{"name": name, "results": [entry]}])
        return card

    def is_replaced(old: dict[str, Any]) -> bool:
        dataset, metrics = old.get("dataset") or {}, old.get("metrics") or []
        is_ours = all(metric.get("type") in (own["type"], result.benchmark.name) for metric in metrics)
        return is_ours and dataset.get("name") == own["name"] and dataset.get("config") == own["config"]

    card.replace_items(["model-index", names.index(name) if name in names else 0, "results"], is_replaced, [entry])
    return card


def _edited_hub_results(result: Result, folder: Path) -> Document:
    benchmark, main = result.benchmark, result.benchmark.metrics[0]
    listed = Document.read(folder / ".eval_results" / f"{benchmark.name}.yaml")
    dataset = {"id": benchmark.card.hub_id, "task_id": benchmark.config}
    subject = f"Earmark: {main.label}{'' if main.higher_is_better else ', lower is better'}; {result.name};"
    notes = " ".join(filter(None, [subject, marks.label(result.marks), result["signature"]]))

    def is_replaced(old: dict[str, Any]) -> bool:
        return old.get("dataset") == dataset and str(old.get("notes")).startswith(subject)

    listed.replace_items([], is_replaced, [{"dataset": dataset, "value": round(result["score"], 4), "notes": notes}])
    return listed
