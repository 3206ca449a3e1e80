"""A suite file as entries of options, each with its line. A run's own settings then convert and check the values."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, get_args

import yaml

from earmark.benchmarks.registry import every_benchmark, is_file
from earmark.core.benchmark import Benchmark, Filter
from earmark.errors import InputError
from earmark.loaders.text import read_text
from earmark.runs.spec import RunSpec
from earmark.settings import Setting, as_json, settings_of

_SECTIONS = ("models", "benchmarks", "conditions")
_MISPLACED = {
    "out": "Give it on the command line",
    "dry_run": "Give it on the command line",
    "progress": "Leave it out",
    "name": "A run is named by its model's key",
    "model": "Put it under `models`",
}
_MAY_NAME_A_FILE = ("prompt_template", "ratings", "adapter")


class Option(NamedTuple):
    value: Any
    line: int


Options = dict[str, Option]


@dataclass(frozen=True)
class Entry:
    """A model, a benchmark or a condition."""

    name: str
    line: int
    options: Options
    model: str = ""  # the spec of a model, whose line is then `line`


def own_settings(benchmark: Benchmark) -> dict[str, Setting]:
    kinds = (benchmark.data.settings, benchmark.asking.settings, benchmark.grader.settings)
    return {setting.name: setting for kind in kinds for _, setting in settings_of(kind)}


class SuiteFile:
    def __init__(self, path: Path) -> None:
        self.path, self._yaml = path, yaml.SafeLoader("")
        declared = (each for configs in every_benchmark().values() for each in configs)
        self._known = {name: setting for each in declared for name, setting in own_settings(each).items()}
        self._known.update({setting.name: setting for kind in (RunSpec, Filter) for _, setting in settings_of(kind)})
        self._known["config"] = Setting("", name="config")
        try:
            root = yaml.compose(read_text(path), yaml.SafeLoader)
            top = self._keys(root, "the file") if root else {}
            models, benchmarks, conditions = (top.pop(section, None) for section in _SECTIONS)
            self.top = self._options(top, is_top=True)
            self.models = [self._model(*entry) for entry in self._entries(models, "models")]
            self.benchmarks = [self._benchmark(*entry) for entry in self._entries(benchmarks, "benchmarks")]
            listed = self._entries(conditions, "conditions") if conditions else ()
            self.conditions = [self._condition(*entry) for entry in listed] or [Entry("", 1, {})]
        except yaml.YAMLError as error:
            mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
            self.refuse(mark.line + 1 if mark else 1, f"this is not valid YAML ({problem or error}).")

    def refuse(self, line: int, cause: object) -> NoReturn:
        raise InputError(f"{self.path}, line {line}: {cause}")

    def _keys(self, node: Any, what: str) -> Options:
        """A mapping's keys, each with its value's node."""
        if _is_null(node):
            return {}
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
        self._yaml.flatten_mapping(merged)
        return {key.value: Option(value, _line(key)) for key, value in merged.value}

    def _entries(self, section: Option | None, title: str) -> Iterator[tuple[str, Any, int]]:
        """Each entry's name, node and line. Those of a list have no names."""
        node, line = section or (None, 1)
        if not (isinstance(node, yaml.CollectionNode) and node.value):
            self.refuse(line, f"the suite needs `{title}`, as a list or a mapping with one entry or more.")
        if isinstance(node, yaml.SequenceNode):
            return (("", item, _line(item)) for item in node.value)
        return ((name, *entry) for name, entry in self._keys(node, title).items())

    def _fields(self, main: str, node: Any, line: int) -> Options:
        """An entry is a mapping, or the value of its `main` key alone."""
        return {main: Option(node, line)} if isinstance(node, yaml.ScalarNode) else self._keys(node, f"a {main}")

    def _model(self, name: str, node: Any, line: int) -> Entry:
        fields = self._fields("model", node, line)
        if not (spec := _text((given := fields.pop("model", Option(None, line))).value)):
            self.refuse(line, "this entry names no `model`.")
        name = name or _text(fields.pop("name", given).value) or spec
        return Entry(name, given.line, self._options(fields), spec)

    def _benchmark(self, name: str, node: Any, line: int) -> Entry:
        fields = self._fields("benchmark", node, line)
        if not (name := _text(fields.pop("benchmark", Option(None, line)).value) or name):
            self.refuse(line, "this entry names no `benchmark`.")
        return Entry(self._located(name) if is_file(name) else name, line, self._options(fields))

    def _condition(self, name: str, node: Any, line: int) -> Entry:
        if not name.strip():
            self.refuse(line, "a condition needs a name, as in `Noisy: {perturb: 'noise:10'}`.")
        return Entry(name, line, self._options(self._keys(node, "a condition")))

    def _options(self, fields: Options, is_top: bool = False) -> Options:
        options: Options = {}
        for key, (node, line) in fields.items():
            spelled = key.lstrip("-").replace("-", "_")
            from_environment = spelled.endswith("api_key_env")
            name = "data_dir" if spelled == "data" else spelled.removesuffix("_env") if from_environment else spelled
            if name in _MISPLACED:
                self.refuse(line, f"{key} cannot stand here. {_MISPLACED[name]}.")
            if name == "max_calls" and not is_top:
                self.refuse(line, f"{key} caps the whole suite. Put it at the top of the file.")
            if name not in self._known:
                close = get_close_matches(name, [*self._known, *_SECTIONS, "model"], 1)
                advice = f"Did you mean {close[0]}?" if close else "See `earmark run --help`."
                self.refuse(line, f"no option is called {key}. {advice}")
            if name in options:
                self.refuse(line, f"{key} is also at line {options[name].line}. Keep one.")
            value = self._value(self._known[name], node)
            if from_environment and not (value := os.environ.get(str(value))):
                self.refuse(line, f"the variable in {key} is not set. Give its name there, not the key.")
            options[name] = Option(value, line)
        return options

    def _value(self, setting: Setting, node: Any) -> Any:
        """A scalar stays the text that was typed, as on the command line, so `no` and `1.10` are not changed."""
        types = (setting.type, *get_args(setting.type))
        if _is_null(node) or isinstance(node, yaml.MappingNode) or bool in types or setting.read is as_json:
            return self._yaml.construct_object(node, deep=True)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(setting, item) for item in node.value]
        is_path = Path in types or (setting.name in _MAY_NAME_A_FILE and "{" not in node.value)
        return self._located(node.value) if is_path else node.value

    def _located(self, name: str) -> str:
        beside = self.path.parent / os.path.expanduser(name)
        return str(beside) if os.path.exists(beside) else name


def _line(node: Any) -> int:
    return int(node.start_mark.line) + 1


def _is_null(node: Any) -> bool:
    return bool(node.tag == "tag:yaml.org,2002:null")


def _text(node: Any) -> str:
    return str(node.value).strip() if isinstance(node, yaml.ScalarNode) and not _is_null(node) else ""
