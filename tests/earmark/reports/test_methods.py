"""What tables and methods say of runs that were really made in different ways."""

import re

import pytest

import earmark
from earmark.reports.methods import write_methods
from earmark.reports.signatures import signature_warnings
from tests.earmark.reports.conftest import opened
from tests.support.data import mmsu_folder
from tests.support.servers import Endpoint


@pytest.fixture
def made(tmp_path):
    """Runs on MMSU's sample, one for each set of options, named 0, 1 and so on."""

    def make(*options):
        with Endpoint() as server:
            for number, own in enumerate(options):
                served = {} if own.get("model") else {"model": "openai:m", "base_url": server.url}
                how = {"sample": True, "limit": 4, "name": str(number), **served, **own}
                earmark.run("mmsu", out=tmp_path / "runs" / str(number), **how)
        return opened([tmp_path / "runs"])

    return make


@pytest.fixture
def methods(tmp_path):
    def write(runs):
        write_methods(runs, tmp_path / "methods.md")
        return (tmp_path / "methods.md").read_text(encoding="utf-8")

    return write


def untold(runs):
    return re.findall(r"\(in ([^)]*)\)", " ".join(signature_warnings(runs)))


@pytest.mark.parametrize(
    "change",
    [
        {"no_audio": True},
        {"perturb": "noise:10"},
        {"perturb": "shuffle"},
        {"sampling_rate": 8000},
        {"system_prompt": "Be brief."},
        {"temperature": 0.5},
    ],
    ids=str,
)
def test_a_change_that_the_name_tells_is_not_warned_of(made, change):
    assert untold(made({}, change)) == []


@pytest.mark.parametrize(
    ("options", "part"),
    [
        ([{}, {"no_audio": True, "max_tokens": 9}], "decoding"),
        ([{}, {"temperature": 0.5, "max_tokens": 9}], "decoding"),
        ([{}, {"max_tokens": 9}], "decoding"),
        ([{}, {"system_prompt": "One."}, {"system_prompt": "Two."}], "prompt"),
        ([{}, {"perturb": "noise:10"}, {"perturb": "noise:10", "seed": 1}], "data, perturb"),
    ],
)
def test_a_difference_that_no_name_tells_is_found(made, options, part):
    assert untold(made(*options)) == [part]


def test_shards_in_several_folders_are_told_of(made, methods):
    runs = made({"name": "Ours", "shard": "0/2"}, {"name": "Ours", "shard": "1/2"})
    assert "# This is one of 2 shards." in methods(runs)


def test_commands_name_no_folder_above_the_one_that_they_ran_in(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mmsu_folder(tmp_path / "data", 2)
    cli("run", "mmsu", "--data", "data", "--model", "random", "--out", "runs/a")
    cli("table", "runs", "--out", "t.md", "--methods", "m.md")
    methods = (tmp_path / "m.md").read_text()
    assert "--data data --out runs/a" in methods
    assert str(tmp_path) not in methods


def test_a_score_has_its_marks_and_its_official_figure(samples, full, methods):
    text = methods([full["Best"], samples[0]])
    assert "Official: 66.67" in text and "[sample" in text
