"""Runs the code blocks of a Markdown page, in order. docs/contributing.md explains the comments that mark a block."""

import difflib
import os
import re
import subprocess

from tests.support.data import write

_BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```", re.M | re.S)
_NOTE = re.compile(r"|output|(?:file|contents): .+|not run.*")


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


def run_page(page, folder, python, **environment):
    """Returns how many blocks ran."""
    ran, printed, untrue = 0, "", []
    path = f"{os.path.dirname(python)}{os.pathsep}{os.environ['PATH']}"
    # Unbuffered, so that warnings and results come in the order that a terminal shows.
    environment = {**os.environ, "PATH": path, "PYTHONUNBUFFERED": "1", "COLUMNS": "100", **environment}
    for note, language, code in _blocks(page):
        kind, _, argument = note.partition(": ")
        if kind == "file":
            write(folder / argument, code)
        elif kind in ("output", "contents"):
            real = (folder / argument).read_text(encoding="utf-8") if argument else printed
            if not shows(code, real):
                untrue.append(_difference(code, real))
        elif _runs(note, language):
            command = {"python": [python, "-c", code], "bash": ["bash", "-euc", code]}.get(language)
            done = subprocess.run(
                command or [python, "-m", "doctest", write(folder / "example.txt", code)],
                cwd=folder,
                env={name: str(value) for name, value in environment.items()},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                timeout=1800,
            )
            assert done.returncode == 0, f"{code}\n{done.stdout[-3000:]}"
            ran, printed = ran + 1, done.stdout
    assert not untrue, "\n\n".join([f"{page.name} shows output that is not real.", *untrue])
    return ran
