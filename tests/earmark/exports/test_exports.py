import json

import numpy as np
import pytest
from datasets import load_dataset
from huggingface_hub import DatasetCard, ModelCard

import earmark
from earmark.errors import SettingError
from earmark.loaders.mhb.tasks import TASKS
from tests.support import commands
from tests.support.data import copy_sample, tone, write


@pytest.mark.usefixtures("registered")
@pytest.mark.parametrize(
    ("name", "config"),
    [("mmsu", None), ("hpsu", "negative"), ("humdial", "duplex"), ("humdial", "emotion"), ("mhb", "Astronomy")],
)
def test_an_export_holds_the_builders_rows(tmp_path, cli, name, config):
    assert cli("export", name, "--sample", "--out", tmp_path).status == 0
    exported, built = (
        load_dataset(str(tmp_path), config, split="test"),
        load_dataset(name, config, sample=True, split="test"),
    )
    for ours, theirs in zip(exported, built, strict=True):
        assert (ours["uid"], ours["prompt"], ours["is_sample"]) == (theirs["uid"], theirs["prompt"], True)
        assert np.array_equal(ours["audio"]["array"], theirs["audio"]["array"])
        if name == "mhb":
            assert np.array_equal(
                np.reshape(ours["signal"]["values"], ours["signal"]["shape"]), theirs["signal"], equal_nan=True
            )
    assert str(commands.ROOT) not in str(exported.data.to_pylist())
    assert "@" in DatasetCard.load(tmp_path / "README.md").text.partition("## Citation")[2]


def test_a_folder_of_other_files_is_not_written_in(tmp_path, cli):
    write(tmp_path / "README.md", "mine")
    assert cli("export", "mmsu", "--sample", "--out", tmp_path).status == 2
    assert (tmp_path / "README.md").read_text() == "mine"


def test_a_push_is_private_and_leaves_out_what_may_not_be_shared(hub, tmp_path, cli):
    command = ["export", "mhb", "--data", copy_sample("mhb", tmp_path), "--out", tmp_path / "out"]
    cli(*command)
    assert "Do not share this folder" in (tmp_path / "out" / "README.md").read_text()
    outcome = commands.earmark(*command, "--push", "me/mhb", **hub.environment(tmp_path))
    assert outcome.status == 0 and hub.private["me/mhb"], outcome.err
    pushed = {name.split("-")[1] for name in hub.repos["me/mhb"] if name.endswith(".parquet")}
    assert TASKS.keys() - pushed == {"Iquique", "Yaseen", "ShipsEar", "DeepShip"}
    assert json.loads(hub.repos["me/mhb"]["earmark_export.json"])["format_version"] == 1
    hub.private["me/open"] = False
    outcome = commands.earmark(*command, "--push", "me/open", **hub.environment(tmp_path))
    assert (outcome.status, hub.repos["me/open"]) == (2, {}) and "is public" in outcome.err


def test_scores_join_a_model_card(tmp_path, cli):
    write(tmp_path / "card" / "README.md", "---\nlicense: mit\n---\n# My model\n")
    scores = {name: earmark.run(name, "random", tmp_path / name, sample=True)["score"] for name in ("mmsu", "mhb")}
    for name in ("mmsu", "mhb", "mmsu"):
        assert cli("export", name, "--scores", tmp_path / name, "--out", tmp_path / "card").status == 0
    card = ModelCard.load(tmp_path / "card" / "README.md")
    overall = [result for result in card.data.eval_results if ":" not in result.metric_name]
    assert {
        result.dataset_type.removeprefix("earmark-sample-"): result.metric_value for result in overall
    } == pytest.approx(scores, abs=1e-4)
    assert len(overall) == 2 and all("sample" in result.dataset_name for result in overall)
    assert (card.data.license, card.text.strip()) == ("mit", "# My model")


@pytest.mark.extras
def test_exports_load_where_only_datasets_is_installed(tmp_path, cli):
    for name in ("mmsu", "hpsu", "humdial", "mhb"):
        cli("export", name, "--sample", "--out", tmp_path / f"{name}-export")
    code = """
import importlib.util, datasets
assert not importlib.util.find_spec("earmark")
for name in ("mmsu", "hpsu", "humdial", "mhb"):
    rows = datasets.load_dataset(f"{name}-export", split="test").with_format("arrow")
    print(len(rows), all(audio["bytes"] for audio in rows[:]["audio"].to_pylist()))
"""
    python = commands.new_environment(tmp_path / "env", "datasets")
    assert commands.succeeds(python, "-c", code, cwd=tmp_path).out == "18 True\n32 True\n20 True\n49 True\n"


@pytest.mark.parametrize(
    "settings",
    [{"sample": True, "name": "x"}, {"scores": "run", "judge_model": "j"}, {"submission": "run", "sample": True}],
)
def test_an_option_that_would_change_nothing_is_refused(tmp_path, settings):
    with pytest.raises(SettingError):
        earmark.export("mmsu", tmp_path, **settings)


def test_a_benchmark_file_exports_its_data_and_its_direction(tmp_path):
    write(tmp_path / "a.wav", tone())
    write(tmp_path / "clips.csv", "id,audio,reference\na,a.wav,good morning\n")
    file = write(tmp_path / "own.yaml", "name: own\ntask: transcribe\ndata: clips.csv\nlanguage: en\n")
    [row] = load_dataset(str(earmark.export(file, tmp_path / "dataset")), split="test")
    assert (row["reference"], len(row["audio"]["array"])) == ("good morning", 3200)
    earmark.run(file, lambda request: "good night", tmp_path / "run")
    card = ModelCard.load(earmark.export(file, tmp_path / "card", scores=tmp_path / "run") / "README.md")
    first = card.data.eval_results[0]
    assert (first.metric_name, first.metric_value, first.metric_args["higher_is_better"]) == ("WER", 50, False)


def test_an_emotion_submission_scores_as_its_run_does(tmp_path):
    judge = {"judge_model": lambda fields: dict.fromkeys(fields, 3)}
    own = earmark.run("humdial", "random", tmp_path / "run", sample=True, config="emotion", **judge)
    out = earmark.export("humdial", tmp_path / "out", submission=tmp_path / "run")
    assert earmark.score("humdial", out, sample=True, config="emotion", **judge)["by_task"] == own["by_task"]
