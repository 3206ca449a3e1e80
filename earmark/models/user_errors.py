"""What an exception in a user's own model means for its row."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from earmark.errors import CallError, EarmarkError, TransientCallError


@contextmanager
def users_errors() -> Iterator[None]:
    """Whatever a user's code raises fails its row, and a lost connection is tried again."""
    try:
        yield
    except EarmarkError:
        raise
    except (Exception, SystemExit) as error:
        # By name, as importing `websockets` would slow every start.
        is_dropped = any(kind.__name__ == "ConnectionClosed" for kind in type(error).__mro__)
        is_passing = is_dropped or isinstance(error, (TimeoutError, ConnectionError))
        raise (TransientCallError if is_passing else CallError)(f"{type(error).__name__}: {error}") from error
