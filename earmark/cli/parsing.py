"""The commands' parsers, and the help and complaints that they print."""

from __future__ import annotations

import re
import sys
from argparse import SUPPRESS, ArgumentParser, HelpFormatter, Namespace
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import NoReturn

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.registry import BENCHMARKS, benchmark_class
from earmark.cli.commands import COMMANDS, DESCRIPTION, GROUPS
from earmark.cli.output import EXIT_BAD_INPUT, page_width, wrapped


class _Formatter(HelpFormatter):
    """Never breaks a line inside a flag or a path, and stays readable in a very wide window."""

    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=28, width=page_width())

    def _split_lines(self, text: str, width: int) -> list[str]:
        return wrapped(text, width=width).splitlines()

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return wrapped(text, indent, width=width)


class CommandParser(ArgumentParser):
    """Its usage line holds only what must be given, and its help ends with examples."""

    def __init__(self, name: str) -> None:
        self.command = COMMANDS[name]
        super().__init__(
            f"earmark {name}", description=self.command.description, formatter_class=_Formatter, allow_abbrev=False
        )
        self._positionals.title = "arguments"

    def brief_usage(self) -> str:
        shapes = {None: "{}", "?": "[{}]", "+": "{}...", "*": "[{}...]"}
        words = [self.prog]
        for action in self._get_positional_actions():
            name = action.metavar or ("{" + ",".join(action.choices) + "}" if action.choices else action.dest)
            words.append(shapes.get(action.nargs, "{}").format(name))  # type: ignore[arg-type]
        options = [action for action in self._get_optional_actions() if action.dest != "help"]
        words += [f"{action.option_strings[0]} {action.metavar}" for action in options if action.required]
        return " ".join(words + ["[options]"] * any(not action.required for action in options))

    def format_help(self) -> str:
        examples = (f"  # {purpose}\n{_folded(line, '  ')}\n" for purpose, line in self.command.examples.items())
        return f"{super().format_help()}\nexamples:\n" + "\n".join(examples)

    def read(self, words: Sequence[str]) -> Namespace:
        given, unknown = self.parse_known_intermixed_args(words)
        if unknown:
            flags = [flag for action in self._actions if action.help != SUPPRESS for flag in action.option_strings]
            mistyped = next((word.partition("=")[0] for word in unknown if word.startswith("--")), "")
            self.error(f"unrecognized arguments: {' '.join(unknown)}{suggestion(mistyped, flags, before='. ')}")
        return given

    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        self.exit(
            EXIT_BAD_INPUT, f"{self.prog}: error: {message}\nSee `{self.prog} --help` for options and examples.\n"
        )


def parser_for(command: str, benchmark: str | type[Benchmark] | None = None) -> CommandParser:
    """A command's parser. With a benchmark it has only that benchmark's own options, and without one, everyone's."""
    parser = CommandParser(command)
    declared = benchmark_class(benchmark) if isinstance(benchmark, str) else benchmark
    import_module(f"earmark.cli.{command}").configure(parser, declared)
    parser.usage = parser.brief_usage()
    return parser


def named_benchmark(word: str) -> type[Benchmark] | None:
    """The benchmark that a word names, if any. Plug-ins are looked for only if it could be one's name."""
    is_named = word.lower() in BENCHMARKS.built_in or (not word.startswith("-") and word in BENCHMARKS)
    return benchmark_class(word) if is_named else None


def summary_of(described: object) -> str:
    """The first sentence of a class's or a module's docstring, which is how lists and completion describe it."""
    paragraph = " ".join((described.__doc__ or "").strip().partition("\n\n")[0].split())
    return re.split(r"(?<=\.) (?=[A-Z])", paragraph)[0]


def suggestion(word: str, known: Iterable[str], before: str = "") -> str:
    """A question that offers the name nearest to a mistyped one; empty if none is near."""
    from difflib import get_close_matches

    names, word = list(known), word.lower()
    begun = [name for name in names if len(word) > 2 and name.startswith(word)]
    near = begun[:1] or get_close_matches(word, names, 1, 0.75 if word.startswith("-") else 0.6)
    return f"{before}Did you mean {near[0]}?" if near else ""


def overview() -> str:
    """What `earmark --help` prints."""
    lines = ["usage: earmark COMMAND [options]", "", wrapped(DESCRIPTION)]
    margin = " " * (max(map(len, COMMANDS)) + 6)
    for group in GROUPS:
        lines += ["", f"{group}:"]
        for name, command in COMMANDS.items():
            if command.group == group:
                lines.append(wrapped(command.summary, margin, first=f"    {name}".ljust(len(margin))))
                lines.append(_folded(command.example, f"{margin}$ "))
    lines += ["", "Options:"]
    lines += [f"    {flags}".ljust(len(margin)) + text for flags, text in _TOP_OPTIONS.items()]
    return "\n".join([*lines, "", wrapped("For a command's options and more examples, run `earmark help COMMAND`.")])


_TOP_OPTIONS = {"-h, --help": "Show this help.", "--version": "Show Earmark's version."}


def _folded(command_line: str, start: str) -> str:
    """A command that still works when it is copied: a long one is continued with backslashes, before a flag."""
    first, *flags = re.split(r" (?=--)", command_line)
    lines = [start + first]
    for flag in flags:
        if len(lines[-1]) + len(flag) + 1 > page_width():
            lines.append(" " * (len(start) + 4) + flag)
        else:
            lines[-1] += f" {flag}"
    return " \\\n".join(lines)
