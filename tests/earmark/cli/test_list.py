import json
from dataclasses import replace

import pytest

import earmark
from earmark.benchmarks.registry import BENCHMARKS, configs
from earmark.cli.catalogue import SECTIONS
from earmark.core.data import Card
from earmark.errors import missing_extra
from earmark.models.registry import BACK_ENDS
from earmark.perturbations import PERTURBATIONS
from tests.support import commands
from tests.support.data import write


def by_name(entries):
    return {entry["name"]: entry for entry in entries}


def test_everything_in_the_registries_is_listed_and_described(cli):
    found, printed = cli("list", "--json").json, cli("list").out
    assert found == earmark.catalogue() and found["broken"] == []
    for section, (registry, _) in SECTIONS.items():
        assert list(by_name(found[section]))[: len(registry.names)] == registry.names
        assert all(
            entry["summary"] and f"\n  {entry.get('spec', entry['name'])}" in printed
            for entry in found[section][: len(registry.names)]
        )


def test_benchmarks_have_sizes_licences_and_needs():
    listed = by_name(earmark.catalogue("benchmarks")["benchmarks"])
    [mmsu] = listed["mmsu"]["configs"]
    assert (mmsu["rows"], len(mmsu["tasks"]), mmsu["licence"], mmsu["needs"]) == (5000, 47, "MIT", [])
    duplex, emotion = listed["humdial"]["configs"]
    assert len(duplex["needs"]) == 2  # a duplex system, and a judge
    assert "data that is not on the Hub" in emotion["needs"]
    assert listed["mhb"]["configs"][0]["needs"][0].startswith("Iquique, Yaseen, ShipsEar, DeepShip rebuilt")


@pytest.mark.parametrize("name", BENCHMARKS.built_in)
def test_one_benchmark_with_its_configs_tasks_and_options(cli, name):
    found, printed = cli("list", name.upper(), "--json").json, cli("list", name).out
    assert list(by_name(found["configs"])) == [each.config for each in configs(name)]
    assert all(f"\n  {option['flag']}" in printed for option in found["options"])
    tasks = [task for config in found["configs"] for task in config["tasks"] or config["sample_tasks"] or ()]
    assert bool(tasks) == found["has_sample"] and all(f"\n{task} " in printed for task in tasks)


def test_a_size_that_is_not_declared_is_not_taken_from_the_sample():
    listed = by_name(earmark.catalogue("hpsu")["configs"])
    assert listed["standard"]["rows"] is None and sum(listed["standard"]["sample_tasks"].values()) == 32
    assert listed["hpsc"]["note"]


def test_a_mistyped_name(cli):
    outcome = cli("list", "model")
    assert outcome.status == 2 and "models" in outcome.err


def test_a_benchmark_file_is_listed_by_its_path(cli, tmp_path):
    found = cli(
        "list", write(tmp_path / "d.yaml", "name: digits\ntask: transcribe\ndata: rows.csv\nlanguage: en\n"), "--json"
    ).json
    assert (found["name"], found["configs"][0]["score"], found["configs"][0]["needs"]) == ("digits", "WER", [])


def test_an_extra_that_lacks_a_package_is_named_with_its_remedy(cli, tmp_path, monkeypatch):
    metadata = "Name: earmark\nVersion: 0\nRequires-Dist: not-installed-codec>=1; extra == 'moshi'\n"
    monkeypatch.syspath_prepend(write(tmp_path / "earmark-0.dist-info" / "METADATA", metadata).parents[1])
    models = by_name(earmark.catalogue("models")["models"])
    assert not models["moshi"]["installed"] and "not-installed-codec" in models["moshi"]["missing"]
    assert models["openai"]["installed"] and models["openai"]["extra"] is None
    assert "The `moshi` extra is missing. " in (printed := cli("list", "models").out) and "[moshi]" in printed


@pytest.mark.parametrize(("is_editable", "command"), [(True, 'install -e ".[plots]"'), (False, 'install ".[plots]"')])
def test_adding_an_extra_keeps_an_install_editable(tmp_path, monkeypatch, is_editable, command):
    installed = write(tmp_path / "earmark-0.dist-info" / "METADATA", "Name: earmark\nVersion: 0\n").parent
    write(installed / "direct_url.json", json.dumps({"url": tmp_path.as_uri(), "dir_info": {"editable": is_editable}}))
    monkeypatch.syspath_prepend(tmp_path)
    assert str(missing_extra("plots", "Drawing")).endswith(command)


def test_plug_ins_are_listed_and_broken_ones_named(cli, plug_in):
    class Parrot(earmark.Model):
        """Repeats a word."""

        form = "parrot:WORD"

    [mmsu] = configs("mmsu")
    plug_in(BACK_ENDS, "parrot", Parrot)
    plug_in(BENCHMARKS, "mine", replace(mmsu, name="mine", card=Card(summary="My own questions.")))
    plug_in(BENCHMARKS, "faulty", replace(mmsu, name="faulty", metrics=[None]))
    plug_in(PERTURBATIONS, "not_one", object)
    outcome = cli("list")
    assert outcome.status == 0
    assert all(part in outcome.out for part in ("parrot:WORD", "Repeats a word.", "My own questions.", "mmsu"))
    assert "'faulty'" in outcome.err and "'not_one'" in outcome.err
    with pytest.warns(earmark.EarmarkWarning):
        assert list(by_name(earmark.catalogue()["broken"])) == ["faulty", "not_one"]
    assert cli("list", "faulty").status == 2


def test_it_loads_no_heavy_library_and_opens_no_connection():
    code = (
        "import sys; from earmark.cli import main\n"
        "sys.addaudithook(lambda event, _: event == 'socket.connect' and sys.exit('connected'))\n"
        "assert main(['list']) == main(['list', 'hpsu']) == 0; print(*sys.modules)"
    )
    assert {"torch", "transformers", "datasets"} & set(commands.python(code).out.splitlines()[-1].split()) == set()
