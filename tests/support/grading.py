"""Grading replies that are in memory."""

from earmark.benchmarks.registry import load_benchmark
from earmark.core.reply import Reply
from earmark.core.run import DataRecord, Manifest, Run
from earmark.evaluation.score import score_run


def scored_rows(name, records, config=None, **settings):
    """The result for a benchmark's records, each with its reply under `prediction`. Their ids need not differ."""
    benchmark = load_benchmark(name, config)
    examples = {
        str(number): benchmark.example({**benchmark.parse(record), "uid": str(number)})
        for number, record in enumerate(records)
    }
    replies = {uid: Reply(record["prediction"]) for uid, record in zip(examples, records, strict=True)}
    manifest = Manifest(
        benchmark=name, config=benchmark.config, model=None, data=DataRecord(), reply_column="", uids=[*examples]
    )
    return score_run(Run(benchmark, manifest, examples, replies), settings)


def marked(result):
    """The codes of a result's marks."""
    return {mark["code"] for mark in result["marks"]}
