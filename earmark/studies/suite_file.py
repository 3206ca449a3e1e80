"""A suite file as options that remember their lines."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

import yaml

from earmark.benchmarks.registry import BENCHMARKS
from earmark.errors import InputError
from earmark.loaders.text import read_text
from earmark.runs.spec import RunSpec
from earmark.settings import Setting, anything, json_object, path, settings_of, switch, texts

_OF_THE_COMMAND = {
    "out": "Give it on the command line",
    "dry_run": "Give it on the command line",
    "progress": "Leave it out",
    "name": "A run is named by its model's key",
}
_FILES = ("prompt_template", "judge_templates", "ratings", "adapter")


@dataclass(frozen=True)
class Value:
    value: Any
    line: int


@dataclass
class Entry:
    """A model, a benchmark or a condition."""

    name: str
    line: int
    options: dict[str, Value] = field(default_factory=dict)


def _known_settings() -> dict[str, Setting]:
    known = {option.name: option.setting for kind in BENCHMARKS.loadable().values() for option in kind.options}
    known.update({setting.name: setting for _, setting in settings_of(RunSpec)})
    return {**known, "model": Setting("", name="model"), "config": Setting("", texts, name="config")}


class SuiteFile:
    def __init__(self, file: Path) -> None:
        self.file, self._known = file, _known_settings()
        self._loader = yaml.SafeLoader("")
        try:
            root = yaml.compose(read_text(file), yaml.SafeLoader)
            top = dict(self._pairs(root, "the file")) if root else {}
            lists = {key: top.pop(key, None) for key in ("models", "benchmarks", "conditions")}
            self.top = self._options(top, "model")
            self.models = list(self._entries(lists["models"], "models", "model"))
            self.benchmarks = list(self._entries(lists["benchmarks"], "benchmarks", "benchmark"))
            self.conditions = (
                list(self._entries(lists["conditions"], "conditions", None)) if lists["conditions"] else []
            )
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            self.refuse(
                mark.line + 1 if mark else 1, f"this is not valid YAML ({getattr(error, 'problem', None) or error})."
            )

    def refuse(self, line: int, cause: object) -> NoReturn:
        raise InputError(f"{self.file}, line {line}: {cause}")

    def _pairs(self, node: Any, what: str) -> Iterator[tuple[str, tuple[int, Any]]]:
        """A mapping's keys, each with its line and its value's node."""
        if not isinstance(node, yaml.MappingNode):
            self.refuse(_line(node), f"{what} must be a mapping, with lines like `key: value`.")
        seen: dict[str, int] = {}
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                self.refuse(_line(key), "a key must be plain text.")
            if key.value in seen and key.value != "<<":
                self.refuse(_line(key), f"{key.value} is also at line {seen[key.value]}. Keep one.")
            seen[key.value] = _line(key)
        merged = yaml.MappingNode(node.tag, list(node.value), node.start_mark)
        self._loader.flatten_mapping(merged)
        return ((key.value, (_line(key), value)) for key, value in merged.value)

    def _entries(self, found: tuple[int, Any] | None, section: str, main: str | None) -> Iterator[Entry]:
        """A section is a list, or a mapping by name. An entry is a mapping of options, or its `main` value alone."""
        if found is None or isinstance(found[1], yaml.ScalarNode) or not found[1].value:
            self.refuse(
                found[0] if found else 1, f"the suite needs `{section}`, as a list or a mapping with one entry or more."
            )
        node = found[1]
        is_list = isinstance(node, yaml.SequenceNode) and main
        for name, (line, value) in (
            [("", (_line(item), item)) for item in node.value] if is_list else self._pairs(node, section)
        ):
            is_scalar = isinstance(value, yaml.ScalarNode)
            if is_scalar and (_is_null(value) or main):
                pairs = {} if _is_null(value) else {str(main): (line, value)}
            else:
                pairs = dict(self._pairs(value, f"an entry of {section}"))
            if main == "benchmark":
                name = str(pairs.pop(main)[1].value) if main in pairs else name
            elif is_list:
                name = str(
                    (
                        pairs.pop("name", None)
                        or pairs.get("model")
                        or self.refuse(line, "this entry names no `model`.")
                    )[1].value
                )
            options = self._options(pairs, *({"model"} - {main}))
            if not name.strip() or (main == "model" and main not in options):
                self.refuse(line, f"this entry names no `{main or 'condition'}`.")
            yield Entry(name, line, options)

    def _options(self, pairs: dict[str, tuple[int, Any]], *misplaced: str) -> dict[str, Value]:
        options: dict[str, Value] = {}
        for key, (line, node) in pairs.items():
            name = {"data": "data_dir"}.get(spelled := key.lstrip("-").replace("-", "_"), spelled)
            if name in _OF_THE_COMMAND or name in misplaced:
                self.refuse(line, f"{key} cannot stand here. {_OF_THE_COMMAND.get(name, 'Put it under `models`')}.")
            from_environment = name.endswith("api_key_env")
            name = name.removesuffix("_env") if from_environment else name
            if name not in self._known:
                close = get_close_matches(name, [*self._known, "models", "benchmarks", "conditions"], 1)
                self.refuse(
                    line,
                    f"no option is called {key}. "
                    + (f"Did you mean {close[0]}?" if close else "See `earmark run --help`."),
                )
            if name in options:
                self.refuse(line, f"{key} is also at line {options[name].line}. Keep one.")
            value = self._value(self._known[name], node)
            if from_environment and not (value := os.environ.get(str(value))):
                self.refuse(line, f"the environment variable {node.value} is not set.")
            try:
                self._known[name].check(value) if value is not None else None
            except InputError as error:
                self.refuse(line, error.message.replace(self._known[name].label, key, 1))
            options[name] = Value(value, line)
        return options

    def _value(self, setting: Setting, node: Any) -> Any:
        """A scalar stays the text that was typed, as on the command line, so `no` and `1.10` are not changed."""
        if not isinstance(node, yaml.ScalarNode) or _is_null(node) or setting.parse in (switch, json_object):
            value = self._loader.construct_object(node, deep=True)
            return ",".join(map(str, value)) if isinstance(value, list) and setting.parse is anything else value
        if setting.parse is path or (setting.name in _FILES and "{" not in node.value):
            beside = self.file.parent / os.path.expanduser(node.value)
            return str(beside) if beside.exists() else node.value
        return node.value


def _line(node: Any) -> int:
    return int(node.start_mark.line) + 1


def _is_null(node: Any) -> bool:
    return bool(node.tag == "tag:yaml.org,2002:null")
