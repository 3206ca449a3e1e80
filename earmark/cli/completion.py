from __future__ import annotations

from argparse import ArgumentParser

from earmark.benchmarks.base import Benchmark
from earmark.cli.output import say

SHELLS = ("bash", "zsh", "fish")


def configure(parser: ArgumentParser, benchmark: type[Benchmark] | None) -> None:
    parser.add_argument("shell", metavar="SHELL", choices=SHELLS, help="your shell: bash, zsh or fish")


def main(shell: str) -> int:
    from argcomplete.shell_integration import shellcode

    # Without the shell's own fallback, a flag that takes a number is not offered every file in the folder.
    say(shellcode(["earmark"], use_defaults=False, shell=shell))
    return 0
