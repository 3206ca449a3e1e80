"""An entry of `run.json`'s history: when a command called the model, how it was written, and with what software."""

from __future__ import annotations

import json
import platform
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timezone
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from earmark.benchmarks.registry import is_first_config
from earmark.core.benchmark import Filter
from earmark.models import spec_name
from earmark.redaction import without_secrets
from earmark.runs.spec import RunSpec
from earmark.settings import Setting, changed, is_set, settings_of
from earmark.version import __version__

_ALWAYS = ("numpy", "soundfile", "soxr", "datasets")
_IF_IMPORTED = ("torch", "transformers", "peft", "librosa", "websockets", "ray")


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def libraries() -> dict[str, str]:
    found = {"earmark": __version__, "python": platform.python_version()}
    for name in (*_ALWAYS, *(name for name in _IF_IMPORTED if name in sys.modules)):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


def _from_here(path: Path) -> str:
    """The command goes into a paper's methods, where a home folder would name its author."""
    here = Path.cwd()
    near = str(path.relative_to(here) if path.is_relative_to(here) else path)
    return str(path) if near.startswith(("-", "~")) else near


def _words(setting: Setting, value: Any) -> Iterator[str]:
    for each in value if setting.is_repeated else [without_secrets(value)]:
        yield setting.flag
        if isinstance(each, Mapping):
            yield json.dumps(each, ensure_ascii=False, default=str)
        elif isinstance(each, (list, tuple)):
            yield ("/" if setting.name == "shard" else ",").join(map(str, each))
        elif isinstance(each, Path):
            yield _from_here(each)
        elif each is not True:
            yield spec_name(each) if callable(each) else str(each)


def command(spec: RunSpec) -> str:
    """The shell command that repeats a run, whether it was started there or from Python. It holds no key."""
    benchmark = spec.benchmark
    named = _from_here(Path(benchmark.card.file["path"])) if benchmark.card.file else benchmark.name
    words = ["earmark", "run", named, "--model", without_secrets(spec_name(spec.model))]
    words += [] if is_first_config(benchmark) else ["--config", benchmark.config]
    options = {**spec.source.options, **spec.presentation.options, **spec.scoring.options}
    kinds = (Filter, benchmark.data.settings, benchmark.asking.settings, benchmark.grader.settings)
    own = [(each, options.get(each.name)) for kind in kinds for _, each in settings_of(kind)]
    for setting, value in {each.name: (each, value) for each, value in (*own, *changed(spec))}.values():
        if setting.has_flag and setting.default is True and value is False:
            words.append(f"--no-{setting.flag[2:]}")
        elif setting.has_flag and not setting.is_secret and is_set(value):
            words += _words(setting, value)
    remark = "  # run from Python, on a Dataset" if spec.dataset else ""
    return shlex.join([*words, "--out", _from_here(spec.out)]) + remark
