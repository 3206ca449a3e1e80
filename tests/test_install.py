"""Earmark as users install it, away from the checkout."""

import shutil
import sys
import zipfile

import pytest

from earmark.exports.wheel import wheel_bytes
from tests.support import commands
from tests.support.data import write
from tests.support.examples import run_page

pytestmark = pytest.mark.extras

OLDEST_DATASETS = "datasets==4.0.0"
# The tests of the calls into `datasets`, which are all that its version can change.
USES_OF_DATASETS = {
    "tests/datasets_scripts/test_builders.py": (
        "test_every_way_of_loading_gives_the_same_rows",
        "test_processes_keep_the_order",
        "test_audio_survives_the_usual_operations",
        "test_a_changed_file_is_never_answered_from_the_cache",
        "test_mhb_configs_signals_and_prompts",
    ),
    "tests/metrics/test_metrics.py": (
        "test_references_in_every_form",
        "test_a_selection_keeps_its_order",
        "test_scoring_decodes_no_audio",
        "test_add_add_batch_and_combine",
    ),
    "tests/earmark/exports/test_exports.py": ("test_an_export_holds_the_builders_rows",),
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A new repository of the working tree's files, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    listed = commands.succeeds(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=commands.ROOT
    ).out
    for name in listed.strip("\0").split("\0"):
        if (commands.ROOT / name).is_file():
            write(folder / name, (commands.ROOT / name).read_bytes())
    for words in (
        "init --quiet",
        "add --all",
        "-c user.name=test -c user.email=test@example.org commit --quiet -m test",
    ):
        commands.succeeds("git", *words.split(), cwd=folder)
    return folder


def first_minutes(python, folder, origin):
    """The demo and the list work with the core alone, and say how to get an extra from where Earmark came."""
    earmark = python.with_name("earmark")
    printed = commands.succeeds(earmark, "demo", cwd=folder).out
    assert "Finding: " in printed and "report.html" in printed and "scores.png" not in printed
    assert f'pip install "earmark[plots] @ {origin}' in printed
    assert all((folder / "earmark-demo" / name).is_file() for name in ("report.html", "suite.yaml", "table.tex"))
    listed = commands.succeeds(earmark, "list", "--json", cwd=folder).json
    models = {entry["name"]: entry for entry in listed["models"]}
    assert listed["broken"] == [] and listed["benchmarks"][0]["configs"][0]["rows"] == 5000
    assert models["openai"]["installed"] and "torch" in models["hf"]["missing"]
    assert f'pip install "earmark[models] @ {origin}' in models["hf"]["how_to_install"]
    assert "complete " in commands.succeeds(earmark, "completion", "bash", cwd=folder).out


def test_from_a_wheel(repository, tmp_path):
    commands.succeeds(sys.executable, "-m", "build", "--installer", "uv", "--outdir", tmp_path / "dist", repository)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    built, repacked = (
        zipfile.ZipFile(path).namelist() for path in (wheel, write(tmp_path / "ours.whl", wheel_bytes()))
    )
    assert {name for name in built if name.startswith("earmark/")} == {
        name for name in repacked if name.startswith("earmark/")
    }
    python = commands.new_environment(tmp_path / "env", wheel)
    first_minutes(python, tmp_path, wheel.as_uri())
    assert run_page(commands.ROOT / "README.md", tmp_path, python) > 0
    assert commands.run(python, "-c", "import torch", cwd=tmp_path).status == 1


def test_from_a_git_url_with_the_oldest_datasets(repository, tmp_path):
    python = commands.new_environment(
        tmp_path / "env", f"git+{repository.as_uri()}", "pytest", "hypothesis", OLDEST_DATASETS
    )
    first_minutes(python, tmp_path, f"git+file://localhost{repository}")
    shutil.copytree(repository / "tests", tmp_path / "tests")
    shutil.copy(repository / "pyproject.toml", tmp_path)
    chosen = [f"{path}::{name}" for path, names in USES_OF_DATASETS.items() for name in names]
    outcome = commands.run(python, "-m", "pytest", "-q", "--tb=short", *chosen, cwd=tmp_path)
    assert outcome.status == 0, outcome.out[-6000:] + outcome.err
