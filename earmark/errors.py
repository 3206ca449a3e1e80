"""The errors that Earmark shows to users as one message, with no traceback."""

from __future__ import annotations

from collections.abc import Iterable


class EarmarkError(Exception):
    """Something the user can put right. The command line prints it and exits with status 2."""


class InputError(EarmarkError, ValueError):
    """A file, row or setting that cannot be used. The message names where, why and what to do."""


class FatalCallError(EarmarkError):
    """A model or judge refused in a way that every other row would meet too, such as a rejected key."""


class CallError(EarmarkError):
    """One call failed. Its row is `failed`, never wrong."""


class TransientCallError(CallError):
    """A failure worth trying again, after `retry_after` seconds if the server named a delay."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class EarmarkWarning(UserWarning):
    """A result or dataset is not what a reader would assume, such as a partial benchmark."""


def name_some(names: Iterable[object], most: int = 5) -> str:
    """List the first few names for a message: `a, b, c and 12 more`."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def missing_extra(extra: str, purpose: str) -> EarmarkError:
    return EarmarkError(f'{purpose} needs the `{extra}` extra. In the checkout, run: pip install ".[{extra}]"')
