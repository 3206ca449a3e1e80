import json
import shutil
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark.core.example import Example
from earmark.runs.selection import select
from tests.support import commands
from tests.support.data import mmsu_folder, question, read_jsonl, sample_rows, tone, write
from tests.support.grading import marked


@pytest.fixture
def data(tmp_path):
    return mmsu_folder(tmp_path / "data", 9)


def test_the_run_folder(data, tmp_path):
    result = earmark.run(
        "mmsu", lambda prompt, audio: "B" if len(audio["array"]) == 3200 else "A", tmp_path / "run", data_dir=data
    )
    manifest = json.loads((tmp_path / "run" / "run.json").read_text())
    assert result["score"] == 100 and json.loads((tmp_path / "run" / "result.json").read_text()) == result
    assert (manifest["format_version"], manifest["data"]["rows"]) == (2, 9)
    assert question(0).items() <= read_jsonl(tmp_path / "run" / "predictions.jsonl")[0].items()
    shutil.rmtree(data)
    assert earmark.score("mmsu", tmp_path / "run") == result


def test_a_function_that_prints_does_not_spoil_the_json(data, tmp_path):
    write(tmp_path / "mine.py", "def answer(row):\n    print('thinking')\n    return row['options'][1]\n")
    outcome = commands.earmark(
        "run", "mmsu", "--data", data, "--model", "python:mine:answer", "--out", "run", "--json", cwd=tmp_path
    )
    assert (outcome.json["score"], outcome.err.count("thinking")) == (100, 9)


def test_random_is_seeded(data, tmp_path):
    def replies(name, seed):
        earmark.run("mmsu", "random", tmp_path / name, data_dir=data, seed=seed)
        return [row["response"] for row in read_jsonl(tmp_path / name / "predictions.jsonl")]

    assert replies("a", 0) == replies("b", 0) != replies("c", 1)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"model": lambda: "A"}, "model"),
        ({"prompt_template": "{{ prompt }}!"}, "prompt"),
        ({"no_audio": True}, "no_audio"),
        ({"limit": 3}, "limit"),
        ({"shard": "0/2"}, "shard"),
    ],
)
def test_resuming_another_run_is_refused(data, tmp_path, change, named):
    settings = {"model": "random", "out": tmp_path / "run", "data_dir": data}
    earmark.run("mmsu", **settings)
    before = {path.name: path.read_bytes() for path in (tmp_path / "run").glob("*.json*")}
    with pytest.raises(earmark.InputError, match=f"differs in {named}"):
        earmark.run("mmsu", **{**settings, **change})
    assert {path.name: path.read_bytes() for path in (tmp_path / "run").glob("*.json*")} == before


def test_moved_data_resumes_and_changed_data_does_not(data, tmp_path):
    first = earmark.run("mmsu", "random", tmp_path / "run", data_dir=data)
    moved = data.rename(tmp_path / "moved")
    assert earmark.run("mmsu", "random", tmp_path / "run", data_dir=moved) == first
    write(moved / "audio" / "q0004.wav", tone(hertz=999))
    with pytest.raises(earmark.InputError, match="the audio of q0004"):
        earmark.run("mmsu", "random", tmp_path / "run", data_dir=moved)
    with pytest.raises(earmark.InputError, match="differs in data"):
        earmark.run("mmsu", "random", tmp_path / "run", data_dir=mmsu_folder(moved, 8))


def test_a_users_own_files_are_not_overwritten(data, tmp_path):
    write(tmp_path / "predictions.jsonl", "mine")
    with pytest.raises(earmark.InputError, match=r"no run\.json"):
        earmark.run("mmsu", "random", tmp_path, data_dir=data)


def test_a_newer_format_is_named(data, tmp_path, cli):
    write(tmp_path / "run.json", '{"format_version": 3}')
    assert "from a newer Earmark" in cli("score", "mmsu", tmp_path).err


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=40), st.integers(1, 45), st.integers(1, 5))
def test_a_limit_spreads_over_tasks_and_shards_divide_it(names, limit, shards):
    tasks = {str(number): name for number, name in enumerate(names)}
    examples = [Example({"uid": uid}, task) for uid, task in tasks.items()]

    def drawn(examples, shard=None):
        return [example.id for example in select(examples, limit, 0, shard)]

    chosen = drawn(examples)
    taken, held = Counter(tasks[uid] for uid in chosen), Counter(names)
    assert len(chosen) == min(limit, len(tasks))
    assert all(taken[name] >= min(held[name], max(taken.values()) - 1) for name in held)
    assert sorted(uid for index in range(shards) for uid in drawn(examples, [index, shards])) == sorted(chosen)
    assert set(drawn(examples[::-1])) == set(chosen)


@pytest.mark.parametrize("name", ["mmsu", "hpsu", "mhb", "humdial"])
def test_merged_shards_equal_a_single_run(tmp_path, cli, name):
    command = [
        "run",
        name,
        "--sample",
        "--model",
        "random",
        "--json",
        *(["--vad", "energy", "--limit", 5] if name == "humdial" else []),
    ]
    single, shards = cli(*command, "--out", tmp_path / "single").json, [tmp_path / str(index) for index in range(3)]
    for index, folder in enumerate(shards):
        cli(*command, "--shard", f"{index}/3", "--out", folder)
    assert cli("merge", *shards[::-1], "--out", tmp_path / "merged", "--json").json == single
    assert cli("score", name, *shards, "--json").json == single
    assert read_jsonl(tmp_path / "merged" / "predictions.jsonl") == read_jsonl(
        tmp_path / "single" / "predictions.jsonl"
    )
    assert cli(*command, "--out", tmp_path / "merged").json == single


