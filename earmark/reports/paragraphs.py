"""The paragraph of `methods.md` on one benchmark. It says only what the runs' results record."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from earmark.benchmarks.base import Evaluation
from earmark.errors import counted
from earmark.evaluation.folder import RunFolder
from earmark.reports.grid import CAVEATS, caveats, measure
from earmark.reports.signatures import signature_warnings
from earmark.reports.systems import decodes
from earmark.core.display import shown_score

Runs = Mapping[str, Evaluation]


def listed(items: Iterable[str]) -> str:
    *rest, last = dict.fromkeys(items)
    return f"{', '.join(rest)} and {last}" if rest else last


def manifest(run: Evaluation) -> Mapping[str, Any]:
    folder = RunFolder.at(run.path) if run.path else None
    return folder.manifest() if folder else {}


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _settings(settings: Mapping[str, Any]) -> str:
    return listed(f"{key} {_quoted(value)}" for key, value in settings.items())


def _said_of(runs: Runs, fact_of: Callable[[Evaluation], str]) -> Iterator[str]:
    """Each fact once, naming the runs that it holds for unless it holds for all, or for all the rest."""
    holders: dict[str, list[str]] = {}
    for name, run in runs.items():
        holders.setdefault(fact_of(run), []).append(name)
    facts = sorted(holders, key=lambda fact: len(holders[fact]))
    for fact in filter(None, facts):
        if len(facts) == 1:
            yield f"{fact[0].upper()}{fact[1:]}."
        else:
            is_rest = fact == facts[-1] and "" not in facts and len(holders[fact]) > 2
            yield f"For {'the other runs' if is_rest else listed(holders[fact])}, {fact}."


def _count(runs: Runs, what: str, count_of: Callable[[Mapping[str, Any]], int]) -> Iterator[str]:
    counts = {name: count_of(run.result) for name, run in runs.items()}
    if any(counts.values()):
        each = (f"{count:,}" + f" for {name}" * (len(runs) > 1) for name, count in counts.items() if count)
        yield f"{what}: {listed(each)}."


def _stand_in(run: Evaluation) -> str:
    shown = shown_score(run.benchmark, run.result)
    if shown.is_stand_in:
        return f"that score is absent, and the figure is the {shown.name}"
    return "that score is absent" * (shown.score is None)


def _data(run: Evaluation) -> str:
    data, stored = run.result["setup"]["data"], manifest(run).get("data", {})
    commits = "".join(f", {repo} at {commit[:12]}" for repo, commit in (stored.get("commits") or {}).items())
    options = "".join(f", {name} {value}" for name, value in data["options"].items())
    rows = counted(data["rows"], "row was", "rows were")
    return f"{rows} evaluated (fingerprint {data['questions']}{commits}{options})"


def _prompt(run: Evaluation) -> str:
    if (prompt := run.result["setup"]["prompt"]) is None:
        return "the replies were made outside Earmark, so their prompt, audio and decoding are not known"
    system = f", with the system prompt {_quoted(prompt['system'])}" if prompt.get("system") else ""
    if run.benchmark.scored_audio:
        return f"the input was audio alone{system}"
    if prompt.get("template"):
        return f"the prompt came from the template {_quoted(prompt['template'])}{system}"
    return ("the prompts came with the rows" if prompt.get("dataset") else "the prompt was Earmark's") + system


def _changes(run: Evaluation) -> str:
    setup = run.result["setup"]
    told = ("own prompt", "system prompt", "temperature ")  # in sentences of their own
    changes = [words for words in setup["altered"] if not words.startswith(told)]
    return f"the setup was changed ({', '.join(changes)})" if changes else ""


def _decoding(run: Evaluation) -> str:
    if not decodes(run):
        return "the model takes no decoding settings from Earmark" * (run.result["setup"]["prompt"] is not None)
    if generation := run.result["setup"]["model"]["generation"]:
        return f"decoding was set to {_settings(generation)}"
    return "decoding was the default (temperature 0 where the model takes it)"


def _model_settings(run: Evaluation) -> str:
    own = {key: value for key, value in run.result["setup"]["model"].items() if key not in ("generation", "seed")}
    return f"the run had {_settings(own)}" if own else ""


def _seed(run: Evaluation) -> str:
    return "" if (seed := run.result["setup"]["model"]["seed"]) is None else f"the seed was {seed}"


def _grading(run: Evaluation) -> str:
    judge, scoring = run.result["judge"], run.result["setup"]["scoring"]
    using = f", using {_settings(scoring)}" if scoring else ""
    if not judge:
        return f"no judge model read the replies, which were graded by rule{using}"
    which = "every reply" if judge.get("mode") == "all" else "replies that no rule settles"
    return f"{which} went to the judge model {_quoted(judge['model'])}{using}"


def _official(run: Evaluation) -> str:
    label = run.benchmark.official_label(run.result)
    return f"the authors' rule gives {label}" if label else ""


def _caveats(run: Evaluation) -> str:
    reasons = "; ".join(CAVEATS[name] for name in caveats(run.result))
    return f"the figures cannot be compared with published ones ({reasons})" if reasons else ""


def paragraph(runs: Runs, is_official: bool) -> str:
    benchmark = next(iter(runs.values())).benchmark
    key = re.search(r"\{([^,]+),", benchmark.citation)
    sentences = [f"On {benchmark.label}{f' ({key[1]})' if key else ''} the score is the {measure(benchmark)}."]
    for fact in (_stand_in, _data, _prompt, _changes, _decoding, _model_settings, _seed, _grading):
        sentences += _said_of(runs, fact)
    sentences += _count(runs, "Rows put to the judge", lambda result: (result["judge"] or {}).get("rows", 0))
    sentences += _count(runs, "Rows that failed and were left out", lambda result: result["failed"])
    if is_official and benchmark.leaderboards():  # that rule has its own way with unread and missing rows
        sentences += _said_of(runs, _official)
    else:
        sentences += _count(runs, "Replies that picked nothing and earned nothing", lambda result: result["unread"])
        sentences += _count(runs, "Missing rows, which counted as wrong", lambda result: result["missing"])
    return " ".join([*sentences, *_said_of(runs, _caveats), *signature_warnings(list(runs.values()))])
