"""The files that a visitor may take away. They travel inside the page, so none is kept or has a URL."""

from __future__ import annotations

import base64
import gzip
from dataclasses import dataclass
from pathlib import Path

from earmark.apps.paths import PathHider
from earmark.core.result import Result
from earmark.reports.page import write_report
from earmark.support.sheets import records_as_csv
from earmark.support.storage import json_bytes

RATING_SHEET = "rating_sheet.csv"


@dataclass(frozen=True)
class Download:
    label: str
    name: str
    content: bytes

    @property
    def packed(self) -> str:
        """As `app.js` unpacks it."""
        return base64.b64encode(gzip.compress(self.content, 3)).decode()


def downloads_of(result: Result, stem: str, scratch: Path, hider: PathHider) -> list[Download]:
    """`scratch` holds the upload, and a blank rating sheet if grading wrote one."""
    rows = [hider.data({"config": result["config"], **record}) for record in result.records()]
    write_report([result], scratch / "report.html", audio_megabytes=0)  # a server hands out none of its audio
    files = [
        Download("Result (JSON)", f"{stem}.result.json", json_bytes(result, indent=2)),
        Download("Rows (CSV)", f"{stem}.rows.csv", records_as_csv(rows)),
        Download("Rows (JSON Lines)", f"{stem}.rows.jsonl", b"".join(map(json_bytes, rows))),
    ]
    for label, name in (("Report (HTML)", "report.html"), ("Rating sheet (CSV)", RATING_SHEET)):
        if (scratch / name).exists():
            text = hider.text((scratch / name).read_bytes().decode(errors="replace"))
            files.append(Download(label, f"{stem}.{name}", text.encode()))
    return files
