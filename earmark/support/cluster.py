"""`--ray`: work spread over a cluster, a chunk at a time. A worker that dies repeats its chunk."""

from __future__ import annotations

import logging
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from earmark.errors import EarmarkError, missing_extra

Chunk = TypeVar("Chunk")
Outcome = TypeVar("Outcome")


class _Actor:
    """Chunks and outcomes cross as pickles that we made ourselves, since Arrow has no type for a clip."""

    def __init__(self, work: bytes, folder: str) -> None:
        sys.path.append(folder)  # where the driver found a `python:` model
        self.work = pickle.loads(work)

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        return {"outcomes": [pickle.dumps(self.work(pickle.loads(chunk))) for chunk in batch["chunk"]]}


class Cluster:
    def __init__(self, ray: Any, workers: int | None) -> None:
        self._ray, self._workers = ray, workers

    def map(self, work: Callable[[Chunk], Outcome], chunks: Iterable[Chunk], may_use_gpu: bool) -> Iterator[Outcome]:
        """In any order. Each worker keeps its own copy of `work` to the end, so that may hold a model."""
        ray, items = self._ray, [{"chunk": pickle.dumps(chunk)} for chunk in chunks]
        resources = ray.cluster_resources()
        gpus, cpus = int(resources.get("GPU", 0)) * may_use_gpu, int(resources.get("CPU", 1))
        count = min(self._workers or gpus or cpus, len(items))
        # Ray would wait for ever for more workers than the cluster can place.
        needs = {"num_gpus": 1 / -(-count // gpus)} if gpus else {"num_cpus": int(100 * min(1, cpus / count)) / 100}
        done = ray.data.from_items(items, override_num_blocks=len(items)).map_batches(
            _Actor,
            batch_size=None,
            fn_constructor_args=(ray.cloudpickle.dumps(work), os.getcwd()),
            compute=ray.data.ActorPoolStrategy(size=count, max_tasks_in_flight_per_actor=1),
            **needs,
        )
        for block in done.iter_batches(batch_size=None, prefetch_batches=0):
            yield from map(pickle.loads, block["outcomes"])


@contextmanager
def connected(workers: int | None) -> Iterator[Cluster]:
    """The cluster at RAY_ADDRESS, or else one on this machine."""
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
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars, context.print_on_execution_start = False, False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    try:
        yield Cluster(ray, workers)
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise EarmarkError(f"Ray stopped: {cause} Finished work is kept; repeat the command to go on.") from error
    finally:
        if is_ours:
            ray.shutdown()
