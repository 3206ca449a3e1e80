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


def use(python, folder):
    assert "report.html" in commands.succeeds(python.with_name("earmark"), "demo", cwd=folder).out
    assert run_page(commands.ROOT / "README.md", folder, python) > 0
    assert commands.run(python, "-c", "import torch", cwd=folder).status == 1


def test_from_a_wheel(repository, tmp_path):
    commands.succeeds(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", repository)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    built, repacked = (
        zipfile.ZipFile(path).namelist() for path in (wheel, write(tmp_path / "ours.whl", wheel_bytes()))
    )
    assert {name for name in built if name.startswith("earmark/")} == {
        name for name in repacked if name.startswith("earmark/")
    }
    use(commands.new_environment(tmp_path / "env", wheel), tmp_path)


def test_from_a_git_url_with_the_oldest_datasets(repository, tmp_path):
    python = commands.new_environment(
        tmp_path / "env", f"git+{repository.as_uri()}", "pytest", "hypothesis", OLDEST_DATASETS
    )
    use(python, tmp_path)
    for name in ("tests", "metrics"):
        shutil.copytree(repository / name, tmp_path / name)
    shutil.copy(repository / "pyproject.toml", tmp_path)
    chosen = ["tests/datasets_scripts", "tests/metrics", "tests/earmark/exports"]
    outcome = commands.run(python, "-m", "pytest", "-q", "--tb=short", "-m", "not extras", *chosen, cwd=tmp_path)
    assert outcome.status == 0, outcome.out[-6000:]
