from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from earmark.benchmarks.base import Benchmark
from earmark.cli.output import say
from earmark.cli.serve import add_data, by_benchmark
from earmark.exports.space import SPACES, space


def configure(parser: ArgumentParser, benchmark: type[Benchmark] | None) -> None:
    parser.add_argument("name", choices=list(SPACES), help="the leaderboard, or a metric")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="the folder to write")
    add_data(parser, "a copy of a benchmark, whose questions and answers go into the Space; once per benchmark")


def main(name: str, out: Path, data: Sequence[tuple[str, Path]] = ()) -> int:
    space(name, out, by_benchmark(data))
    say(f"Wrote {out}. Push it with: hf upload YOUR_NAME/YOUR_SPACE {out} . --repo-type space")
    return 0
