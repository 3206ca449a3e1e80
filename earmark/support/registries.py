"""Classes by name: ours, imported on first use, and those that other packages add under an entry point."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from importlib import import_module
from typing import Any, Generic, TypeVar, cast

from earmark.errors import EarmarkError, InputError

Member = TypeVar("Member")


class Registry(Generic[Member]):
    """`built_in` maps a name to `module:Class`. Another package cannot replace one of those."""

    def __init__(self, noun: str, entry_point: str, base: Any, built_in: Mapping[str, str]) -> None:
        self.noun, self.entry_point, self.base, self.built_in = noun, entry_point, base, built_in

    @cached_property
    def plugins(self) -> dict[str, Any]:
        from importlib.metadata import entry_points  # slow to import, and a built-in name never needs it

        return {point.name: point for point in entry_points(group=self.entry_point) if point.name not in self.built_in}

    @property
    def names(self) -> list[str]:
        return [*self.built_in, *self.plugins]

    def __contains__(self, name: str) -> bool:
        return name in self.built_in or name in self.plugins

    def __getitem__(self, name: str) -> type[Member]:
        if name in self.built_in:
            module, _, attribute = self.built_in[name].partition(":")
            return cast("type[Member]", getattr(import_module(module), attribute))
        if name not in self.plugins:
            raise InputError(f"No {self.noun} is called {name!r}.", remedy=f"Choose from: {', '.join(self.names)}.")
        point = self.plugins[name]
        try:
            found = point.load()
        except Exception as error:
            raise EarmarkError(f"The {self.noun} {name!r} failed to load from {point.value}: {error!r}") from error
        if not self.fits(found):
            raise EarmarkError(f"{point.value} is no {self.base.__name__}, so it cannot be the {self.noun} {name!r}.")
        return cast("type[Member]", found)

    def fits(self, found: Any) -> bool:
        return isinstance(found, type) and issubclass(found, self.base)

    def loadable(self) -> dict[str, type[Member]]:
        """Every class, leaving out broken plug-ins, which fail only when they are asked for by name."""
        found = {}
        for name in self.names:
            try:
                found[name] = self[name]
            except EarmarkError:
                continue
        return found
