from __future__ import annotations

from pathlib import Path
from typing import Any

from earmark.cli import flags
from earmark.cli.output import finish, say
from earmark.errors import InputError, counted
from earmark.loaders.mhb.convert import convert

PARAMS = [
    flags.flag("data", "MHB_ROOT", "the folder with meta_data.jsonl", required=True),
    flags.flag("workers", "N", "processes (default: one per core)"),
]


def main(data: str, workers: Any = None) -> int:
    done = convert(Path(data).expanduser(), workers, progress=True)
    say(f"Converted {counted(done['converted'], 'signal')}. wav_data.jsonl lists all {counted(done['rows'], 'row')}.")
    if done["failed"]:
        done["warnings"].append(
            f"{counted(done['failed'], 'row is', 'rows are')} not converted, and listed there by the original file."
        )
    status = finish(done)
    if done["problems"]:
        raise InputError(
            f"{counted(len(done['problems']), 'file')} cannot be converted:\n  " + "\n  ".join(done["problems"])
        )
    return status
