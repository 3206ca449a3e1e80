"""What Tab offers for an argument, or for a flag's value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import click
from click.shell_completion import CompletionItem

from earmark.benchmarks.registry import BENCHMARKS, every_benchmark


def offers(ctx: click.Context, param: Any, typed: str) -> list[CompletionItem]:
    if names := [name for name in param.choices or _names(ctx, param.name) if name.startswith(typed)]:
        return [CompletionItem(name) for name in names]
    is_path = isinstance(param, click.Argument) or param.metavar in ("DIR", "FILE", "RUN", "MHB_ROOT")
    return [CompletionItem(typed, type="file")] if is_path else []


def _names(ctx: click.Context, setting: str) -> Iterable[str]:
    from earmark.cli.catalogue import SECTIONS
    from earmark.models.registry import BACK_ENDS
    from earmark.perturbations import PERTURBATIONS

    if setting == "benchmark":
        return [*BENCHMARKS.names, *(["judge"] if ctx.command.name == "check" else [])]
    if setting == "what":
        return [*SECTIONS, *BENCHMARKS.names]
    if setting == "config":
        return [each.config for name, found in every_benchmark().items() if name in ctx.meta["words"] for each in found]
    if setting == "perturb":
        return _prefixes(PERTURBATIONS.loadable())
    if setting == "asr" or setting.endswith("model"):
        role = next((role for role in ("asr", "judge", "vision") if role in setting), None)
        return _prefixes({name: kind for name, kind in BACK_ENDS.loadable().items() if not role or role in kind.roles})
    return ()


def _prefixes(kinds: Mapping[str, Any]) -> list[str]:
    return [f"{name}:" if ":" in kind.form else name for name, kind in kinds.items()]
