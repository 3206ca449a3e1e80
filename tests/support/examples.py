"""Runs the code blocks of a Markdown page, in order. docs/contributing.md explains the comments that mark a block."""

import difflib
import doctest
import multiprocessing
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.data import write

_BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```", re.M | re.S)
_NOTE = re.compile(r"|output|(?:file|contents): .+|not run.*")
_QUOTED = re.compile(r"""'[^']*'|"[^"$`]*"| #.*""")
_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?{~]")

# Imports are most of an example's time. So each example is a fork of one process that has made them and nothing else.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [__name__, "pytest", "evaluate", "aiohttp", "soundfile", "earmark.cli.run", "earmark.cli.report"]
)


def _runs(note, language):
    return language in ("python", "bash", "pycon") and not note


def _blocks(page):
    blocks = _BLOCK.findall(page.read_text(encoding="utf-8"))
    unknown = [note for note, _, _ in blocks if not _NOTE.fullmatch(note)]
    assert not unknown, f"{page.name} marks a block with an unknown comment: {unknown}"
    return blocks


def has_examples(page):
    return any(_runs(note, language) for note, language, _ in _BLOCK.findall(page.read_text(encoding="utf-8")))


def shows(shown, real):
    """Whether `shown` is the real text. A line of `…` stands for any lines, and `…` within a line for part of it."""
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "…" else ".*".join(map(re.escape, line.rstrip().split("…"))) + r"\n"
        for line in shown.strip("\n").splitlines()
    )
    return bool(re.fullmatch(pattern, "".join(line.rstrip() + "\n" for line in real.strip("\n").splitlines())))


def _difference(shown, real):
    return "\n".join(difflib.unified_diff(shown.splitlines(), real.splitlines(), "shown", "real", n=1000, lineterm=""))


def _plain_commands(code):
    """The arguments of each line, if all are `earmark` commands that need no shell."""
    lines = [line for line in code.replace("\\\n", " ").splitlines() if line.strip() and not line.startswith("#")]
    if all(line.startswith("earmark ") and not _SHELL_SYNTAX.search(_QUOTED.sub("", line)) for line in lines):
        return [shlex.split(line, comments=True)[1:] for line in lines]
    return None


def _in_the_fork(language, code, folder, environment, log):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with open(log, "ab") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
            stream.reconfigure(encoding="utf-8", write_through=True)
    if "HF_HUB_OFFLINE" in environment:  # which the library read as it was imported
        sys.modules["huggingface_hub.constants"].HF_HUB_OFFLINE = True
    if language == "earmark":
        from earmark.cli import main

        sys.exit(main(code))
    sys.path.insert(0, str(folder))
    if language == "pycon":
        example = doctest.DocTestParser().get_doctest(code, {"__name__": "__main__"}, "example", None, 0)
        sys.exit(doctest.DocTestRunner(verbose=False).run(example).failed)
    exec(compile(code, "<example>", "exec"), vars(sys.modules["__main__"]))


def _forked(language, pieces, folder, environment):
    with tempfile.NamedTemporaryFile() as log:
        for piece in pieces:
            process = _FORKS.Process(target=_in_the_fork, args=(language, piece, folder, environment, log.name))
            process.start()
            process.join(1800)
            process.kill()
            if process.exitcode != 0:
                break
        return process.exitcode, Path(log.name).read_text(encoding="utf-8")


def run_block(language, code, folder, python=None, **environment):
    """The exit status, and all that was printed. `python` names another environment's, which is started anew."""
    path = f"{os.path.dirname(python or sys.executable)}{os.pathsep}{os.environ['PATH']}"
    # Unbuffered, so that warnings and results come in the order that a terminal shows.
    environment = {**os.environ, "PATH": path, "PYTHONUNBUFFERED": "1", "COLUMNS": "100", **environment}
    if python is None and language != "bash":
        return _forked(language, [code], folder, environment)
    if python is None and (commands := _plain_commands(code)):
        return _forked("earmark", commands, folder, environment)
    command = {"python": [python, "-c", code], "bash": ["bash", "-euc", code]}.get(language)
    done = subprocess.run(
        command or [python, "-m", "doctest", write(folder / "example.txt", code)],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=1800,
    )
    return done.returncode, done.stdout


def run_page(page, folder, python=None, **environment):
    """Returns how many blocks ran."""
    ran, printed, untrue = 0, "", []
    for note, language, code in _blocks(page):
        kind, _, argument = note.partition(": ")
        if kind == "file":
            write(folder / argument, code)
        elif kind in ("output", "contents"):
            real = (folder / argument).read_text(encoding="utf-8") if argument else printed
            if not shows(code, real):
                untrue.append(_difference(code, real))
        elif _runs(note, language):
            status, printed = run_block(language, code, folder, python, **environment)
            assert status == 0, f"{code}\n{printed[-3000:]}"
            ran += 1
    assert not untrue, "\n\n".join([f"{page.name} shows output that is not real.", *untrue])
    return ran
