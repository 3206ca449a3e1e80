"""`methods.md`: how the figures were made, in a form that a reviewer can check and a reader can repeat."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from earmark.benchmarks.base import Evaluation
from earmark.evaluation.comparison import SIGNIFICANCE
from earmark.reports.escaping import markdown_text, one_line
from earmark.reports.grid import by_benchmark, caveats
from earmark.reports.paragraphs import listed, manifest, paragraph
from earmark.reports.systems import model_of, without
from earmark.stats.paired import PERMUTATIONS
from earmark.stats.resampling import RESAMPLES
from earmark.support.storage import write_bytes
from earmark.core.display import interval_label, shown_score

_STATISTICS = (
    "The 95% interval of an accuracy in Earmark's results is Wilson's, widened where rows share a clip. That of "
    f"any other figure comes from {RESAMPLES:,} Bayesian bootstrap resamples of the clips. Intervals "
    "reflect the choice of rows, not the variation between repeated runs. A ranked run is tested against the best on "
    "the same rows, by the exact sign test where rows are simply right or wrong and otherwise by up to "
    f"{PERMUTATIONS:,} paired permutations. Tests are two-sided at {SIGNIFICANCE}, with no correction for their number."
)


def _fenced(lines: Iterable[str], language: str) -> str:
    """A fence longer than any run of backticks inside it."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: f"\\x{ord(found[0]):02x}", "\n".join(lines))
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _signed(name: str, run: Evaluation) -> Iterator[str]:
    shown, marks = shown_score(run.benchmark, run.result), caveats(run.result)
    figure = "no score" if shown.score is None else f"{shown.score:.2f} {shown.name}"
    figure += f", 95% interval {interval_label(shown.ci95)}" * bool(shown.ci95) + "".join(f", {m}" for m in marks)
    yield one_line(f"{name} on {run.benchmark.label}: {figure}")
    if official := run.benchmark.official_label(run.result):
        yield f"  official: {one_line(official)}"
    yield f"  {one_line(run.result['signature'])}"


def _commands(name: str, run: Evaluation) -> Iterator[str]:
    stored = manifest(run)
    history = stored.get("history") or []
    yield f"# {one_line(name)} on {one_line(run.benchmark.label)}"
    if not history:
        yield f"# No command is recorded for {one_line(run.path.name if run.path else 'these replies')}."
        return
    for versions in dict.fromkeys(", ".join(f"{k} {v}" for k, v in e.get("libraries", {}).items()) for e in history):
        yield f"# {one_line(versions)}"
    commands = list(dict.fromkeys(str(entry.get("command", "")) for entry in history))
    if (shard := stored["selection"]["shard"]) and len(run.verdicts) > len(stored["uids"]):
        yield f"# This is one of {shard[1]} shards. Run it for each --shard from 0/{shard[1]} on, with its own --out."
    if (judge := run.result["judge"]) and not any("--judge-model" in command for command in commands):
        yield f"# It was judged afterwards, by `earmark score` with --judge-model {one_line(str(judge['model']))}."
    yield from commands


def _system(name: str, run: Evaluation) -> str:
    """Without its changes of setup, which the paragraphs tell."""
    for change in run.result["setup"]["altered"]:
        name = without(name, change)
    return f"{name} (model {model_of(run)})" if model_of(run) not in name else name


def write_methods(evaluations: Sequence[Evaluation], out: Path, is_official: bool = False) -> None:
    groups = by_benchmark(evaluations)
    named = [(name, run) for runs in groups for name, run in runs.items()]
    systems = listed(_system(name, run) for name, run in named)
    rule = "the benchmark authors' own rules" if is_official else "Earmark's rules, which count every answered row"
    opening = (
        f"We evaluated {systems} on {listed(run.benchmark.label for _, run in named)} with Earmark "
        f"{listed(run.result['earmark_version'] for _, run in named)}. The tables' figures follow {rule}."
    )
    citations = list(dict.fromkeys(run.benchmark.citation for _, run in named if run.benchmark.citation))
    parts = [
        "# Methods",
        markdown_text(opening),
        *(markdown_text(paragraph(runs, is_official)) for runs in groups),
        _STATISTICS,
        "## Signatures",
        "Two scores with the same signature were made in the same way, whichever the model"
        + (", as far as is known." if any(run.result["setup"]["prompt"] is None for _, run in named) else "."),
        _fenced((line for name, run in named for line in _signed(name, run)), "text"),
        "## Commands",
        _fenced((line for name, run in named for line in _commands(name, run)), "bash"),
        *(["## BibTeX", _fenced(["\n\n".join(citations)], "bibtex")] if citations else []),
    ]
    write_bytes(out, ("\n\n".join(parts) + "\n").encode(errors="replace"))
