"""Timing whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROUNDS = 5
SHARE = 1.0  # of each size; --smoke lowers both


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    out: str


class Finding(NamedTuple):
    work: str
    measured: str
    target: str
    is_met: bool


# Linux counts a parent's memory in its child's peak, so a small process stands between them.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ), 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss / 1024}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


def python(*words):
    """The wall time and peak memory of one Python process."""
    done = subprocess.run([sys.executable, "-c", _LAUNCHER, *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr[-3000:])
    out, _, cost = done.stdout.rstrip().rpartition("\n")
    return Cost(*map(float, cost.split()), out)


def earmark(*words):
    return python("-m", "earmark", *words)


def sized(count):
    return max(2, round(count * SHARE))


def medians(*attempts):
    """Each attempt's median figure. They take turns, so that a busy moment hits all alike."""
    rounds = [[attempt() for attempt in attempts] for _ in range(ROUNDS)]
    return [median(figures) for figures in zip(*rounds, strict=True)]


def against(work, ours, other, theirs, most):
    """A finding that one time is at most so many times another."""
    measured = f"{ours / theirs:.2f}x {other} ({ours:.2f} s, {theirs:.2f} s)"
    return Finding(work, measured, f"at most {most}x", ours <= most * theirs)


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@contextmanager
def scratch():
    """A folder that also holds empty caches."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HF_HOME"] = f"{folder}/hf"
        yield Path(folder)