def test_gaps_overlaps_and_strangers_among_shards(data, tmp_path, cli):
    for name, shard, seed in (("a", "0/2", 0), ("b", "1/2", 0), ("c", "1/3", 0), ("d", "1/2", 1), ("e", "0/3", 0)):
        earmark.run("mmsu", "random", tmp_path / name, data_dir=data, shard=shard, seed=seed)
    for names, message in (
        ("ce", "shard 2/3 is missing"),
        ("a", "shard 1/2 is missing"),
        ("abb", "overlap: 1/2"),
        ("ac", "overlap"),
        ("ad", "seed (0, then 1)"),
    ):
        outcome = cli("merge", *(tmp_path / name for name in names), "--out", tmp_path / "merged")
        assert outcome.status == 2 and message in outcome.err


@pytest.mark.extras
def test_ray_gives_a_single_processs_rows_though_a_worker_is_killed(tmp_path):
    model = """
import os, pathlib
def answer(uid, options):
    marker = pathlib.Path(__file__).with_name("killed")
    if uid == "q0020" and os.environ["KILL"] and not marker.exists():
        marker.write_text(str(os.getpid()))
        os.kill(os.getpid(), 9)
    return options[int(uid[1:]) % 4]
"""
    write(tmp_path / "mine.py", model)
    command = ["run", "mmsu", "--data", mmsu_folder(tmp_path / "data", 48), "--model", "python:mine:answer", "--json"]
    command += ["--model-version", "1"]
    single = commands.earmark(*command, "--out", "single", cwd=tmp_path, KILL="")
    expected = (tmp_path / "single" / "predictions.jsonl").read_text()
    shutil.copytree(tmp_path / "single", tmp_path / "spread")
    write(tmp_path / "spread" / "predictions.jsonl", "".join(expected.splitlines(keepends=True)[:5]))
    spread = commands.earmark(*command, "--out", "spread", "--ray", "--workers", 2, cwd=tmp_path, KILL="yes")
    assert spread.json == single.json and (tmp_path / "killed").exists()
    assert (tmp_path / "spread" / "predictions.jsonl").read_text() == expected


def test_a_run_folder_cannot_name_a_judge(data, tmp_path, endpoint):
    earmark.run("mmsu", lambda prompt: "unsure", tmp_path / "run", data_dir=data)
    manifest = json.loads((tmp_path / "run" / "run.json").read_text())
    write(
        tmp_path / "run" / "run.json",
        json.dumps({**manifest, "scoring": {"judge_model": "j", "judge_base_url": endpoint.url}}),
    )
    (tmp_path / "run" / "result.json").unlink()
    assert (earmark.score("mmsu", tmp_path / "run")["judge"], endpoint.calls) == (None, [])


def test_a_merged_run_remembers_that_a_later_shard_changed_its_model(data, tmp_path):
    for index in range(2):
        earmark.run("mmsu", "random", tmp_path / str(index), data_dir=data, shard=f"{index}/2", model_version="2")
    manifest = json.loads((tmp_path / "1" / "run.json").read_text())
    write(tmp_path / "1" / "run.json", json.dumps({**manifest, "is_edited": True}))
    merged = earmark.merge([tmp_path / "0", tmp_path / "1"], tmp_path / "merged")
    assert merged.run.manifest.is_edited and "altered" in [mark["code"] for mark in merged.marks]


@pytest.mark.parametrize(
    ("name", "config", "column"),
    [
        ("mmsu", None, "task_name"),
        ("hpsu", None, "sub-category"),
        ("mhb", None, "task_name"),
        ("mmar", None, "modality"),
        ("humdial", "emotion", "task"),
    ],
)
def test_a_task_is_kept_alike_in_a_run_and_in_its_score(tmp_path, name, config, column):
    rows = sample_rows(name, config)
    task = rows[-1][column]
    wanted = [row["uid"] for row in rows if row[column] == task]
    earmark.run(name, "random", tmp_path / "whole", config=config, sample=True)
    results = [
        earmark.run(name, "random", tmp_path / "one", config=config, sample=True, task=task.upper()),
        earmark.score(name, tmp_path / "whole", task=task),
    ]
    assert [[verdict.uid for verdict in result.verdicts] for result in results] == [wanted] * 2
    assert results[0]["score"] == results[1]["score"]
    assert all("partial" in marked(result) for result in results)
    assert len(earmark.score(name, tmp_path / "whole").verdicts) == len(rows)
    with pytest.raises(earmark.InputError, match=task):
        earmark.run(name, "random", tmp_path / "none", config=config, sample=True, task="juggling")


@pytest.mark.parametrize(("name", "more"), [("hpsu", {}), ("humdial", {"vad": "energy", "task": "pause"})])
def test_a_language_is_kept_and_broken_down(tmp_path, name, more):
    languages = Counter(row["language"] for row in sample_rows(name) if row.get("scenario") == more.get("task"))
    whole = earmark.run(name, "random", tmp_path / "whole", sample=True, by="language", **more)
    english = earmark.run(name, "random", tmp_path / "en", sample=True, language="en", **more)
    assert (len(english.verdicts), whole["by_language"].keys() >= languages.keys()) == (languages["en"], True)
    assert whole["by_language"]["en"]["n"] == english["metrics"][english["metric"]]["n"]


def test_data_without_languages_refuses_the_filter(data, tmp_path):
    with pytest.raises(earmark.InputError, match="no language en"):
        earmark.run("mmsu", "random", tmp_path / "run", data_dir=data, language="en")


def test_any_column_breaks_a_score_down(data, tmp_path):
    result = earmark.run("mmsu", lambda uid: "AB"[uid < "q0002"], tmp_path / "run", data_dir=data, by="question")
    assert [each["score"] for each in result["by_question"].values()] == [100] * 2 + [0] * 7
