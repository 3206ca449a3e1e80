"""Each command at a benchmark's own size and at ten times that."""

import shutil
from functools import partial

from tests.support.data import write_jsonl
from tools.perf import generated
from tools.perf.measure import Finding, against, earmark, medians, python, sized

_FLAT = 1.5  # memory counts as flat if ten times the rows take at most this many times as much

_LOAD_AND_SCORE = """
import sys, datasets, earmark, evaluate
earmark.register()
rows = datasets.load_dataset("mhb", data_dir=sys.argv[1], split="test")
assert sum(len(row["signal"]) > 0 and len(row["audio"]["array"]) > 0 for row in rows) == len(rows)
assert evaluate.load("mhb").compute(predictions=rows["gt_text"], references=rows)["score"] == 100
"""


def _tenfold(work, folder, prepare, watches_memory=False):
    """`prepare` writes the input for a factor into a place, and returns the command. What is in `out` is removed."""
    commands = {factor: prepare(folder / str(factor), factor) for factor in (1, 10)}
    peaks = {}

    def attempt(factor):
        shutil.rmtree(folder / str(factor) / "out", ignore_errors=True)
        seconds, peaks[factor], _ = earmark(*commands[factor])
        return seconds

    small, large = medians(partial(attempt, 1), partial(attempt, 10))
    yield against(f"{work}, tenfold", large, "the time", small, 11)
    if watches_memory:
        measured = f"{peaks[10] / peaks[1]:.1f}x the memory ({peaks[10]:.0f} MB, {peaks[1]:.0f} MB)"
        yield Finding(f"{work}, tenfold", measured, "flat", peaks[10] <= _FLAT * peaks[1])


def _scoring(name, folder, rows_for):
    def prepare(place, factor):
        return ["score", name, write_jsonl(place / "replies.jsonl", rows_for(factor)), "--json"]

    return _tenfold(f"`score {name}`", folder, prepare)


def tenfold_score_mmsu(folder):
    return _scoring("mmsu", folder, lambda factor: generated.mmsu_rows(sized(5000) * factor))


def tenfold_score_hpsu(folder):
    return _scoring("hpsu", folder, lambda factor: generated.hpsu_rows(sized(20_000) * factor))


def tenfold_score_mhb(folder):
    return _scoring("mhb", folder, generated.mhb_rows)


def tenfold_score_humdial(folder):
    def prepare(place, factor):
        generated.duplex_data(place, sized(5000) * factor)
        return ["score", "humdial", place, "--data", place, "--vad", "energy", "--json"]

    return _tenfold("`score humdial`, energy detector", folder, prepare)


def _viewing(command, folder, file=None):
    def prepare(place, factor):
        runs = generated.mmsu_results(place, 2, sized(5000) * factor)
        return [command, *runs, *(["--out", place / "out" / file] if file else [])]

    return _tenfold(f"`{command}` of two runs", folder, prepare)


def tenfold_compare(folder):
    return _viewing("compare", folder)


def tenfold_table(folder):
    return _viewing("table", folder, "table.tex")


def tenfold_report(folder):
    return _viewing("report", folder, "report.html")


def _random_run(place, factor):
    generated.mmsu_data(place / "data", sized(5000) * factor, seconds=5)
    return ["run", "mmsu", "--data", place / "data", "--model", "random"]


def tenfold_run(folder):
    def prepare(place, factor):
        return [*_random_run(place, factor), "--out", place / "out"]

    return _tenfold("`run mmsu`", folder, prepare, watches_memory=True)


def tenfold_merge(folder):
    def prepare(place, factor):
        run, shards = _random_run(place, factor), [place / "shard0", place / "shard1"]
        for number, shard in enumerate(shards):
            earmark(*run, "--shard", f"{number}/2", "--out", shard)
        return ["merge", *shards, "--out", place / "out"]

    return _tenfold("`merge` of two shards", folder, prepare)


def tenfold_convert(folder):
    def prepare(place, factor):
        generated.mhb_data(place, factor)
        return ["convert", "--data", place]

    return _tenfold("`convert`", folder, prepare, watches_memory=True)


def mhb_memory(folder):
    generated.mhb_data(folder)
    peak = max(python("-c", _LOAD_AND_SCORE, folder).megabytes, earmark("convert", "--data", folder).megabytes)
    yield Finding(
        "MHB, 6,128 rows: load, read all, score, convert", f"{peak:.0f} MB at most", "under 1 GB", peak < 1000
    )
