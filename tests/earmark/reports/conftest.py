import warnings
from dataclasses import replace

import pytest

import earmark
from earmark.evaluation.sources import evaluate_paths
from earmark.core.display import published_rows
from tests.support.data import question, write_jsonl

# Of every 100 rows: how many are answered rightly by a letter, and how many in words that the authors' rule drops.
_SKILLS = {"Best": (60, 10), "Close": (60, 10), "Weak": (30, 0)}
_SAMPLES = [("mmsu", None), ("hpsu", None), ("mhb", None), ("mmau", None), ("mmar", None), ("humdial", "emotion")]


@pytest.fixture(scope="session")
def full(tmp_path_factory):
    """All of MMSU, by name: Best has 70, Close the same rows but two, and Weak 30."""
    folder = tmp_path_factory.mktemp("full")
    tasks = [task for task in published_rows("mmsu_tasks") for _ in range(int(task["rows"]))]
    files = []
    for name, (letters, words) in _SKILLS.items():
        replies = (["B"] * letters + ["it is the dog"] * words + ["A"] * 100)[:100] * 50
        replies[:2] = "AA" if name == "Close" else replies[:2]
        rows = [question(n, **task, response=replies[n], model=name) for n, task in enumerate(tasks)]
        files.append(write_jsonl(folder / f"{name}.jsonl", rows))
    return {run.name: run for run in evaluate_paths(files)}


@pytest.fixture(scope="session")
def sample_folder(tmp_path_factory):
    """Two models, One and Two, on each benchmark's sample."""
    folder = tmp_path_factory.mktemp("samples")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for seed, name in enumerate(("One", "Two")):
            how = {"model": "random", "sample": True, "seed": seed, "name": name}
            for benchmark, config in _SAMPLES:
                earmark.run(benchmark, config=config, out=folder / name / benchmark, **how)
            earmark.run("humdial", vad="energy", out=folder / name / "duplex", **how)
    return folder


@pytest.fixture(scope="session")
def samples(sample_folder):
    return evaluate_paths([sample_folder])


@pytest.fixture
def changed():
    """A copy of a run under another name, with some of its result's keys changed."""

    def change(run, name, setup=None, **keys):
        return replace(run, name=name, result={**run.result, **keys, "setup": {**run.result["setup"], **(setup or {})}})

    return change
