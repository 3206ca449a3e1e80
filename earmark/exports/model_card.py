"""A run's scores for a model's repository: in its card, and in the Hub's `.eval_results`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Evaluation
from earmark.errors import InputError
from earmark.exports.yaml_edits import Document
from earmark.core.display import standing


def _dataset(evaluation: Evaluation) -> dict[str, str]:
    """Only a whole, unaltered run goes under the benchmark's own id, where tools would gather it with others."""
    benchmark, result = evaluation.benchmark, evaluation.result
    caveat, changes = standing(result), "".join(f", {change}" for change in result["setup"]["altered"])
    if result["sample"]:
        kind, name = f"earmark-sample-{benchmark.name}", f"Earmark's synthetic sample, not {benchmark.label}"
    elif caveat:
        kind, name = f"{caveat}-{benchmark.name}", f"{benchmark.label}, {caveat}: not the full benchmark"
    else:
        kind, name = benchmark.hub_id or benchmark.name, benchmark.label
    return {"name": name + changes, "type": kind, "config": benchmark.config, "split": "test"}


def _entry(evaluation: Evaluation) -> dict[str, Any]:
    benchmark, result, dataset = evaluation.benchmark, evaluation.result, _dataset(evaluation)
    scores = {
        benchmark.score_name: result,
        **{f"{benchmark.score_name}: {task}": s for task, s in result["by_task"].items()},
    }
    metrics = [
        {
            "type": dataset["type"] if standing(result) else benchmark.name,
            "value": round(summary["score"], 4),
            "name": name,
            "args": {
                "n": summary["n"],
                "ci95": [round(bound, 4) for bound in summary["ci95"] or []],
                **({"run": result["name"], "signature": result["signature"]} if summary is result else {}),
            },
        }
        for name, summary in scores.items()
        if summary["score"] is not None
    ]
    return {"task": {"type": "audio-text-to-text"}, "dataset": dataset, "metrics": metrics}


def _runs_on(card: Document, dataset: dict[str, str]) -> set[str]:
    same = [entry for entry in card.get("model-index", 0, "results") or [] if entry.get("dataset") == dataset]
    arguments = (metric.get("args") for entry in same for metric in entry.get("metrics") or [])
    return {each["run"] for each in arguments if isinstance(each, dict) and "run" in each}


def _edited_card(evaluation: Evaluation, path: Path) -> Document:
    card, entry = Document.read(path), _entry(evaluation)
    names = [card.get("model-index", place, "name") for place in range(len(card.get("model-index") or ()))]
    name = evaluation.result["name"]
    # The card's only model takes the scores, unless it holds another run's on the same data.
    if name not in names and (len(names) != 1 or _runs_on(card, entry["dataset"]) - {name}):
        card.replace_items(["model-index"], lambda model: False, [{"name": name, "results": [entry]}])
        return card
    own = entry["dataset"]

    def is_replaced(old: dict[str, Any]) -> bool:
        dataset, metrics = old.get("dataset") or {}, old.get("metrics") or []
        is_ours = all(metric.get("type") in (own["type"], evaluation.benchmark.name) for metric in metrics)
        return is_ours and dataset.get("name") == own["name"] and dataset.get("config") == own["config"]

    card.replace_items(["model-index", names.index(name) if name in names else 0, "results"], is_replaced, [entry])
    return card


def _edited_hub_results(evaluation: Evaluation, folder: Path) -> Document:
    benchmark, result = evaluation.benchmark, evaluation.result
    listed = Document.read(folder / ".eval_results" / f"{benchmark.name}.yaml")
    dataset = {"id": benchmark.hub_id, "task_id": benchmark.config}
    notes = "; ".join([f"Earmark: {benchmark.score_name}", evaluation.name, result["signature"]])

    def is_replaced(old: dict[str, Any]) -> bool:
        return old.get("dataset") == dataset and str(old.get("notes")).rpartition(";")[0] == notes.rpartition(";")[0]

    listed.replace_items([], is_replaced, [{"dataset": dataset, "value": round(result["score"], 4), "notes": notes}])
    return listed


def write_results(evaluation: Evaluation, folder: Path) -> list[Path]:
    """Add the scores to the folder's files, and change nothing else in them."""
    if evaluation.result["failed"] or evaluation.result["score"] is None:
        raise InputError(f"{evaluation.name} is unfinished or has no score.", remedy="See `earmark score` for why.")
    documents = [_edited_card(evaluation, folder / "README.md")]
    if evaluation.benchmark.hub_id and not standing(evaluation.result):
        documents.append(_edited_hub_results(evaluation, folder))
    for document in documents:
        document.write()
    return [document.path for document in documents]
