import json

import pytest

import earmark
from earmark.benchmarks.mmsu import MMSU
from earmark.benchmarks.registry import BENCHMARKS
from earmark.cli.catalogue import SECTIONS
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
        assert list(by_name(found[section])) == registry.names
        assert all(
            entry["summary"] and f"\n  {entry.get('spec', entry['name'])}" in printed for entry in found[section]
        )


def test_benchmarks_have_sizes_licences_and_needs():
    listed = by_name(earmark.catalogue("benchmarks")["benchmarks"])
    [mmsu] = listed["mmsu"]["configs"]
    assert (mmsu["rows"], len(mmsu["tasks"]), mmsu["licence"], mmsu["needs"]) == (5000, 47, "MIT", [])
    duplex, emotion = listed["humdial"]["configs"]
    assert "a model that speaks while it listens" in duplex["needs"]
    assert "data that is not on the Hub" in emotion["needs"]
    assert listed["mhb"]["configs"][0]["needs"][0].startswith("Iquique, Yaseen, ShipsEar, DeepShip rebuilt")


@pytest.mark.parametrize("name", BENCHMARKS.built_in)
def test_one_benchmark_with_its_configs_tasks_and_options(cli, name):
    found, printed = cli("list", name.upper(), "--json").json, cli("list", name).out
    kind = BENCHMARKS[name]
    assert tuple(by_name(found["configs"])) == kind.configs
    assert all(printed.count(f"\n  {option.setting.flag}{end}") <= 1 for option in kind.options for end in " \n")
    assert all(f"\n  {option.setting.flag}" in printed for option in kind.options)
    tasks = [task for config in found["configs"] for task in config["tasks"] or config["sample_tasks"] or ()]
    assert bool(tasks) == kind.has_sample and all(f"\n{task} " in printed for task in tasks)


def test_a_size_that_is_not_declared_is_not_taken_from_the_sample():
    configs = by_name(earmark.catalogue("hpsu")["configs"])
    assert configs["standard"]["rows"] is None and sum(configs["standard"]["sample_tasks"].values()) == 32
    assert "training data" in configs["hpsc"]["note"]


def test_a_mistyped_name(cli):
    assert "Did you mean models?" in cli("list", "model").err
    with pytest.raises(earmark.InputError, match="Choose from: benchmarks"):
        earmark.catalogue("xyzzy")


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

    class Faulty(MMSU):
        name = "faulty"

        def expected_counts(self):
            raise RuntimeError("no counts")

    plug_in(BACK_ENDS, "parrot", Parrot)
    plug_in(BENCHMARKS, "mine", type("Mine", (MMSU,), {"name": "mine", "__doc__": "My own questions."}))
    plug_in(BENCHMARKS, "faulty", Faulty)
    plug_in(PERTURBATIONS, "not_one", object)
    outcome = cli("list")
    assert outcome.status == 0
    assert all(part in outcome.out for part in ("parrot:WORD", "Repeats a word.", "My own questions.", "mmsu"))
    assert "'faulty'" in outcome.err and "no counts" in outcome.err and "'not_one'" in outcome.err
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


def test_the_list_says_that_humdial_needs_a_judge(cli):
    assert "a judge, for the Final" in " ".join(cli("list").out.split())
