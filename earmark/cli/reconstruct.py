from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from earmark.cli import flags
from earmark.cli.output import say
from earmark.errors import counted
from earmark.loaders.mhb.metadata import task_name
from earmark.loaders.mhb.reconstruct import can_rebuild, reconstruct
from earmark.settings import Setting

_IF_ASKED = "if a message asks for them"
_NUMBERS = [
    Setting("ShipsEar: the seg_index of a recording's first window", name="index_base", type=Literal[0, 1]),
    Setting("DeepShip: the seconds between numbered segments", name="segment_hop", type=Literal[1, 3]),
]
PARAMS = [
    flags.Argument("task", "TASK", "Iquique, Yaseen, ShipsEar or DeepShip"),
    flags.Argument("sources", "SOURCE...", "the folders or archives that you obtained; another TASK may follow"),
    flags.flag("data_dir", "MHB_ROOT", "the folder with meta_data.jsonl (default: the Hub's)", spelling="--data"),
    flags.flag("revision", "REV", "a Hub revision in place of the default"),
    flags.Flag(Setting("Iquique: such as ZNE, or `stored`", "ORDER", name="component_order"), _IF_ASKED),
    *(flags.Flag(each, _IF_ASKED) for each in _NUMBERS),
]


def _by_task(task: str, words: Sequence[str]) -> dict[str, list[str]]:
    """The word after a task is always a source, and so is the last, since a folder may be named for its task."""
    groups: dict[str, list[str]] = {}
    follows_task = True
    for number, word in enumerate(words, 1):
        is_task = not follows_task and number < len(words) and can_rebuild(word)
        if is_task:
            task = word
        else:
            groups.setdefault(task_name(task), []).append(word)
        follows_task = is_task
    return groups


def main(task: str, sources: Sequence[str], **given: Any) -> int:
    given.update({each.name: each.check(given[each.name]) for each in _NUMBERS if each.name in given})
    for done in reconstruct(_by_task(task, sources), progress=True, **given)["tasks"]:
        say(
            f"{done['task']}: {counted(done['written'], 'file')} written and "
            f"{done['kept']:,} already right, in {done['root']}"
        )
    return 0
