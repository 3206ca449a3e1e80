"""Settings as frozen dataclasses. A field's flag, Python keyword, help and validation all come from one line."""

from __future__ import annotations

import json
import math
import numbers
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from earmark.errors import InputError, SettingError

Group = TypeVar("Group")
# Takes a flag's text or a Python value. Its ValueError says what would do, as in "a whole number above zero".
Parser = Callable[[Any], Any]


def text(value: Any) -> str | None:
    if not isinstance(value, str):
        raise ValueError("text")
    return value or None


def texts(value: Any) -> tuple[str, ...] | None:
    listed = [value] if isinstance(value, str) else value
    if not (isinstance(listed, (list, tuple)) and all(isinstance(each, str) for each in listed)):
        raise ValueError("text, or a list of texts")
    return tuple(listed) or None


def switch(value: Any) -> bool:
    if isinstance(value, str) or value not in (True, False):
        raise ValueError("True or False")
    return bool(value)


def anything(value: Any) -> Any:
    return value


def path(value: Any) -> Path:
    if not isinstance(value, (str, os.PathLike)) or not os.fspath(value):
        raise ValueError("a path")
    return Path(value).expanduser().absolute()


def json_object(value: Any) -> dict[str, Any]:
    try:
        return dict(json.loads(value) if isinstance(value, str) else value)
    except (ValueError, TypeError):
        raise ValueError("""a JSON object, such as '{"top_p": 0.9}'""") from None


def number(wanted: str, kind: type = float, fits: Callable[[float], bool] = math.isfinite) -> Parser:
    def parse(value: Any) -> Any:
        try:
            found = kind(value) if isinstance(value, (str, numbers.Real)) and not isinstance(value, bool) else None
        except (ValueError, OverflowError):
            found = None
        if found is None or not fits(found) or not (isinstance(value, str) or found == value):
            raise ValueError(wanted)
        return found

    return parse


whole = number("a whole number", int)
positive = number("a whole number above zero", int, lambda value: value > 0)
count = number("a whole number, zero or more", int, lambda value: value >= 0)
amount = number("a number, zero or more", float, lambda value: 0 <= value < math.inf)
seconds = number("a number of seconds above zero", float, lambda value: 0 < value < 1e6)


@dataclass(frozen=True)
class Setting:
    """One flag and Python keyword."""

    help: str
    parse: Parser = text
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    name: str = ""
    spelling: str = ""  # of the flag, if that is not the keyword's
    has_flag: bool = True
    is_repeated: bool = False
    is_secret: bool = False
    defines_run: bool = False  # replies made under another value cannot join the same run

    @property
    def flag(self) -> str:
        return self.spelling or "--" + self.name.replace("_", "-")

    @property
    def label(self) -> str:
        """Its name in a `SettingError`, which gives Python the keyword."""
        return self.flag if self.has_flag else f"{self.name}="

    @property
    def in_both_spellings(self) -> str:
        """Its name in a warning, which reads the same in the shell and in Python."""
        return f"{self.flag} ({self.name}= in Python)" if self.has_flag else self.label

    def check(self, value: Any) -> Any:
        try:
            if self.choices and value not in self.choices:
                raise ValueError(f"one of: {', '.join(self.choices)}")
            return self.parse(value)
        except InputError:
            raise
        except ValueError as error:
            shown = "not usable" if self.is_secret else repr(value)[:200]
            raise SettingError(f"{self.label} is {shown}.", remedy=f"Give {error}.") from None


def setting(default: Any, help: str, parse: Parser = text, metavar: str | None = None, **more: Any) -> Any:
    """A dataclass field that users can set. `more` are further fields of `Setting`."""
    described = Setting(help, parse, metavar, **more)
    start: dict[str, Any] = {"default_factory": dict} if default == {} else {"default": default}
    return field(**start, repr=not described.is_secret, metadata={"setting": described})


def group(kind: type, title: str = "") -> Any:
    """A dataclass field that holds more settings. `title` heads them in `--help`."""
    return field(default_factory=kind, metadata={"group": kind, "title": title})


def settings_of(kind: type, title: str = "") -> Iterator[tuple[str, Setting]]:
    """Every setting in a class and its groups, each with the title of its group."""
    for member in fields(kind):
        if "setting" in member.metadata:
            described, default = member.metadata["setting"], member.default
            usual = f" (default: {default:g})" if type(default) in (int, float) else ""
            yield title, replace(described, name=member.name, help=described.help + usual)
        elif "group" in member.metadata:
            yield from settings_of(member.metadata["group"], member.metadata["title"] or title)


def take(kind: type[Group], given: dict[str, Any], **fixed: Any) -> Group:
    """Remove a class's settings from `given`, check them, and build it. None means unset."""
    values = dict(fixed)
    for member in fields(kind):  # type: ignore[arg-type]
        if member.name in fixed:
            continue
        if "group" in member.metadata:
            values[member.name] = take(member.metadata["group"], given)
        elif "setting" in member.metadata and (value := given.pop(member.name, None)) is not None:
            values[member.name] = replace(member.metadata["setting"], name=member.name).check(value)
    return kind(**{name: value for name, value in values.items() if value is not None})


def changed(settings: Any) -> Iterator[tuple[Setting, Any]]:
    """The settings that are not at their defaults, with their values."""
    for member in fields(settings):
        value = getattr(settings, member.name)
        if "group" in member.metadata:
            yield from changed(value)
        elif (
            "setting" in member.metadata and value != member.default and not (isinstance(value, Mapping) and not value)
        ):
            yield replace(member.metadata["setting"], name=member.name), value


def is_set(value: Any) -> bool:
    """An option that was left out is None, or False if it is a flag. Zero is a value."""
    return value is not None and value is not False


@dataclass(frozen=True)
class Calls:
    """How calls are made to a model, a judge or a speech recogniser."""

    concurrency: int | None = setting(
        None, "calls in flight (default: 8 to a model's endpoint, 32 to a judge's)", positive, "N"
    )
    timeout: float = setting(120.0, "the longest that one call to an endpoint may take", seconds, "SECONDS")
    retries: int = setting(4, "further tries after a timeout, a 429 or a 5xx", count, "N")
    retry_wait: float = setting(0.5, "the wait before the first retry, which then doubles", amount, "SECONDS")
