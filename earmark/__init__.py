"""Earmark: evaluate audio LLMs on MMSU, HPSU, HumDial, MHB, MMAU and MMAR.

The names here are the supported surface. Each is imported on first use, to keep start-up quick.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from earmark.version import __version__ as __version__

if TYPE_CHECKING:
    from earmark.analysis.compare import compare as compare
    from earmark.benchmarks.registry import load_benchmark as load_benchmark
    from earmark.benchmarks.table_data import table_data as table_data
    from earmark.cli.catalogue import catalogue as catalogue
    from earmark.cli.demo import demo as demo
    from earmark.cli.serve import serve as serve
    from earmark.construction.build import build as build
    from earmark.construction.listen import listen as listen
    from earmark.core.benchmark import Benchmark as Benchmark
    from earmark.core.data import Data as Data
    from earmark.core.example import Example as Example
    from earmark.core.grader import Grader as Grader
    from earmark.core.metric import Metric as Metric
    from earmark.core.reply import Reply as Reply
    from earmark.core.result import Result as Result
    from earmark.core.verdict import Verdict as Verdict
    from earmark.errors import Blocked as Blocked
    from earmark.errors import EarmarkError as EarmarkError
    from earmark.errors import EarmarkWarning as EarmarkWarning
    from earmark.errors import InputError as InputError
    from earmark.errors import InputRejected as InputRejected
    from earmark.evaluation.check import check as check
    from earmark.evaluation.score import merge as merge
    from earmark.evaluation.score import score as score
    from earmark.exports.download import download as download
    from earmark.exports.export import export as export
    from earmark.exports.space import space as space
    from earmark.hub import register as register
    from earmark.loaders.mhb.convert import convert as convert
    from earmark.loaders.mhb.reconstruct import reconstruct as reconstruct
    from earmark.loaders.mhb.reconstruct import register_hook as register_hook
    from earmark.models import Model as Model
    from earmark.reports.page import report as report
    from earmark.reports.paper import table as table
    from earmark.reports.plots import plot as plot
    from earmark.runs.execute import run as run
    from earmark.runs.training import EvaluationCallback as EvaluationCallback
    from earmark.scoring.extract.choice import explain_choice as explain_choice
    from earmark.scoring.extract.choice import read_choice as read_choice
    from earmark.studies.diagnose import diagnose as diagnose
    from earmark.studies.suite import suite as suite

_HOMES = {
    "Benchmark": "core.benchmark",
    "Blocked": "errors",
    "Data": "core.data",
    "EarmarkError": "errors",
    "EarmarkWarning": "errors",
    "EvaluationCallback": "runs.training",
    "Example": "core.example",
    "Grader": "core.grader",
    "InputError": "errors",
    "InputRejected": "errors",
    "Metric": "core.metric",
    "Model": "models",
    "Reply": "core.reply",
    "Result": "core.result",
    "Verdict": "core.verdict",
    "build": "construction.build",
    "catalogue": "cli.catalogue",
    "check": "evaluation.check",
    "compare": "analysis.compare",
    "convert": "loaders.mhb.convert",
    "demo": "cli.demo",
    "diagnose": "studies.diagnose",
    "download": "exports.download",
    "explain_choice": "scoring.extract.choice",
    "export": "exports.export",
    "listen": "construction.listen",
    "load_benchmark": "benchmarks.registry",
    "merge": "evaluation.score",
    "plot": "reports.plots",
    "read_choice": "scoring.extract.choice",
    "reconstruct": "loaders.mhb.reconstruct",
    "register": "hub",
    "register_hook": "loaders.mhb.reconstruct",
    "report": "reports.page",
    "run": "runs.execute",
    "score": "evaluation.score",
    "serve": "cli.serve",
    "space": "exports.space",
    "suite": "studies.suite",
    "table": "reports.paper",
    "table_data": "benchmarks.table_data",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'earmark' has no attribute {name!r}")
    return getattr(import_module(f"earmark.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
