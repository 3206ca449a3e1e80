"""`earmark run --ray`: one model per worker, with every record stored by the process that holds the folder."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from earmark.core.example import Example
from earmark.core.reply import Reply
from earmark.errors import EarmarkError
from earmark.runs.folder import as_stored
from earmark.runs.session import Session, Store
from earmark.runs.spec import RunSpec
from earmark.support.calls import batched
from earmark.support.cluster import connected

# Rows go out in chunks of the larger of these sizes.
_ROWS_PER_THREAD = 2
_ROWS_PER_LOCAL_BATCH = 8


@dataclass
class _Worker:
    spec: RunSpec
    session: Session | None = None

    def __call__(self, examples: list[Example]) -> tuple[list[tuple[Example, Reply]], dict[str, Any] | EarmarkError]:
        """The replies, with the model's facts or the error that stops the run."""
        answered: list[tuple[Example, Reply]] = []

        def store(example: Example, reply: Reply) -> None:
            answered.append((replace(example, row=as_stored(example.row)), reply))

        try:
            self.session = self.session or Session(self.spec, self.spec.open_model())
            self.session.run(examples, store)
            return answered, self.session.facts()
        except EarmarkError as error:
            return answered, error


def run_on_ray(spec: RunSpec, examples: Iterable[Example], store: Store, facts: dict[str, Any]) -> None:
    """`facts` is updated with the model's."""
    kind = spec.back_end[0]
    threads = spec.calls.concurrency or kind.concurrency
    size = max(_ROWS_PER_THREAD * threads, spec.model_settings.batch_size or _ROWS_PER_LOCAL_BATCH)
    with connected(spec.execution.workers) as cluster:
        for answered, ending in cluster.map(_Worker(spec), batched(examples, size), kind.may_use_gpu):
            for example, reply in answered:
                store(example, reply)
            if isinstance(ending, EarmarkError):
                raise ending
            facts.update(ending)
