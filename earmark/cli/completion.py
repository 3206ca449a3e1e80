"""`earmark completion`."""

from __future__ import annotations

from click.shell_completion import BashComplete, FishComplete, ZshComplete

from earmark.cli import flags
from earmark.cli.output import say
from earmark.cli.parsing import COMPLETE_VARIABLE, EARMARK

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}
PARAMS = [flags.Argument("shell", "SHELL", "your shell: bash, zsh or fish", _SHELLS)]


def main(shell: str) -> int:
    say(_SHELLS[shell](EARMARK, {}, "earmark", COMPLETE_VARIABLE).source())
    return 0
