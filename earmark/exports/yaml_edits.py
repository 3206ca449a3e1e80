"""Editing people's YAML, keeping its comments, its order and the spelling of its values."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from earmark.errors import InputError
from earmark.loaders.text import read_text
from earmark.support.storage import write_bytes

_CARD = re.compile(r"(\s*---[ \t]*\n)(.*?)(^---[ \t]*(?:\n|\Z).*)", re.S | re.M)


def _round_trip() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1000
    return yaml


def _unreadable(path: Path, error: Exception) -> InputError:
    cause = " ".join(str(error).split())
    return InputError(
        f"{path} has metadata that cannot be read ({cause}).", remedy="Repair it, or choose another --out."
    )


@dataclass
class Document:
    """A YAML file, or the metadata at the head of a card."""

    path: Path
    data: Any
    before: str
    after: str
    newline: str
    comments: list[str]

    @classmethod
    def read(cls, path: Path) -> Document:
        text = read_text(path) if path.exists() else ""
        newline = "\r\n" if "\r\n" in text else "\n"
        before, text, after = "", text.replace("\r\n", "\n"), ""
        if path.suffix == ".md":
            before, text, after = card.groups() if (card := _CARD.match(text)) else ("---\n", "", f"---\n{text}")
        try:
            data = _round_trip().load(text)
        except (YAMLError, ValueError) as error:
            raise _unreadable(path, error) from None
        return cls(path, data, before, after, newline, re.findall(r"^ *(#.*\n)", text, re.M))

    def write(self) -> None:
        stream = io.StringIO()
        _round_trip().dump(self.data, stream)
        text = stream.getvalue()
        # A comment goes with the item above it, so it would be lost when that item is replaced.
        whole = "".join([self.before, text, *(line for line in self.comments if line not in text), self.after])
        write_bytes(self.path, whole.replace("\n", self.newline).encode(errors="replace"))

    def get(self, *keys: str | int) -> Any:
        """The value at these keys; None if there is none."""
        value = self.data
        try:
            for key in keys:
                value = None if value is None else value[key] if isinstance(key, int) else value.get(key)
        except (AttributeError, LookupError, TypeError) as error:
            raise _unreadable(self.path, error) from None
        return value

    def replace_items(
        self, keys: Sequence[str | int], is_replaced: Callable[[Any], bool], added: Sequence[Any]
    ) -> None:
        """In the list at `keys`, drop some items and add others at the end. The list is made if it is absent."""
        if self.data is None:
            self.data = {} if keys else []
        if self.get(*keys) is None:
            self.get(*keys[:-1])[keys[-1]] = []
        if not isinstance(items := self.get(*keys), list):
            raise _unreadable(self.path, TypeError(f"{items!r} is not a list"))
        for place, item in reversed(list(enumerate(items))):
            if isinstance(item, dict) and is_replaced(item):
                del items[place]
        items.extend(added)
