"""The files that a visitor may take away. They travel inside the page, so none is kept or has a URL."""

from __future__ import annotations

import base64
import gzip
from dataclasses import dataclass, replace
from pathlib import Path

from earmark.apps.wording import PathHider
from earmark.benchmarks.base import Evaluation
from earmark.loaders.source import Source
from earmark.reports.page import write_report
from earmark.support.sheets import records_as_csv
from earmark.support.storage import json_bytes

_SAMPLE_AUDIO_MEGABYTES = 3.0


@dataclass(frozen=True)
class Download:
    label: str
    name: str
    content: bytes

    @property
    def packed(self) -> str:
        """As `app.js` unpacks it."""
        return base64.b64encode(gzip.compress(self.content, 3)).decode()


def downloads_of(evaluation: Evaluation, stem: str, scratch: Path, hider: PathHider) -> list[Download]:
    """`scratch` holds the upload, and a blank `rating_sheet.csv` if grading wrote one."""
    rows = [hider.data({"config": evaluation.benchmark.config, **verdict.record()}) for verdict in evaluation.verdicts]
    # The only input audio that a server hands out is the sample's, which is Earmark's own.
    is_sample = evaluation.result["sample"] and evaluation.benchmark.has_sample
    shown = replace(evaluation, source=Source(sample=True) if is_sample else None)
    write_report([shown], scratch / "report.html", _SAMPLE_AUDIO_MEGABYTES if is_sample else 0)
    files = [
        Download("Result (JSON)", f"{stem}.result.json", json_bytes(evaluation.result, indent=2)),
        Download("Rows (CSV)", f"{stem}.rows.csv", records_as_csv(rows)),
        Download("Rows (JSON Lines)", f"{stem}.rows.jsonl", b"".join(map(json_bytes, rows))),
    ]
    for label, name in (("Report (HTML)", "report.html"), ("Rating sheet (CSV)", "rating_sheet.csv")):
        if (scratch / name).exists():
            text = hider.text((scratch / name).read_bytes().decode(errors="replace"))
            files.append(Download(label, f"{stem}.{name}", text.encode()))
    return files
