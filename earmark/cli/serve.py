from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from earmark.benchmarks.registry import with_samples
from earmark.cli import flags
from earmark.errors import SettingError
from earmark.settings import Count

_PORT = flags.flag("port", "PORT", "the port to listen on (default: the first free one from 7860)", type=Count)
PARAMS = [
    flags.flag("host", "HOST", "the address to listen on (default: 127.0.0.1, for this machine alone)"),
    _PORT,
    flags.flag("data", "BENCH=DIR", "a copy to score uploads against; once per benchmark", is_repeated=True),
]


def by_benchmark(data: Sequence[str]) -> dict[str, Path]:
    folders = {}
    for text in data:
        name, _, folder = text.partition("=")
        if name not in with_samples() or not folder:
            raise SettingError(f"--data is {text!r}.", remedy="Give a benchmark and its folder, such as mhb=data/mhb.")
        if name in folders:
            raise SettingError(f"--data names {name} twice.", remedy="Give one folder, which may hold several configs.")
        folders[name] = Path(folder)
    return folders


def main(host: str = "127.0.0.1", port: str | None = None, data: Sequence[str] = ()) -> int:
    serve(host, None if port is None else _PORT.setting.check(port), by_benchmark(data))
    return 0


def serve(host: str = "127.0.0.1", port: int | None = None, data: Mapping[str, str | Path] | None = None) -> None:
    """Start the leaderboard app. `data` gives, by benchmark, a folder to score uploads against."""
    from earmark.apps.launch import launch, leaderboard

    launch(leaderboard(data), host, port)
