"""`earmark run --ray`: one model per worker, with every record stored by the process that holds the folder."""

from __future__ import annotations

import logging
import os
import pickle
import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from earmark.core.example import Example
from earmark.core.reply import Reply
from earmark.errors import EarmarkError, missing_extra
from earmark.loaders.clips import without_clips
from earmark.runs.session import Session, Store
from earmark.runs.spec import RunSpec
from earmark.support.calls import batched

# Rows go out in chunks of the larger of these sizes. A worker that dies repeats its chunk.
_ROWS_PER_THREAD = 2
_ROWS_PER_LOCAL_BATCH = 8


class _Worker:
    """Examples and replies cross as pickles that we made ourselves, since Arrow has no type for a clip."""

    def __init__(self, spec: bytes, folder: str) -> None:
        sys.path.append(folder)  # where the driver found a `python:` model
        self.spec = spec
        self.session: Session | None = None

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        answered: list[tuple[Example, Reply]] = []

        def store(example: Example, reply: Reply) -> None:
            answered.append((replace(example, row=without_clips(example.row)), reply))

        try:
            if self.session is None:  # the model lives as long as the worker's process
                spec = pickle.loads(self.spec)
                self.session = Session(spec, spec.open_model())
            self.session.run([row for packed in batch["rows"] for row in pickle.loads(packed)], store)
            ending: dict[str, Any] | EarmarkError = self.session.facts()
        except EarmarkError as error:
            ending = error
        return {"outcomes": [pickle.dumps((answered, ending))]}


def run_on_ray(spec: RunSpec, rows: Iterable[Example], store: Store, facts: dict[str, Any]) -> None:
    """`facts` is updated with the model's."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
        import ray.data
    except ImportError:
        raise missing_extra("ray", "--ray") from None
    is_ours = not ray.is_initialized()
    if is_ours:
        local = {} if os.environ.get("RAY_ADDRESS") else {"include_dashboard": False}
        try:
            ray.init(logging_level=logging.ERROR, log_to_driver=False, **local)
        except ConnectionError as error:
            raise EarmarkError(f"Cannot reach the Ray cluster: {error}") from None
    try:
        for block in _answered(ray, spec, rows).iter_batches(batch_size=None, prefetch_batches=0):
            for answered, ending in map(pickle.loads, block["outcomes"]):
                for example, reply in answered:
                    store(example, reply)
                if isinstance(ending, EarmarkError):
                    raise ending
                facts.update(ending)
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise EarmarkError(f"Ray stopped: {cause} Finished rows are kept; repeat the command to go on.") from error
    finally:
        if is_ours:
            ray.shutdown()


def _answered(ray: Any, spec: RunSpec, rows: Iterable[Example]) -> Any:
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars, context.print_on_execution_start = False, False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    kind, resources, workers = spec.back_end[0], ray.cluster_resources(), spec.execution.workers
    gpus = int(resources.get("GPU", 0)) if kind.may_use_gpu else 0
    threads = spec.calls.concurrency or kind.concurrency
    size = max(_ROWS_PER_THREAD * threads, spec.model_settings.batch_size or _ROWS_PER_LOCAL_BATCH)
    items = [{"rows": pickle.dumps(chunk)} for chunk in batched(rows, size)]
    count = min(workers or gpus or int(resources.get("CPU", 1)), len(items))
    # Ray would wait for ever for more workers than the cluster can place.
    share = min(1.0, (gpus or resources.get("CPU", 1)) / count)
    return ray.data.from_items(items, override_num_blocks=len(items)).map_batches(
        _Worker,
        batch_size=None,
        fn_constructor_args=(ray.cloudpickle.dumps(spec), os.getcwd()),
        compute=ray.data.ActorPoolStrategy(size=count, max_tasks_in_flight_per_actor=1),
        **(
            {"num_gpus": share if share == 1 else 1 / -(-count // gpus)}
            if gpus
            else {"num_cpus": int(100 * share) / 100}
        ),
    )
