"""Carrying out many runs: one lane for this machine's models, and one for each server, side by side."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from earmark.benchmarks.base import Evaluation
from earmark.errors import EarmarkError, Message
from earmark.evaluation.settings import SharedJudges
from earmark.models import Model, ModelSettings
from earmark.runs.execute import execute, opened
from earmark.runs.spec import RunSpec
from earmark.support.calls import for_each
from earmark.core.display import cell_label, shown_score


@dataclass
class Job:
    """A run, and once it has been tried, its evaluation or why it has none."""

    label: str
    spec: RunSpec
    evaluation: Evaluation | None = None
    error: str | None = None


def _weights(spec: RunSpec) -> str:
    """Equal for runs that can share a loaded model."""
    loading = replace(spec.model_settings, generation={}, max_tokens=None, temperature=None, seed=0, processor=None)
    return repr((spec.model if isinstance(spec.model, str) else id(spec.model), loading, spec.presentation.options))


class _SharedWeights:
    """Keeps the last local model open, as the next run may want it. Only one is ever in memory."""

    def __init__(self) -> None:
        self._stack, self._weights, self._settings = ExitStack(), "", ModelSettings()
        self._model: Model | None = None

    @contextmanager
    def __call__(self, spec: RunSpec) -> Iterator[Model]:
        if not spec.benchmark.back_end(spec.model)[0].loads_weights:
            with opened(spec) as model:
                yield model
            return
        settings = spec.model_settings
        is_loaded = self._model is not None and _weights(spec) == self._weights
        if not (self._model and is_loaded and (settings == self._settings or self._model.retune(settings))):
            self.close()
            self._model = self._stack.enter_context(opened(spec))
        self._weights, self._settings = _weights(spec), settings
        yield self._model

    def close(self) -> None:
        self._model = None
        self._stack.close()


def _outcome(job: Job) -> str:
    if not job.evaluation:
        return "could not finish"
    shown = shown_score(job.evaluation.benchmark, job.evaluation.result)
    return cell_label(shown.score) + (f" {shown.name}" if shown.is_stand_in else "")


class _Display:
    """On a terminal, a bar for the whole and one for each run under way. In a log, a line as each run ends."""

    def __init__(self, total: int, is_shown: bool) -> None:
        self.total, self.is_shown, self.stopped = total, is_shown, threading.Event()
        self._ended = iter(range(1, total + 1))
        self._bars: Any = None
        if is_shown and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

            columns = (
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                MofNCompleteColumn(),
                TimeRemainingColumn(),
            )
            self._bars = Progress(*columns, console=Console(stderr=True), transient=True)
            self._whole = self._bars.add_task("Runs", total=total)
            self._bars.start()

    def of(self, job: Job) -> Any:
        @contextmanager
        def progress(label: str, total: int, is_shown: bool, done: int) -> Iterator[Callable[[], None]]:
            task = self._bars.add_task(job.label, total=total, completed=done) if self._bars else None

            def advance() -> None:
                if self.stopped.is_set():  # Ctrl-C reaches the main thread alone
                    raise KeyboardInterrupt
                if self._bars:
                    self._bars.advance(task)

            try:
                yield advance
            finally:
                if self._bars:
                    self._bars.remove_task(task)

        return progress

    def ended(self, job: Job) -> None:
        if self._bars:
            self._bars.advance(self._whole)
        elif self.is_shown:
            print(f"[{next(self._ended)}/{self.total}] {job.label}: {_outcome(job)}", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._bars:
            self._bars.stop()


def _lanes(jobs: Sequence[Job]) -> list[list[Job]]:
    lanes: dict[str | None, dict[str, list[Job]]] = {}
    is_alone = any(job.spec.execution.ray for job in jobs)  # the cluster takes one run at a time
    for job in jobs:
        spec = job.spec
        kind, target = spec.benchmark.back_end(spec.model)
        server = urlsplit(spec.model_settings.base_url or str(target)).netloc or kind.form
        lane = lanes.setdefault(server if kind.is_remote and not is_alone else None, {})
        lane.setdefault(_weights(spec), []).append(job)
    return [[job for same_model in lane.values() for job in same_model] for lane in lanes.values()]


def carry_out(jobs: Sequence[Job], progress: bool, needs_first: bool = False) -> None:
    """Fill in each job. One that breaks does not stop the others, unless they need the first and it got no reply."""
    if not jobs:
        return
    with closing(_Display(len(jobs), progress)) as display, closing(SharedJudges()) as judges:

        def work(lane: list[Job]) -> None:
            with closing(_SharedWeights()) as weights:
                for job in (job for job in lane if not display.stopped.is_set()):
                    spec = replace(job.spec, scoring=replace(job.spec.scoring, shared_judges=judges))
                    try:
                        job.evaluation = execute(spec, weights, display.of(job))
                    except (EarmarkError, OSError) as error:
                        job.error = str(Message.of(error))
                    except Exception as error:  # a plug-in's or a library's, which is still only this run's
                        job.error = f"{type(error).__name__}: {error}"
                    display.ended(job)
                    if needs_first and job is jobs[0] and not (job.evaluation and job.evaluation.result["n"]):
                        return

        lanes = _lanes(jobs)
        for_each(lanes, work, len(lanes), display.stopped)
