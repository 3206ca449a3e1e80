from __future__ import annotations

from argparse import ArgumentParser
from typing import Any

from earmark.benchmarks.base import Benchmark
from earmark.cli.output import say
from earmark.errors import counted
from earmark.loaders.mhb.metadata import task_name
from earmark.loaders.mhb.reconstruct import can_rebuild, reconstruct


def configure(parser: ArgumentParser, benchmark: type[Benchmark] | None) -> None:
    add = parser.add_argument
    add("task", metavar="TASK", help="Iquique, Yaseen, ShipsEar or DeepShip")
    add(
        "sources",
        metavar="SOURCE",
        nargs="+",
        help="the folders or archives that you obtained; another TASK with its sources may follow",
    )
    add(
        "--data",
        dest="data_dir",
        metavar="MHB_ROOT",
        help="the folder with meta_data.jsonl (default: the Hub's)",
    )
    add("--revision", metavar="REV", help="a Hub revision in place of the default")
    add = parser.add_argument_group("if a message asks for them").add_argument
    add("--component-order", metavar="ORDER", help="Iquique: such as ZNE, or `stored`")
    add("--index-base", type=int, choices=(0, 1), help="ShipsEar: the seg_index of a recording's first window")
    add("--segment-hop", type=int, choices=(1, 3), help="DeepShip: the seconds between numbered segments")


def _by_task(task: str, words: list[str]) -> dict[str, list[str]]:
    """The word after a task is always a source, and so is the last, since a folder may be named for its task."""
    groups: dict[str, list[str]] = {}
    follows_task = True
    for number, word in enumerate(words, 1):
        if follows_task := not follows_task and number < len(words) and can_rebuild(word):
            task = word
        else:
            groups.setdefault(task_name(task), []).append(word)
    return groups


def main(task: str, sources: list[str], **settings: Any) -> int:
    for done in reconstruct(_by_task(task, sources), progress=True, **settings)["tasks"]:
        say(
            f"{done['task']}: {counted(done['written'], 'file')} written and "
            f"{done['kept']:,} already right, in {done['root']}"
        )
    return 0
