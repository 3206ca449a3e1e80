from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping, Sequence
from pathlib import Path

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.registry import with_samples
from earmark.errors import SettingError


def _hosted(text: str) -> tuple[str, Path]:
    name, _, folder = text.partition("=")
    if name not in with_samples() or not folder:
        raise ArgumentTypeError(f"{text!r} is not a benchmark and its folder, such as mhb=data/mhb")
    return name, Path(folder)


def add_data(parser: ArgumentParser, help: str) -> None:
    parser.add_argument("--data", metavar="BENCH=DIR", type=_hosted, action="append", default=[], help=help)


def by_benchmark(data: Sequence[tuple[str, Path]]) -> dict[str, Path]:
    names = [name for name, _ in data]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise SettingError(f"--data names {twice} twice. Give one folder, which may hold several of its configs.")
    return dict(data)


def configure(parser: ArgumentParser, benchmark: type[Benchmark] | None) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on (default: %(default)s, for this machine alone)"
    )
    parser.add_argument("--port", type=int, help="the port to listen on (default: the first free one from 7860)")
    add_data(parser, "a copy of a benchmark to score uploads against, in place of the Hub's; once per benchmark")


def main(host: str, port: int | None, data: list[tuple[str, Path]]) -> int:
    serve(host, port, by_benchmark(data))
    return 0


def serve(host: str = "127.0.0.1", port: int | None = None, data: Mapping[str, str | Path] | None = None) -> None:
    """Start the leaderboard app. `data` gives, by benchmark, a folder to score uploads against."""
    from earmark.apps.launch import launch, leaderboard

    launch(leaderboard(data), host, port)
