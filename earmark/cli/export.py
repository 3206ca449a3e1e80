from __future__ import annotations

from pathlib import Path
from typing import Any

from earmark.cli import flags
from earmark.cli.output import finish, say
from earmark.evaluation.predictions import FileHints
from earmark.exports.export import ExportSettings, write_export

PARAMS = [
    flags.BENCH,
    flags.out("DIR", "the folder to write"),
    *flags.flags_of(ExportSettings),
    *flags.data_flags(),
    *flags.flags_of(FileHints, "prediction files"),
]
OWN = ("data",)


def main(out: str, **given: Any) -> int:
    outcome = write_export(out=Path(out).expanduser(), progress=True, **given)
    say("\n".join(outcome["done"]))
    return finish(outcome)
