"""The `earmark` command. A subcommand is a module with `PARAMS` and `main`, and is imported only when it is used."""

from __future__ import annotations

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import click

from earmark.cli.commands import COMMANDS, GROUPS
from earmark.cli.output import EXIT_BAD_INPUT, EXIT_INCOMPLETE, EXIT_INTERRUPTED, say, tell
from earmark.cli.parsing import COMPLETE_VARIABLE, EARMARK, HELP_FLAGS, overview
from earmark.errors import EarmarkError, EarmarkWarning
from earmark.version import __version__

__all__ = ["COMMANDS", "GROUPS", "main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    if argv is None:
        if instruction := os.environ.get(COMPLETE_VARIABLE):  # the shell asks what Tab should offer
            from click.shell_completion import shell_complete

            return shell_complete(EARMARK, {}, "earmark", COMPLETE_VARIABLE, instruction)
        gc.set_threshold(100_000)  # rows hold no cycles, and scanning them again and again is a fifth of scoring
        atexit.register(gc.freeze)  # spares the last scans, of objects that die with the process anyway
    with warnings.catch_warnings():
        warnings.simplefilter("default", EarmarkWarning)
        warnings.showwarning = _show_warning
        try:
            return _dispatch([*(sys.argv[1:] if argv is None else argv)])
        except click.exceptions.Exit as done:
            return done.exit_code
        except click.UsageError as error:
            path = error.ctx.command_path if error.ctx else "earmark"
            tell(f"earmark: {error.format_message()}\nSee `{path} --help`.")
        except EarmarkError as error:
            tell(f"earmark: {error.message}")
        except BrokenPipeError:  # progress could not be written, so the work was cut short
            return EXIT_INCOMPLETE
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            tell(f"earmark: {place}{error.strerror or error}. Finished work is kept; fix that and repeat the command.")
        except KeyboardInterrupt:
            tell("earmark: interrupted. Finished work is kept; repeat the command to go on.")
            return EXIT_INTERRUPTED
        return EXIT_BAD_INPUT


def _show_warning(message: Any, *details: Any, **more: Any) -> None:
    tell(f"warning: {message}")


def _dispatch(words: list[str]) -> int:
    if words and words[0] in ("help", *HELP_FLAGS):
        topic = [word for word in words if word not in ("help", *HELP_FLAGS)]
        words = [*topic, "--help"] if topic else []
    if not words or words[0] == "--version":
        say(f"earmark {__version__}" if words else overview())
        return 0
    # Not click's own `main`, which ends Ctrl-C and a broken pipe with status 1.
    with EARMARK.make_context("earmark", words) as context:
        return int(EARMARK.invoke(context))
