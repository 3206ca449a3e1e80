"""What the commands that turn runs into a file share."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from earmark.core.result import Result
from earmark.errors import InputError, Message, SettingError, name_some
from earmark.evaluation.score import PathLike
from earmark.runs.folder import RunFolder
from earmark.support.own_files import refuse_foreign


def ending(out: Path, endings: Collection[str]) -> str:
    if out.suffix.lower() not in endings:
        raise InputError(f"{out} must end in one of {', '.join(endings)}.")
    return out.suffix.lower()


def destination(out: PathLike, runs: Sequence[Path]) -> Path:
    file = Path(out).expanduser()
    inputs = [each.resolve() for path in runs for each in (path, *(path / name for name in RunFolder.FILES))]
    if file.resolve() in inputs:
        raise SettingError(f"--out would overwrite {out}, which is being reported on.", remedy="Choose another file.")
    refuse_foreign(file)
    return file


def outcome(results: Sequence[Result], warnings: Iterable[str] = ()) -> dict[str, Any]:
    """The runs' `warnings`, each once, then the command's own, and the count of `failed` rows."""
    about: dict[str, list[str]] = {}
    for run in results:
        for text in run["warnings"]:
            about.setdefault(text, []).append(f"{run.name} on {run.benchmark.label}")
    theirs = [Message.of(text).after(f"{name_some(runs, 3)}: ") for text, runs in about.items()]
    return {"warnings": [*theirs, *warnings], "failed": sum(run["failed"] for run in results)}
