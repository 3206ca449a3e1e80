"""Tab completion, through the shells themselves."""

import os
import shlex
import shutil
import sys

import pytest

from earmark.benchmarks.registry import BENCHMARKS
from earmark.cli import COMMANDS
from tests.support import commands
from tests.support.data import write

# Calls the function that the script registered, with the variables that bash sets on Tab.
BASH = """
eval "$(earmark completion bash)"
function=$(complete -p earmark | sed -E 's/.*-F ([^ ]+).*/\\1/')
for COMP_LINE in "$@"; do
  COMP_POINT=${#COMP_LINE} COMP_TYPE=9 COMPREPLY=()
  $function earmark
  echo "${COMPREPLY[*]}"
done
"""
OFFERS = {
    "": " ".join([*COMMANDS, "help"]),
    "sc": "score",
    "help co": "compare completion convert",
    "help run mm": "mmsu mmau mmar",
    "run ": " ".join(BENCHMARKS.built_in),
    "check j": "judge",
    "list m": "models mmsu mhb mmau mmar",
    "completion ": "bash zsh fish",
    "run mhb --form": "--format-constraint",
    "run mmsu --form": "",
    "run --sample humdial --config ": "duplex emotion",
    "report runs --benchmark hpsu --config p": "positive",
    "run mmsu --model r": "random realtime: recorded:",
    "run mmsu --asr ": "openai: hf:",
    "run mmsu --perturb s": "speed: silence shuffle",
    "run humdial --vad ": "silero energy",
    "run mmsu --limit ": "",
    "run mmsu --out r": "runs/",
    "score mmsu r": "replies.jsonl runs/",
}


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("completion")
    write(folder / "bin" / "earmark", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m earmark "$@"\n').chmod(0o755)
    write(folder / "replies.jsonl", "")
    (folder / "runs").mkdir()

    def run(*words):
        if not shutil.which(words[0]):
            pytest.skip(f"{words[0]} is not installed")
        return commands.succeeds(*words, cwd=folder, HOME=folder, PATH=f"{folder / 'bin'}:{os.environ['PATH']}").out

    return run


def test_bash(shell):
    lines = shell("bash", "--norc", "-c", BASH, "bash", *(f"earmark {typed}" for typed in OFFERS)).splitlines()
    offered = {typed: sorted(line.split()) for typed, line in zip(OFFERS, lines, strict=True)}
    assert offered == {typed: sorted(words.split()) for typed, words in OFFERS.items()}


def test_fish_describes_what_it_offers(shell):
    offered = shell("fish", "--no-config", "-c", "earmark completion fish | source; complete -C 'earmark diagn'")
    assert offered == f"diagnose\t{COMMANDS['diagnose'].summary}\n"


def test_zsh_takes_the_script(shell):
    script = 'autoload -U compinit; compinit -u -D; eval "$(earmark completion zsh)"; echo $_comps[earmark]'
    assert "argcomplete" in shell("zsh", "-f", "-c", script)


def test_other_commands_do_not_pay_for_it(tmp_path):
    code = "import sys; from earmark.cli import main; main(['score', 'mmsu', 'absent.jsonl']); print(*sys.modules)"
    loaded = commands.python(code, cwd=tmp_path).out.split()
    assert "earmark.cli.score" in loaded and not {"argcomplete", "earmark.cli.completers"} & set(loaded)
