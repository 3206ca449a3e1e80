"""Patterns that are compiled on first use, since most replies are a bare letter and need none."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:

    def Lazy(pattern: str, ignore_case: bool = False) -> re.Pattern[str]: ...

else:

    class Lazy:
        def __init__(self, pattern: str, ignore_case: bool = False) -> None:
            self._source = pattern, re.I if ignore_case else 0

        def __getattr__(self, name: str) -> Any:
            found = getattr(re.compile(*self._source), name)
            setattr(self, name, found)  # later calls go straight to the compiled pattern
            return found
