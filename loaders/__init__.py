"""From a benchmark's files to rows, with audio that is read only when it is needed."""

from typing import Any

# One record of a benchmark in the data's own column names, with a `uid` and a `prompt`.
Row = dict[str, Any]
