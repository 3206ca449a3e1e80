"""Earmark: evaluate audio LLMs on MMSU, HPSU, HumDial, MHB, MMAU and MMAR.

The names here are the supported surface. Each is imported on first use, to keep start-up quick.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from earmark.version import __version__ as __version__

if TYPE_CHECKING:
    from earmark.benchmarks.base import Benchmark as Benchmark
    from earmark.benchmarks.base import Option as Option
    from earmark.benchmarks.base import Question as Question
    from earmark.benchmarks.choices import MultipleChoice as MultipleChoice
    from earmark.cli.catalogue import catalogue as catalogue
    from earmark.cli.demo import demo as demo
    from earmark.cli.serve import serve as serve
    from earmark.construction.build import build as build
    from earmark.construction.listen import listen as listen
    from earmark.errors import Blocked as Blocked
    from earmark.errors import EarmarkError as EarmarkError
    from earmark.errors import EarmarkWarning as EarmarkWarning
    from earmark.errors import InputError as InputError
    from earmark.errors import InputRejected as InputRejected
    from earmark.evaluation.checking import check as check
    from earmark.evaluation.comparison import compare as compare
    from earmark.evaluation.returned import Result as Result
    from earmark.evaluation.sources import score as score
    from earmark.exports.download import download as download
    from earmark.exports.export import export as export
    from earmark.exports.space import space as space
    from earmark.hub import register as register
    from earmark.loaders.mhb.convert import convert as convert
    from earmark.loaders.mhb.reconstruct import reconstruct as reconstruct
    from earmark.loaders.mhb.reconstruct import register_hook as register_hook
    from earmark.models import Model as Model
    from earmark.scoring.extract.choice import explain_choice as explain_choice
    from earmark.scoring.extract.choice import read_choice as read_choice
    from earmark.reports.page import report as report
    from earmark.reports.paper import table as table
    from earmark.reports.plots import plot as plot
    from earmark.runs.merge import merge as merge
    from earmark.runs.execute import run as run
    from earmark.runs.training import EvaluationCallback as EvaluationCallback
    from earmark.studies.diagnose import diagnose as diagnose
    from earmark.studies.suite import suite as suite
    from earmark.verdicts import Verdict as Verdict

_HOMES = {
    "Benchmark": "benchmarks.base",
    "Blocked": "errors",
    "EarmarkError": "errors",
    "EarmarkWarning": "errors",
    "EvaluationCallback": "runner.training",
    "InputError": "errors",
    "InputRejected": "errors",
    "Model": "models",
    "MultipleChoice": "benchmarks.choices",
    "Option": "benchmarks.base",
    "Question": "benchmarks.base",
    "Result": "evaluation.returned",
    "Verdict": "verdicts",
    "build": "construction.build",
    "catalogue": "cli.catalogue",
    "check": "evaluation.checking",
    "compare": "evaluation.comparison",
    "convert": "loaders.mhb.convert",
    "demo": "cli.demo",
    "diagnose": "studies.diagnose",
    "download": "exports.download",
    "explain_choice": "reading.choice",
    "export": "exports.export",
    "listen": "construction.listen",
    "merge": "runner.merge",
    "plot": "reports.plots",
    "read_choice": "reading.choice",
    "reconstruct": "loaders.mhb.reconstruct",
    "register": "hub",
    "register_hook": "loaders.mhb.reconstruct",
    "report": "reports.page",
    "run": "runner.run",
    "score": "evaluation.sources",
    "serve": "cli.serve",
    "space": "exports.space",
    "suite": "studies.suite",
    "table": "reports.paper",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'earmark' has no attribute {name!r}")
    return getattr(import_module(f"earmark.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
