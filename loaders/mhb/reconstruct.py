"""Rebuilding the tasks that MHB may not redistribute, from sources that the user obtained."""

from __future__ import annotations

import inspect
import io
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from earmark.errors import InputError, Message, name_some
from earmark.loaders.clips import FileClip
from earmark.loaders.mhb.metadata import signal_path, task_name
from earmark.loaders.mhb.signals import Shape, read_signal
from earmark.loaders.mhb.store import Store
from earmark.loaders.mhb.tasks import TASKS
from earmark.loaders.source import Source
from earmark.loaders.tables import Record
from earmark.support.calls import for_each, progress_bar
from earmark.support.storage import exclusive, inside, remove_scratch, write_bytes

# Gives a row's file as bytes, or as an array for an NPY file. It is called from several threads.
Fetch = Callable[[Record], Any]
Hook = Callable[..., Fetch | AbstractContextManager[Fetch]]
PathLike = str | os.PathLike[str]
Sources = PathLike | Sequence[PathLike]

_HOOKS: dict[str, Hook] = {}


def register_hook(task: str, hook: Hook) -> None:
    """Rebuild `task` with `hook(source, rows, **options)`, which returns a function from a row to its file.

    The hook may also be a context manager that yields that function.
    """
    _HOOKS[task_name(task)] = hook


def _hook_of(task: str) -> Hook | None:
    from importlib.metadata import entry_points

    hook: Hook | None = _HOOKS.get(task)
    for point in entry_points(group="earmark.mhb_hooks", name=task):
        hook = hook or point.load()
    if hook is None and task in TASKS and TASKS[task].source:
        hook = import_module(f"earmark.loaders.mhb.hooks.{task.lower()}").hook
    return hook


def can_rebuild(task: str) -> bool:
    return _hook_of(task_name(task)) is not None


@dataclass
class _Job:
    task: str
    hook: Hook
    origins: list[Path]
    options: dict[str, Any]

    @classmethod
    def of(cls, task: str, given: Any) -> _Job:
        """`given` is a path, a list of them, or a dict of `source` and the hook's options."""
        task, options = task_name(task), dict(given) if isinstance(given, Mapping) else {"source": given}
        if (hook := _hook_of(task)) is None:
            known = ", ".join(name for name, facts in TASKS.items() if facts.source)
            raise InputError(
                f"No hook rebuilds {task!r}.", remedy=f"Choose from {known}, or add one with earmark.register_hook."
            )
        source = options.pop("source", None)
        paths = source if isinstance(source, (list, tuple)) else [source]
        if not paths or not all(isinstance(path, (str, os.PathLike)) for path in paths):
            raise InputError(f"{task} has no source.", remedy="Give the path of its folder or archive.")
        return cls(task, hook, [Path(path).expanduser() for path in paths], options)

    def takes(self, **options: Any) -> bool:
        try:
            inspect.signature(self.hook).bind_partial(None, [], **options)
        except TypeError:
            return False
        return True


def reconstruct(
    task: str | Mapping[str, Any], source: Sources | None = None, data_dir: PathLike | None = None, *,
    revision: str | None = None, progress: bool = False, **options: Any,
) -> dict[str, Any]:  # fmt: skip
    """Write a task's files at the paths that meta_data.jsonl gives, and say how many were written and kept.

    `source` is a path, or a list of paths that each hold a part. For several tasks, give a dict from task to source
    in place of both; the result then has the totals, and each task's own account under `tasks`.

    Files that are already right are kept, so calling it again resumes. All that cannot be rebuilt is
    named in one `InputError`, raised after the rest is written.
    """
    if isinstance(task, Mapping) and (source is not None or not task):
        raise InputError(
            "Give a task and its source, or else one dict of them.", remedy="Name MHB's folder with data_dir=."
        )
    jobs = [_Job.of(*pair) for pair in (task.items() if isinstance(task, Mapping) else [(task, source)])]
    _share_options(jobs, {name: value for name, value in options.items() if value is not None})
    store = Store(Source(None if data_dir is None else Path(data_dir).expanduser().absolute(), revision=revision))
    done, failures = [], []
    for job in jobs:
        try:
            done.append(_rebuild(job, store, progress))
        except InputError as error:
            failures.append(error.message)
    if failures:
        lines = [*(failure.cause for failure in failures), *(f"{each['task']} is complete." for each in done)]
        raise InputError("\n".join(lines), remedy=_remedies(failures))
    if not isinstance(task, Mapping):
        return done[0]
    return {"tasks": done, **{key: sum(each[key] for each in done) for key in ("written", "kept")}}


