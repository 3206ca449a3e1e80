import pytest

import earmark

OFFER = "Add --details for"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name, settings in {"a": {}, "b": {"seed": 1}, "0": {"shard": "0/2"}, "1": {"shard": "1/2"}}.items():
        earmark.run("mmsu", "random", folder / name, sample=True, **settings)
    return folder


@pytest.mark.parametrize(
    ("words", "headline", "detail"),
    [
        ("run mmsu --sample --model random --out OUT", "50.00", "Paralinguistics"),
        ("score mmsu RUNS/a", "50.00", "Paralinguistics"),
        ("merge RUNS/0 RUNS/1 --out OUT", "50.00", "Paralinguistics"),
        ("compare RUNS/a RUNS/b", "-27.78", "volume_comparison  "),
        ("diagnose mmsu --sample --limit 2 --model random --out OUT", "Does it listen?", "95% interval"),
    ],
    ids=lambda value: value.split()[0],
)
def test_the_headline_comes_alone_and_the_tables_on_request(cli, runs, tmp_path, words, headline, detail):
    def given(*more):
        out = str(tmp_path / str(len(more)))
        return cli(*(word.replace("RUNS", str(runs)).replace("OUT", out) for word in words.split()), *more)

    brief, full = given(), given("--details")
    assert headline in brief.out and detail not in brief.out and brief.out.splitlines()[-1].startswith(OFFER)
    assert headline in full.out and detail in full.out and OFFER not in full.out
    assert (brief.status, full.status) == (0, 0) and "[sample" in brief.out


def test_json_has_the_breakdowns_and_nothing_beside_it(cli, runs):
    assert len(cli("score", "mmsu", runs / "a", "--json").json["by_task"]) == 18


@pytest.mark.parametrize("flag", ["--json", "--dry-run"])
def test_details_are_refused_where_they_would_change_nothing(cli, tmp_path, flag):
    outcome = cli("run", "mmsu", "--sample", "--model", "random", "--out", tmp_path / "run", "--details", flag)
    assert outcome.status == 2 and flag in outcome.err and not (tmp_path / "run").exists()


def test_paired_hpsu_runs_show_the_hints_effect_without_details(cli, tmp_path):
    scores = {
        config: earmark.run("hpsu", "random", tmp_path / config, sample=True, config=config)["score"]
        for config in ("standard", "negative")
    }
    printed = cli("score", "hpsu", tmp_path / "standard", tmp_path / "negative").out
    assert f"{scores['negative']:.2f}" in printed.partition("Negative:")[2]
    assert "Positive:" not in printed
