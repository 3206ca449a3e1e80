"""What reaches a window, a pipe and a script."""

import io
import sys

from earmark.cli.output import say
from tests.support import commands
from tests.support.data import question, write, write_jsonl

RUN = ("run", "mmsu", "--sample", "--limit", 2)
MODELS = """
def chatty(prompt):
    print("thinking")
    return "A"

def stopped(prompt):
    raise KeyboardInterrupt
"""


def test_a_window_gets_a_wrapped_headline_and_a_pipe_whole_lines(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "45")
    piped = cli(*RUN, "--model", "random", "--out", tmp_path).out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = cli("score", "mmsu", tmp_path).out
    assert piped.split() == shown.split() and sum(len(line) > 45 for line in piped.splitlines()) > 1
    assert [line.split(":")[0] for line in shown.splitlines() if len(line) > 45] == ["Signature"]


def test_the_dash_survives_an_ascii_terminal(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "ascii"))
    say("Turn taker  –")
    assert written.getvalue() == b"Turn taker  -\n"


def test_control_characters_cannot_steer_the_terminal(cli, tmp_path):
    outcome = cli(*RUN, "--model", "random", "--name", "a\x1b[2Jb", "--out", tmp_path)
    assert "a?[2Jb" in outcome.out and "\x1b" not in outcome.out + outcome.err


def test_json_holds_nothing_that_a_model_prints_and_ctrl_c_is_130(cli, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write(tmp_path / "printing_models.py", MODELS).parent)
    outcome = cli(*RUN, "--model", "python:printing_models:chatty", "--out", tmp_path / "a", "--json")
    assert outcome.json["n"] == 2 and "thinking" in outcome.err
    assert cli(*RUN, "--model", "python:printing_models:stopped", "--out", tmp_path / "b").status == 130


def test_a_reader_that_leaves_changes_no_status(tmp_path):
    with commands.start(*RUN, "--model", "random", "--max-calls", 1, "--out", tmp_path) as process:
        process.stdout.close()
        said = process.stderr.read()
    assert process.returncode == 3 and "warning: " in said and "Traceback" not in said


def test_scoring_imports_only_what_it_needs(tmp_path):
    path = write_jsonl(tmp_path / "replies.jsonl", [question(number, response="A") for number in range(3)])
    code = f"import sys, earmark.cli; assert not earmark.cli.main(['score', 'mmsu', {str(path)!r}])"
    loaded = set(commands.python(f"{code}; print(*sys.modules)").out.splitlines()[-1].split())
    slow = {"numpy", "importlib.metadata", "tabulate", "click.shell_completion", "earmark.benchmarks.hpsu"}
    assert loaded & slow == set() and "earmark.cli.run" not in loaded
