"""Grading replies that are in memory."""

from earmark.benchmarks.registry import load_benchmark
from earmark.core.reply import Reply
from earmark.core.run import DataRecord, Manifest, Run
from earmark.evaluation.evaluate import score_run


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


def on_leaderboards(result):
    """For each published table, a result's figure under each column's title. The last column of a title wins."""
    from earmark.reports.grid import System, filled

    for layout in result.benchmark.display.layouts():
        grid = filled(layout, result.benchmark, {"run": result}, is_official=True, published=False)
        yield {figure.column.title: figure.value for figure in grid.row(System("run")) if figure}
