"""A benchmark's own settings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from earmark.settings import Setting, anything, number, switch, whole

Stage = Literal["data", "run", "score"]
Effect = Literal["none", "recorded", "labelled", "unranked"]


@dataclass(frozen=True)
class Option:
    """A benchmark's own setting: `--some-name` on the command line and `some_name=` in Python."""

    name: str  # its keyword in Python
    stage: Stage  # when it applies: `data` as rows are loaded, `run` as the model is asked, or `score` in grading
    help: str  # what `--help` says of it
    kind: Callable[[str], Any] = str  # turns the user's text into the value; `bool` makes a flag that takes none
    choices: tuple[str, ...] = ()  # the values that are allowed, if only some are
    is_kept: bool = True  # whether a run remembers this scoring option; set it to False for an address or an output
    # What giving it does to a result. `none` does nothing, and `recorded` puts it in `setup`. `labelled` also shows it
    # beside the run's name, and `unranked` also keeps the run from being ranked among published ones.
    effect: Effect = "labelled"

    @property
    def setting(self) -> Setting:
        usual: dict[Any, Any] = {bool: switch, int: whole, float: number("a number"), str: anything}
        return Setting(self.help, usual.get(self.kind, self._convert), None, self.choices, self.name)

    def _convert(self, value: Any) -> Any:
        try:
            return self.kind(value) if isinstance(value, str) else value
        except (ValueError, TypeError) as error:
            raise ValueError(f"another value ({error})") from None
