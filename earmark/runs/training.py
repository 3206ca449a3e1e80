"""Evaluating each checkpoint of a transformers `Trainer`."""

from __future__ import annotations

import inspect
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from earmark.benchmarks.registry import is_first_config
from earmark.core.result import Result
from earmark.errors import EarmarkError, InputError, missing_extra, warn, warned
from earmark.runs.execute import dry_run, execute
from earmark.runs.spec import RunSpec

try:
    import transformers

    _Callback: Any = transformers.TrainerCallback
except ImportError:  # `from earmark import *` must work without the extra
    _Callback = object


class EvaluationCallback(_Callback):  # type: ignore[misc]
    """Runs a benchmark on the model in training whenever it is saved, and logs the result's numbers.

    `benchmark` and `settings` are those of `earmark.run`; `processor` defaults to the trainer's `processing_class`.
    Each run gets a folder in `out`, by default `earmark` in the trainer's `output_dir`. `results` holds them by step.
    """

    def __init__(self, benchmark: Any, *, out: str | Path | None = None, prefix: str | None = None, **settings: Any):
        if _Callback is object:
            raise missing_extra("models", "EvaluationCallback")
        self.benchmark, self.out, self.prefix, self.settings = benchmark, out, prefix, settings
        self.results: dict[int, Result] = {}

    def on_train_begin(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        """A wrong setting or missing data stops the training now, and not hours into it."""
        trainer = _calling_trainer()
        if trainer.is_fsdp_enabled or transformers.integrations.is_deepspeed_zero3_enabled():
            raise InputError(
                "EvaluationCallback needs the whole model in one process, and this training shards it.",
                remedy="Run the saved checkpoints as hf:FOLDER instead.",
            )
        if state.is_world_process_zero:
            spec = self._spec(args, state, given)
            if spec.execution.dry_run or spec.execution.ray:
                raise InputError("EvaluationCallback does not take dry_run= or ray=.", remedy="Leave it out.")
            dry_run(spec)

    def on_save(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if not state.is_world_process_zero:
            return
        try:
            spec = self._spec(args, state, given)
            result = self.results[state.global_step] = warned(execute(spec))
        except Exception as error:  # a judge's outage or a full disk must not cost the training
            cause = error if isinstance(error, EarmarkError) else f"{type(error).__name__}: {error}"
            warn(f"The checkpoint of step {state.global_step} was not evaluated: {cause}")
            return
        _calling_trainer().log(result.flat(f"eval_{_label(spec)}/" if self.prefix is None else self.prefix))

    def _spec(self, args: Any, state: Any, given: dict[str, Any]) -> RunSpec:
        settings = {"processor": given.get("processing_class"), **self.settings}
        root = Path(self.out or Path(args.output_dir) / "earmark")
        spec = RunSpec.parse(self.benchmark, given["model"], root, **settings)
        # A training that is started again reaches the same step with other weights.
        stem = f"{_label(spec)}-step-{state.global_step}"
        folders = (spec.out / (stem if turn == 1 else f"{stem}-{turn}") for turn in count(1))
        return replace(spec, out=next(folder for folder in folders if not folder.exists()))


def _label(spec: RunSpec) -> str:
    benchmark = spec.benchmark
    return benchmark.name if is_first_config(benchmark) else f"{benchmark.name}-{benchmark.config}"


def _calling_trainer() -> Any:
    """Only `Trainer.log` reaches TensorBoard and the other loggers, and a callback is not handed its trainer."""
    frame = inspect.currentframe()
    while frame and not isinstance(frame.f_locals.get("self"), transformers.Trainer):
        frame = frame.f_back
    if frame is None:
        raise InputError("EvaluationCallback must be called by a Trainer. Elsewhere, call earmark.run.")
    return frame.f_locals["self"]
