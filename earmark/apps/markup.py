"""The app's HTML, style and script, with the report's pieces in them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from earmark.apps.wording import encodable
from earmark.reports.layout import embedded_script, embedded_style, piece
from earmark.reports.standings import placed

_STATIC = Path(__file__).parent / "static"


@cache
def _environment() -> Environment:
    made = Environment(loader=FileSystemLoader(_STATIC), autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    made.globals.update(piece=lambda *given: Markup(piece(*given)), placed=placed, setup_lines=_setup_lines)
    return made


def html(macro: str, *arguments: Any) -> str:
    """One macro of `app.j2`."""
    inner = getattr(_environment().get_template("app.j2").module, macro)(*arguments)
    return encodable(f'<div class="earmark">{inner}</div>')


def style() -> str:
    return embedded_style() + (_STATIC / "app.css").read_text(encoding="utf-8")


def script() -> str:
    return embedded_script() + (_STATIC / "app.js").read_text(encoding="utf-8")


def _setup_lines(result: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    def listed(settings: Mapping[str, Any] | None) -> str:
        return ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in (settings or {}).items() if value)

    setup = result["setup"]
    prompt, model = setup["prompt"] or {}, dict(setup["model"])
    lines = {
        "Model": result.get("model"),
        "Prompt": prompt.get("template") or ("the data set's own" if prompt.get("dataset") else "standard"),
        "System prompt": prompt.get("system"),
        "Audio": listed(setup["audio"]) or "original",
        "Perturbations": ", ".join(setup["perturbations"]),
        "Decoding": listed(model.pop("generation")),
        "Model settings": listed(model),
        "Data options": listed(setup["data"]["options"]),
        "Scoring": listed(setup["scoring"]),
        "Judge": listed(setup["judge"]) or "none",
    }
    return ((name, text) for name, text in lines.items() if text)
