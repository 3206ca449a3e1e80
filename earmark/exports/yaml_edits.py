"""Editing people's YAML in place, so that every other character stays as it was typed.

Loading and dumping it, even with a round-trip library, would change its indentation or its spelling.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml

from earmark.errors import InputError
from earmark.loaders.text import read_text
from earmark.support.storage import write_bytes

Keys = Sequence[str | int]


@dataclass
class Document:
    """A YAML file, or the metadata at the head of a card."""

    path: Path
    text: str
    before: str = ""
    after: str = ""
    newline: str = "\n"

    @classmethod
    def read(cls, path: Path) -> Document:
        whole = read_text(path) if path.exists() else ""
        newline = "\r\n" if path.exists() and b"\r\n" in path.read_bytes() else "\n"
        whole = whole.replace("\r\n", "\n")
        if path.suffix != ".md":
            return cls(path, whole, newline=newline)
        head = re.match(r"(\s*---[ \t]*\n)(.*?)(^---[ \t]*(?:\n|\Z).*)", whole, re.S | re.M)
        return (
            cls(path, head[2], head[1], head[3], newline) if head else cls(path, "", "---\n", f"---\n{whole}", newline)
        )

    def write(self) -> None:
        write_bytes(
            self.path, (self.before + self.text + self.after).replace("\n", self.newline).encode(errors="replace")
        )

    def get(self, *keys: str | int) -> Any:
        """The value at these keys; None if there is none."""
        try:
            value = yaml.safe_load(self.text)
            for key in keys:
                value = None if value is None else value[key] if isinstance(key, int) else value.get(key)
        except (yaml.YAMLError, AttributeError, LookupError, TypeError, ValueError) as error:
            cause = " ".join(str(error).split())
            raise InputError(
                f"{self.path} has metadata that cannot be read ({cause}).", remedy="Repair it, or choose another --out."
            ) from None
        return value

    def replace_items(self, keys: Keys, is_replaced: Callable[[Any], bool], added: Sequence[Any]) -> None:
        """In the list at `keys`, drop some items and add others at the end. The list is made if it is absent."""
        old = self.get(*keys) or []
        dropped = [isinstance(item, dict) and is_replaced(item) for item in old]
        wanted = [item for item, is_dropped in zip(old, dropped, strict=True) if not is_dropped] + list(added)
        self.text += "\n" * (self.text[-1:] not in ("", "\n"))
        node: Any = yaml.compose(self.text, yaml.SafeLoader)
        parent = node
        for key in keys:
            parent, node = (
                node,
                node.value[key]
                if isinstance(key, int)
                else next((value for name, value in (node.value if node else ()) if name.value == key), None),
            )
        if node is None:
            self._add_list(parent, str(keys[-1]) if keys else None, added)
        elif isinstance(node, yaml.SequenceNode) and not node.flow_style:
            self._edit_block(node, dropped, added)
        else:
            kept = [
                self.text[item.start_mark.index : item.end_mark.index]
                for item, is_dropped in zip(node.value or (), dropped, strict=False)
                if not is_dropped
            ]
            self._splice(
                node.start_mark.index,
                node.end_mark.index,
                f"{' ' * (not node.value)}[{', '.join([*kept, *map(json.dumps, added)])}]",
            )
        if self.get(*keys) != wanted:
            raise InputError(
                f"{self.path} is laid out in a way that Earmark cannot edit safely.", remedy="Choose another --out."
            )

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]

    def _line_end(self, node: Any) -> int:
        """Just past the last line that holds any of a node. A comment below it belongs to what follows."""
        if isinstance(node, yaml.ScalarNode) or node.flow_style:
            return self.text.index("\n", max(node.end_mark.index - 1, 0)) + 1
        inner = [part for pair in node.value for part in pair] if isinstance(node, yaml.MappingNode) else node.value
        return max(map(self._line_end, inner))

    def _add_list(self, parent: Any, key: str | None, items: Sequence[Any]) -> None:
        if parent and parent.flow_style:
            entry = f"{json.dumps(key)}: {json.dumps(list(items))}"
            self._splice(parent.start_mark.index + 1, parent.start_mark.index + 1, entry + ", " * bool(parent.value))
        else:
            end, column = (self._line_end(parent), parent.start_mark.column) if parent else (len(self.text), 0)
            self._splice(end, end, _block({key: list(items)} if key else list(items), column))

    def _edit_block(self, node: Any, dropped: Sequence[bool], added: Sequence[Any]) -> None:
        end = self._line_end(node)
        starts = [self.text.rfind("\n", 0, self.text.rindex("-", 0, item.start_mark.index)) + 1 for item in node.value]
        spans = [
            (start, self._line_end(item))
            for start, item, is_dropped in zip(starts, node.value, dropped, strict=True)
            if is_dropped
        ]
        self._splice(end, end, _block(list(added), self.text.index("-", starts[0]) - starts[0]))
        for start, stop in reversed(spans):
            self._splice(start, stop, "")


class _Plain(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _block(value: Any, column: int) -> str:
    return indent(yaml.dump(value, Dumper=_Plain, sort_keys=False, allow_unicode=True, width=1000), " " * column)
