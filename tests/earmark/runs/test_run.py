import json
import shutil
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark.evaluation import spilling
from earmark.runs.plan import select
from tests.support import commands
from tests.support.data import mmsu_folder, question, read_jsonl, tone, write


@pytest.fixture
def data(tmp_path):
    return mmsu_folder(tmp_path / "data", 9)


def test_the_run_folder(data, tmp_path):
    result = earmark.run(
        "mmsu", lambda prompt, audio: "B" if len(audio["array"]) == 3200 else "A", tmp_path / "run", data_dir=data
    )
    manifest = json.loads((tmp_path / "run" / "run.json").read_text())
    assert result["score"] == 100 and json.loads((tmp_path / "run" / "result.json").read_text()) == result
    assert (manifest["format_version"], manifest["data"]["rows"]) == (1, 9)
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
    write(tmp_path / "run.json", '{"format_version": 2}')
    assert "from a newer Earmark" in cli("score", "mmsu", tmp_path).err


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=40), st.integers(1, 45), st.integers(1, 5))
def test_a_limit_spreads_over_tasks_and_shards_divide_it(names, limit, shards):
    tasks = {str(number): name for number, name in enumerate(names)}
    chosen = select(tasks, limit, 0, None)
    taken, held = Counter(tasks[uid] for uid in chosen), Counter(names)
    assert len(chosen) == min(limit, len(tasks))
    assert all(taken[name] >= min(held[name], max(taken.values()) - 1) for name in held)
    assert sorted(uid for index in range(shards) for uid in select(tasks, limit, 0, [index, shards])) == sorted(chosen)
    assert set(select(dict(reversed(tasks.items())), limit, 0, None)) == set(chosen)


@pytest.mark.parametrize("name", ["mmsu", "hpsu", "mhb", "humdial"])
def test_merged_shards_equal_a_single_run(tmp_path, cli, name):
    command = [
        "run",
        name,
        "--sample",
        "--model",
        "random",
        "--json",
        *(["--vad", "energy"] if name == "humdial" else []),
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
        ("ad", "differ in seed"),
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
    assert (earmark.score("mmsu", tmp_path / "run")["judge"], endpoint.calls) == (None, [])


@pytest.mark.parametrize(("name", "more"), [("mmsu", {"perturb": "shuffle"}), ("hpsu", {"max_calls": 20}), ("mhb", {})])
def test_a_long_run_scored_in_pieces_gives_the_same_result(tmp_path, monkeypatch, name, more):
    def model(uid, options):
        return ("Hmm.", options[0], {"error": "down"})[sum(uid.encode()) % 3]

    def run(out):
        judge = lambda fields: {key: values[0] for key, values in fields.items()}  # noqa: E731
        return earmark.run(name, model, tmp_path / out, sample=True, judge_model=judge, **more)

    whole = run("whole")
    monkeypatch.setattr(spilling, "LONG_RUN", 0)
    monkeypatch.setattr(spilling, "ROWS_PER_PIECE", 7)
    pieced = run("pieced")
    assert not isinstance(pieced.verdicts[0].row, dict)
    assert {**pieced, "judge": None} == {**whole, "judge": None}
    assert pieced.to_pandas().equals(whole.to_pandas())
    assert (
        read_jsonl(tmp_path / "pieced" / "verdicts.jsonl")[1:] == read_jsonl(tmp_path / "whole" / "verdicts.jsonl")[1:]
    )
