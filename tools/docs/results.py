"""The keys of a result. They come from its types, so one that is not described here stops the generator."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import earmark
from earmark.benchmarks.registry import BENCHMARKS
from earmark.results import UNREAD_KINDS, ResultKeys, Setup, Usage
from tools.docs.markdown import code, listed, table

_RESULT = {
    "benchmark": "The benchmark's name.",
    "config": "Its config.",
    "name": "What tables call the run: its `--name`, or else its model or file.",
    "score": "The score, on the benchmark's published scale. It is None if no row could be scored.",
    "ci95": "The low and high ends of the score's 95% interval.",
    "chance": "What guessing would score, where that is defined.",
    "n": "How many rows are in the score, unread and missing ones included.",
    "unread": "How many replies picked nothing. They earn nothing.",
    "unread_by_kind": f"The unread rows, counted as {listed(map(code, UNREAD_KINDS))}.",
    "failed": "How many rows failed or were not reached. They are left out of the score.",
    "not_reached": "How many of the failed rows were never tried, as the run stopped first.",
    "failed_as_wrong": "How many of the missing rows are failed ones that `--failed wrong` counts as wrong.",
    "missing": "How many rows of the data have no prediction. They earn nothing.",
    "unscored": "How many rows nothing was set up to grade. They are left out of the score.",
    "sample": "Whether the data was the bundled sample.",
    "partial": "Whether this falls short of a score of the whole benchmark.",
    "warnings": "What a reader of the score must know, in words.",
    "signature": "The setup in one line. Scores with the same signature can be compared.",
    "setup": "All that can change the score, with the keys below.",
    "official": "The score by the authors' own rule, in their scale and shape.",
    "ids": "Lists of uids, under `missing`, `failed`, `not_reached`, `duplicate`, `unknown` and `options_differ`.",
    "usage": "What the scored replies cost, with the keys below. It is None for a file that does not say.",
    "judge": "The judge's calls, tokens and disagreement with the rules, if there was a judge.",
    "format_version": "The version of this format.",
    "earmark_version": "The version of Earmark that wrote the result.",
}
_SETUP = {
    "data": "Whether it is the sample, its number of rows, hashes of its questions and clips, and its options.",
    "prompt": "Your prompt template and system prompt. It is None for a prediction file, which does not say.",
    "audio": "How clips were resampled, padded, cut or withheld. It is None for a prediction file.",
    "perturbations": "The perturbations, in the order that they were applied.",
    "model": "The model's generation settings, the seed, and its other settings that can change a reply.",
    "scoring": "The scoring options.",
    "judge": "The judge and its settings, if there was one.",
    "altered": "Each way in which this is not the standard setup, in words.",
    "is_rankable": "Whether the setup lets the score be ranked among published ones.",
}
_USAGE = {
    "calls": "The calls to the model.",
    "prompt_tokens": "The tokens that it took in, as far as it reported them.",
    "completion_tokens": "The tokens that it gave out.",
    "audio_tokens": "The tokens that it counted as audio.",
    "audio_seconds": "The seconds of audio that it was sent.",
}


def _keys(kind: type, meanings: dict[str, str]) -> str:
    if differing := set(kind.__annotations__) ^ set(meanings):
        raise LookupError(f"tools/docs/results.py and {kind.__name__} differ in {', '.join(sorted(differing))}.")
    hints = {key: hint.__forward_arg__.replace(" | ", " or ") for key, hint in kind.__annotations__.items()}
    rows = [(code(key), code(hint), meanings[key]) for key, hint in hints.items()]
    return table(["Key", "Type", "Meaning"], rows)


def blocks() -> Iterator[str]:
    yield (
        "Every result has these keys, whether it comes from Python, from `--json` or from a run's `result.json`. "
        "It also has `model` if a model is known. [Scoring](scoring.md) explains how the figures are made."
    )
    yield _keys(ResultKeys, _RESULT)
    yield "### Keys of setup"
    yield _keys(Setup, _SETUP)
    yield "### Keys of usage"
    yield _keys(Usage, _USAGE)
    yield "### Each benchmark's own keys"
    yield (
        "These are the keys that a benchmark adds when a baseline runs on its sample, and its own page describes them. "
        "A key that begins with `by_` is a breakdown: it maps the name of each group of rows to the group's figures."
    )
    yield table(["Benchmark", "Keys"], _own_keys())


def _own_keys() -> Iterator[tuple[str, str]]:
    for name in BENCHMARKS.built_in:
        # Configs that one class scores have the same keys, so the first stands for them all.
        by_class = {type(each): each for each in map(BENCHMARKS[name].for_config, reversed(BENCHMARKS[name].configs))}
        for benchmark in reversed(by_class.values()) if BENCHMARKS[name].has_sample else ():
            with TemporaryDirectory() as folder, warnings.catch_warnings():
                warnings.simplefilter("ignore", earmark.EarmarkWarning)
                result = earmark.run(name, benchmark.baselines[0], folder, config=benchmark.config, sample=True)
            keys = [key for key in result if key not in (*_RESULT, "model")]
            yield code(name) + f", config `{benchmark.config}`" * (len(by_class) > 1), ", ".join(map(code, keys))
