from __future__ import annotations

from typing import Any

from earmark.cli import flags
from earmark.cli.output import EXIT_BAD_INPUT, EXIT_INCOMPLETE, output_reserved, print_json, print_tables, say, tell
from earmark.core.display import Table
from earmark.errors import counted, name_some
from earmark.evaluation.check import check
from earmark.evaluation.judge_check import JudgeCheck

_COUNTS = ("expected", "listed", "present", "readable")
_PROBLEMS_SHOWN = 20
PARAMS = [
    flags.Argument("benchmark", "BENCH", "a name from `earmark list`, a benchmark file, or `judge`"),
    flags.JSON,
    *flags.data_flags(),
    *flags.flags_of(JudgeCheck, "for `earmark check judge`", refused=["judge"]),
]
OWN = ("data",)


def main(as_json: bool = False, **given: Any) -> int:
    with output_reserved():
        found = check(progress=True, **given)
    if given["benchmark"] == "judge":
        return _show_judge(found, as_json)
    if as_json:
        print_json(found)
    else:
        rows = [[name, *(task[key] for key in _COUNTS), task["licence"]] for name, task in found["tasks"].items()]
        rows.append(["All", *(found[key] for key in _COUNTS), ""])
        title = found["title"] + (", bundled sample" if found["sample"] else "")
        print_tables([Table(title, ["Task", *map(str.capitalize, _COUNTS), "Licence"], rows)])
        for problem in found["problems"][:_PROBLEMS_SHOWN]:
            say(problem)
        if len(found["problems"]) > _PROBLEMS_SHOWN:
            say(f"...and {len(found['problems']) - _PROBLEMS_SHOWN:,} more; --json lists them all.")
    if found["complete"]:
        return 0
    tell(f"earmark: the data is incomplete: {found['readable']:,} of {counted(found['expected'], 'row')} can be read.")
    return EXIT_BAD_INPUT


def _show_judge(found: dict[str, Any], as_json: bool) -> int:
    if as_json:
        print_json(found)
    else:
        words = {True: "passes", False: "fails", None: "unknown"}
        rows = [
            [
                name,
                own["cases"],
                own["agreement"],
                own["constant"],
                own["malformed"] + own["failed"],
                words[own["passed"]],
            ]
            for name, own in {**found["prompts"], "All": found}.items()
        ]
        columns = ["Prompt", "Cases", "Agreement (%)", "Best constant (%)", "No ruling", "Result"]
        print_tables([Table(f"The judge {found['judge']} on clear, model-labelled cases", columns, rows)])
    if found["passed"] is None:
        tell("earmark: too many calls failed to tell. Repeat the command; cached rulings cost nothing.")
        return EXIT_INCOMPLETE
    if failing := [name for name, own in found["prompts"].items() if own["passed"] is False]:
        tell(f"earmark: this judge is no better than a constant ruling on {name_some(failing, 10)}. Choose another.")
        return EXIT_BAD_INPUT
    return 0
