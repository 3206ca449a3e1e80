"""What the commands that turn runs into a file share."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from earmark.core.result import Result
from earmark.errors import InputError, name_some
from earmark.evaluation.score import PathLike, refuse_overwriting


def ending(out: Path, endings: Collection[str]) -> str:
    if out.suffix.lower() not in endings:
        raise InputError(f"{out} must end in one of {', '.join(endings)}.")
    return out.suffix.lower()


def destination(out: PathLike, runs: Sequence[Path]) -> Path:
    file = Path(out).expanduser()
    refuse_overwriting("--out", file, runs)
    return file


def outcome(results: Sequence[Result], warnings: Iterable[str] = ()) -> dict[str, Any]:
    """The runs' `warnings`, each once, then the command's own, and the count of `failed` rows."""
    about: dict[str, list[str]] = {}
    for run in results:
        for text in run["warnings"]:
            about.setdefault(text, []).append(f"{run.name} on {run.benchmark.label}")
    theirs = [f"{name_some(runs, 3)}: {text}" for text, runs in about.items()]
    return {"warnings": [*theirs, *warnings], "failed": sum(run["failed"] for run in results)}