def _remedies(messages: Iterable[Message]) -> str:
    return " ".join(dict.fromkeys(message.remedy for message in messages if message.remedy))


def _share_options(jobs: Sequence[_Job], options: Mapping[str, Any]) -> None:
    """Each option goes to the hooks that take it."""
    for name, value in options.items():
        for job in [job for job in jobs if job.takes(**{name: value})] or jobs:
            job.options.setdefault(name, value)
    for job in jobs:
        try:
            inspect.signature(job.hook).bind(None, [], **job.options)
        except TypeError:
            refused = name_some(name for name in job.options if not job.takes(**{name: None}))
            raise InputError(f"The hook for {job.task} does not take {refused or '(source, rows)'}.") from None


def _rebuild(job: _Job, store: Store, progress: bool) -> dict[str, Any]:
    task, rows = job.task, store.by_task.get(job.task)
    if not rows:
        raise InputError(f"The metadata in {store.tree} has no rows of {task}. It has: {name_some(store.by_task, 13)}.")
    root = store.rebuilt_root(task)
    targets = {row["uid"]: inside(root, signal_path(row)) for row in rows}
    with exclusive(root / f".{task}.lock", f"{task} is being rebuilt in {root} by another process. Wait for it."):
        remove_scratch({path.parent for path in targets.values()})
        left = waiting = [row for row in rows if not _is_right(targets[row["uid"]], row)]
        if waiting and (absent := [origin for origin in job.origins if not origin.exists()]):
            raise InputError(f"{absent[0]} does not exist.", remedy=f"Give the path of {task}'s source.")
        causes: dict[str, list[Message]] = {}
        for origin in job.origins:
            if left:
                opened = job.hook(origin, rows, **job.options)
                with opened if isinstance(opened, AbstractContextManager) else nullcontext(opened) as fetch:
                    problems = _write_all(fetch, left, targets, progress)
                causes = {uid: [*causes.get(uid, []), cause] for uid, cause in problems.items()}
                left = [row for row in left if row["uid"] in problems]
    if left:
        lines = sorted(f"  {row['id']}: {' '.join(dict.fromkeys(m.cause for m in causes[row['uid']]))}" for row in left)
        raise InputError(
            f"{task}: {len(left)} of {len(rows)} files could not be rebuilt from {name_some(job.origins)}. The others "
            "are written; complete the source and repeat the command.\n" + "\n".join(lines),
            remedy=_remedies(chain.from_iterable(causes.values())),
        )
    return {"task": task, "root": str(root), "written": len(waiting), "kept": len(rows) - len(waiting)}


def _is_right(path: Path, row: Record) -> bool:
    try:
        read_signal(FileClip(path).read(), str(path), Shape.of(row))
    except InputError:
        return False
    return True


def _write_all(fetch: Fetch, rows: Sequence[Record], targets: dict[str, Path], progress: bool) -> dict[str, Message]:
    """Returns why each row that is left could not be written, by its uid."""
    problems = {}
    with progress_bar(rows[0]["task_name"], len(rows), progress) as advance:

        def work(row: Record) -> None:
            target = targets[row["uid"]]
            try:
                content = _as_bytes(fetch(row))
                read_signal(content, f"the rebuilt {target.name}", Shape.of(row))
            except (InputError, FileNotFoundError) as error:
                problems[row["uid"]] = Message.of(error)
            else:
                write_bytes(target, content)
            advance()

        for_each(rows, work, min(2 * (os.cpu_count() or 1), 8))
    return problems


def _as_bytes(fetched: Any) -> bytes:
    if isinstance(fetched, bytes):
        return fetched
    file = io.BytesIO()
    np.save(file, np.ascontiguousarray(fetched), allow_pickle=False)
    return file.getvalue()
