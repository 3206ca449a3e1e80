"""`earmark build --ray`: a stage's jobs on a cluster whose machines all see the recordings and the build's folder."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from earmark.construction.settings import BuildSpec
from earmark.construction.workers import Failure, Worker
from earmark.errors import EarmarkError, missing_extra
from earmark.models.registry import back_end
from earmark.loaders import Row
from earmark.support.calls import batched

_JOBS_PER_CHUNK = 16


class _Actor:
    def __init__(self, folder: str) -> None:
        sys.path.append(folder)  # where the driver found a `python:` model
        self.worker: Worker | None = None

    def run(self, spec: BuildSpec, role: str | None, jobs: list[Row]) -> Any:
        """The count of jobs and of calls, and the failures; or the error that stops the build."""
        failures: list[tuple[str, str]] = []
        try:
            if self.worker is None or self.worker.role != role:
                self.close()
                self.worker = Worker(spec, role)
            before = self.worker.calls
            self.worker.run(jobs, lambda: None, lambda key, reason: failures.append((key, reason)))
        except EarmarkError as error:
            return error
        return len(jobs), self.worker.calls - before, failures

    def close(self) -> None:
        if self.worker:
            self.worker.close()


class Cluster:
    """An actor per worker. Each holds the model of the stage at hand."""

    def __init__(self, ray: Any, spec: BuildSpec) -> None:
        resources = ray.cluster_resources()
        may_use_gpu = any(back_end(spec.models.spec(role))[0].may_use_gpu for role in spec.models.roles)
        gpus, cpus = int(resources.get("GPU", 0)) * may_use_gpu, int(resources.get("CPU", 1))
        count = spec.execution.workers or gpus or cpus
        # Ray would wait for ever for more workers than the cluster can place.
        share = int(100 / -(-count // (gpus or cpus))) / 100
        kind = ray.remote(**({"num_gpus": share, "num_cpus": 0} if gpus else {"num_cpus": share}))(_Actor)
        self.ray, self.spec, self.actors = ray, spec, [kind.remote(os.getcwd()) for _ in range(count)]

    def run(self, role: str | None, jobs: Iterable[Row], advance: Callable[[], None], fail: Failure) -> int:
        """Returns the number of calls made."""
        chunks = batched(jobs, max(_JOBS_PER_CHUNK, 2 * (self.spec.calls.concurrency or 0)))
        idle, busy, calls = list(self.actors), {}, 0
        while True:
            while idle and (chunk := next(chunks, None)):
                actor = idle.pop()
                busy[actor.run.remote(self.spec, role, chunk)] = actor
            if not busy:
                return calls
            [ready], _ = self.ray.wait(list(busy))
            idle.append(busy.pop(ready))
            if isinstance(outcome := self.ray.get(ready), EarmarkError):
                raise outcome
            done, made, failures = outcome
            calls += made
            for failure in failures:
                fail(*failure)
            for _ in range(done):
                advance()


@contextmanager
def cluster(spec: BuildSpec) -> Iterator[Cluster]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise missing_extra("ray", "--ray") from None
    is_ours, actors = not ray.is_initialized(), []
    try:
        if is_ours:
            local = {} if os.environ.get("RAY_ADDRESS") else {"include_dashboard": False}
            ray.init(logging_level=logging.ERROR, log_to_driver=False, **local)
        opened = Cluster(ray, spec)
        actors = opened.actors
        yield opened
        ray.get([actor.close.remote() for actor in actors])
    except (ray.exceptions.RayError, ConnectionError) as error:
        cause = str(error).strip().splitlines()[-1]
        raise EarmarkError(f"Ray stopped: {cause} Finished work is kept; repeat the command to go on.") from error
    finally:
        for actor in actors:
            ray.kill(actor)
        if is_ours:
            ray.shutdown()
