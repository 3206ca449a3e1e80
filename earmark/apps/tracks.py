"""What a visitor chooses among: each benchmark once, or once per config where its configs are separate tracks."""

from __future__ import annotations

from collections.abc import Sequence

from earmark.benchmarks.base import Benchmark
from earmark.benchmarks.registry import load_benchmark


def tracks(names: Sequence[str]) -> dict[str, Benchmark]:
    """By label, each in its default config."""
    found: dict[type, Benchmark] = {}
    for benchmark in map(load_benchmark, names):
        for config in benchmark.exported_configs(is_sample=True):
            found.setdefault(type(track := benchmark.for_config(config)), track)
    titles = [track.title for track in found.values()]
    return {
        track.label if titles.count(track.title) > 1 else track.title or track.name: track for track in found.values()
    }


def configs_of(track: Benchmark) -> list[str]:
    """The configs that a file of this track may answer."""
    scorable = (*track.exported_configs(is_sample=True), *track.subsets())
    return [config for config in scorable if type(track.for_config(config)) is type(track)]


def track_of(offered: Sequence[Benchmark], name: str, config: str) -> Benchmark | None:
    return next((track for track in offered if track.name == name and config in configs_of(track)), None)


def is_tabular(track: Benchmark) -> bool:
    """Whether its replies are a column of a table, and not speech or dialogues."""
    return not (track.scored_audio or takes_ratings(track))


def takes_ratings(track: Benchmark) -> bool:
    """A benchmark's tracks share its options, but one that is scored from audio is not rated."""
    return any(option.name == "ratings" for option in track.options) and not track.scored_audio
