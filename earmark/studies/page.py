"""A diagnosis's probes as a table, for the terminal. Its page is the report of its runs."""

from __future__ import annotations

from earmark.reports import diagnoses
from earmark.studies.answers import Diagnosis
from earmark.views import Table


def probe_table(diagnosis: Diagnosis) -> Table:
    return diagnoses.probe_table(diagnosis.baseline.result, diagnosis.outcome["probes"])
