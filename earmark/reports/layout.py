"""The report's templates, styles and scripts, and the pieces of them that the apps embed."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from earmark.core.display import cell_label, headline, interval_label, shown_score, standing

TEMPLATES = Path(__file__).parent / "templates"
_CODE = re.compile(r"(`[^`\n]+`|(?<!\S)--[a-z][a-z-]*)")
_PIECES_STYLE = ("base.css", "tables.css", "charts.css")
_PAGE_SCRIPTS = (
    "dom.js",
    "data.js",
    "place.js",
    "sound.js",
    "detail.js",
    "list.js",
    "rows.js",
    "compare.js",
    "main.js",
)


def _prose(text: str) -> Markup:
    """A message, with what it has in backticks, and its flags, set as code. All of it stays text."""
    parts = _CODE.split(text)
    return Markup().join(
        Markup("<code>{}</code>").format(part.strip("`")) if place % 2 else part for place, part in enumerate(parts)
    )


@cache
def environment() -> Environment:
    made = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters.update(cell=cell_label, interval=interval_label, prose=_prose, kind=lambda value: type(value).__name__)
    made.globals.update(headline=headline, shown_score=shown_score, standing=standing, zip=zip)
    return made


def piece(name: str, *arguments: Any) -> str:
    """One macro of `pieces.j2` as HTML, for the apps."""
    return str(getattr(environment().get_template("pieces.j2").module, name)(*arguments))


def _joined(folder: str, *names: str) -> str:
    return "\n".join((TEMPLATES / folder / name).read_text(encoding="utf-8") for name in names)


def embedded_style() -> str:
    """The CSS of the pieces, for a page that holds them under `.earmark` and is dark under `.dark`."""
    return _joined("styles", *_PIECES_STYLE, "embedded.css")


def embedded_script() -> str:
    """Makes every table piece in a document sortable, and searchable if it is long."""
    return _joined("scripts", "tables.js")


def page_style() -> str:
    return _joined("styles", *_PIECES_STYLE, "page.css", "browser.css", "print.css")


def page_script() -> str:
    return _joined("scripts", *_PAGE_SCRIPTS, "tables.js")
