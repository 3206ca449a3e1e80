"""What tables and methods say of runs that were really made in different ways."""

import pytest

import earmark
from earmark.evaluation.sources import evaluate_paths
from earmark.reports.methods import write_methods
from earmark.reports.signatures import differences
from tests.support.data import mmsu_folder
from tests.support.servers import Endpoint


@pytest.fixture
def made(tmp_path):
    """Runs on MMSU's sample, one for each set of options, named 0, 1 and so on."""

    def make(*options):
        with Endpoint() as server:
            for number, own in enumerate(options):
                served = {} if own.get("model") else {"model": "openai:m", "base_url": server.url}
                how = {"sample": True, "name": str(number), **served, **own}
                earmark.run("mmsu", out=tmp_path / "runs" / str(number), **how)
        return evaluate_paths([tmp_path / "runs"])

    return make


@pytest.fixture
def methods(tmp_path):
    def write(runs, is_official=False):
        write_methods(runs, tmp_path / "methods.md", is_official)
        return (tmp_path / "methods.md").read_text(encoding="utf-8")

    return write


def untold(runs):
    return list(differences({run.name: run for run in runs}).values())


@pytest.mark.parametrize(
    "change",
    [
        {"no_audio": True},
        {"perturb": "noise:10"},
        {"perturb": "shuffle"},
        {"sampling_rate": 8000},
        {"max_seconds": 1},
        {"system_prompt": "Be brief."},
        {"temperature": 0.5},
    ],
    ids=str,
)
def test_a_change_that_the_name_tells_is_not_warned_of(made, change):
    assert untold(made({}, change)) == []


def test_a_model_that_guesses_has_no_decoding_to_differ_in(made):
    assert untold(made({"model": "random"}, {"max_tokens": 9})) == []


@pytest.mark.parametrize(
    ("options", "part"),
    [
        ([{}, {"no_audio": True, "max_tokens": 9}], "decoding"),
        ([{}, {"temperature": 0.5, "max_tokens": 9}], "decoding"),
        ([{"model": "random"}, {}, {"max_tokens": 9}], "decoding"),
        ([{}, {"system_prompt": "One."}, {"system_prompt": "Two."}], "prompt"),
        ([{}, {"perturb": "noise:10"}, {"perturb": "noise:10", "seed": 1}], "perturb"),
    ],
)
def test_a_difference_that_no_name_tells_is_found(made, options, part):
    assert untold(made(*options)) == [[part]]


def test_a_model_is_introduced_once_whatever_its_conditions(made, methods):
    runs = made({"name": "Ours"}, {"name": "Ours", "no_audio": True})
    assert "We evaluated Ours (model openai:m) on MMSU" in methods(runs)


def test_a_system_prompt_is_quoted(made, methods):
    assert 'with the system prompt "Be brief."' in methods(made({"system_prompt": "Be brief."}))


def test_shards_in_several_folders_are_told_of(made, methods):
    runs = made({"name": "Ours", "shard": "0/2"}, {"name": "Ours", "shard": "1/2"})
    assert "# This is one of 2 shards." in methods(runs)


def test_official_figures_are_not_described_by_earmarks_rule(full, changed, methods):
    text = methods([changed(full["Best"], "Best", unread=7)], is_official=True)
    assert "The authors' rule gives 66.67 over 4,500 rows, which the authors' script prints as 0.6667" in text
    assert "it drops 500 replies that it cannot read" in text
    assert "earned nothing" not in text


@pytest.mark.parametrize("words", ["the figure is the timing score", "The input was audio alone", "using detector"])
def test_a_duplex_run_is_described_as_one(samples, methods, words):
    assert words in methods([run for run in samples if run.benchmark.config == "duplex"])


def test_commands_name_no_folder_above_the_one_that_they_ran_in(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mmsu_folder(tmp_path / "data", 2)
    cli("run", "mmsu", "--data", "data", "--model", "random", "--out", "runs/a")
    cli("table", "runs", "--out", "t.md", "--methods", "m.md")
    methods = (tmp_path / "m.md").read_text()
    assert "--data data --out runs/a" in methods
    assert str(tmp_path) not in methods
