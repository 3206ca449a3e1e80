"""What the commands that turn runs into a file share."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from earmark.benchmarks.base import Evaluation
from earmark.errors import InputError, Message, SettingError, name_some
from earmark.evaluation.folder import RunFolder


def ending(out: Path, endings: Collection[str]) -> str:
    if out.suffix.lower() not in endings:
        raise InputError(f"{out} must end in one of {', '.join(endings)}.")
    return out.suffix.lower()


def refuse_overwriting(runs: Sequence[Path], out: Path) -> None:
    if out.resolve() in [
        file.resolve() for path in runs for file in (path, *(path / name for name in RunFolder.FILES))
    ]:
        raise SettingError(f"--out would overwrite {out}, which is being reported on.", remedy="Choose another file.")


def outcome(evaluations: Sequence[Evaluation], warnings: Iterable[str] = ()) -> dict[str, Any]:
    """The runs' `warnings`, each once, then the command's own, and the count of `failed` rows."""
    about: dict[str, list[str]] = {}
    for run in evaluations:
        for text in run.result["warnings"]:
            about.setdefault(text, []).append(f"{run.benchmark.label}, {run.name}")
    theirs = [
        Message.of(text).after(f"{runs[0] if len(runs) == 1 else name_some((f'[{run}]' for run in runs), 3)}: ")
        for text, runs in about.items()
    ]
    return {"warnings": [*theirs, *warnings], "failed": sum(e.result["failed"] for e in evaluations)}
