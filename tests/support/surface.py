"""Describes what Earmark offers to programs. Run as a script, it prints the installed Earmark's surface as JSON."""

import contextlib
import inspect
import io
import json
import re
from importlib import import_module

import earmark
from earmark.cli import main

# What a plug-in imports. A class comes with all its public members, unless some are named here.
IMPORTS = {
    "earmark": " ".join(earmark.__all__),
    "earmark.apps.launch": "launch leaderboard metric_page",
    "earmark.benchmark": "Benchmark Grading Option Part Result Stage",
    "earmark.benchmarks.choices": "MultipleChoice",
    "earmark.cli": "main",
    "earmark.errors": "CallError EarmarkError EarmarkWarning FatalCallError InputError TransientCallError "
    "missing_extra name_some",
    "earmark.evaluation": "Evaluation",
    "earmark.scoring.judge": "Case Judge Judge.name Judge.rule Judge.settle",
    "earmark.loaders.clips": "BytesClip Clip FileClip ZipClip clips_in map_clips without_clips",
    "earmark.loaders.source": "SAMPLES Source",
    "earmark.metrics.base": "BenchmarkMetric BenchmarkMetric.compute",
    "earmark.models": "Model ModelSettings ModelSpec Reply Request Turn open_model spec_name",
    "earmark.resampling": "GroupMean Statistic bootstrap cluster_codes interval",
    "earmark.verdicts": "Status Summary Verdict accuracy breakdown group_by mean percent scored start_verdict wilson",
    "earmark.core.display": "Cell Chart Dots Intervals Leaderboard Matrix Stacks Table Timeline cell_label figures headline "
    "interval_label score_of standing summary_table",
}
BENCHMARKS = ("mmsu", "hpsu", "humdial", "mhb", "choices")


def is_ours(thing):
    return (inspect.isclass(thing) or inspect.isroutine(thing)) and str(thing.__module__).startswith("earmark")


def find(path):
    module, _, name = path.partition(":")
    found = import_module(module)
    for part in name.split("."):
        found = getattr(found, part)
    return found


def parameters(thing):
    """A signature without its types and values, such as `rows, seed=, *, limit=, **`; None if there is none."""
    try:
        given = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return None
    words = []
    for parameter in given:
        if parameter.kind is parameter.KEYWORD_ONLY and not {"*", "*args"} & set(words):
            words.append("*")
        variadic = {parameter.VAR_POSITIONAL: "*args", parameter.VAR_KEYWORD: "**"}.get(parameter.kind)
        words.append(variadic or parameter.name + "=" * (parameter.default is not parameter.empty))
    return ", ".join(words)


def names():
    paths = []
    for module, listed in IMPORTS.items():
        for name in listed.split():
            paths.append(path := f"{module}:{name}")
            if is_ours(thing := find(path)) and inspect.isclass(thing) and f"{name}." not in listed:
                members = {member for base in filter(is_ours, thing.__mro__) for member in vars(base)}
                # A dataclass's fields are in its signature.
                members -= set(getattr(thing, "__dataclass_fields__", ()))
                paths += [f"{path}.{member}" for member in sorted(members) if not member.startswith("_")]
    return {path: parameters(find(path)) if is_ours(find(path)) else None for path in paths}


def help_text(command):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
        main([*command.split(), "--help"])
    return out.getvalue()


def flags(command):
    """Each flag that `earmark COMMAND --help` lists, and each of its fixed values as `--flag=value`."""
    found = set()
    for entry in re.findall(r"^ {2,4}(-\S.*?)(?: {2}|$)", help_text(command), re.M):
        values = [value for listed in re.findall(r"\{(.*?)\}", entry) for value in listed.split(",")]
        for flag in re.findall(r"--[\w-]+", entry):
            found |= {flag, *(f"{flag}={value}" for value in values)}
    return found


def commands():
    """The flags of each command, alone and with each benchmark."""
    found = {"": flags("")}
    for command in re.findall(r"^ {4}([a-z]+)\b", help_text(""), re.M):
        found[command] = flags(command)
        is_positional = re.search(r"^  BENCH ", help_text(command), re.M)
        for name in BENCHMARKS if is_positional or "--benchmark" in found[command] else ():
            named = f"{command} {name}" if is_positional else f"{command} --benchmark {name}"
            found[named] = flags(named)
    official = "score hpsu --input_json predictions.json"
    found[official] = flags(official)
    return {command: " ".join(sorted(own)) for command, own in found.items()}


if __name__ == "__main__":
    print(json.dumps({"all": earmark.__all__, "names": names(), "commands": commands()}, indent=1))
