"""The judge's prompt templates: ours, a benchmark's own, and the user's replacements."""

from __future__ import annotations

from pathlib import Path

from earmark.errors import InputError, name_some
from earmark.loaders.text import read_text
from earmark.support.templates import Template

PROMPTS = Path(__file__).parent / "prompts"


def read_templates(benchmarks_own: Path | None, replacements: Path | None) -> dict[str, Template]:
    paths = {path.stem: path for folder in (PROMPTS, benchmarks_own) if folder for path in sorted(folder.glob("*.j2"))}
    if replacements:
        own = {path.stem: path for path in replacements.glob("*.j2")}
        if not own or own.keys() - paths.keys():
            found = name_some(f"{name}.j2" for name in own) or "no .j2 file"
            raise InputError(
                f"{replacements} holds {found}.",
                remedy=f"Name templates from: {', '.join(f'{n}.j2' for n in paths)}.",
            )
        paths.update(own)
    return {name: Template(read_text(path), path) for name, path in paths.items()}
