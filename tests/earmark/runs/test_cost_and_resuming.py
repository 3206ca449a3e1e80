import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from datasets import Audio, load_dataset

import earmark
from tests.support.data import copy_sample, mmsu_folder, read_jsonl, tone, write
from tests.support.grading import marked
from tests.support.servers import Raw, completion


@pytest.fixture
def data(tmp_path):
    return mmsu_folder(tmp_path / "data", 9, seconds=2)


@pytest.fixture
def run(cli, data, tmp_path, endpoint):
    endpoint.reply = lambda call: completion("B", {"prompt_tokens": 150, "completion_tokens": 2})
    words = [
        "run",
        "mmsu",
        "--data",
        data,
        "--model",
        "openai:m",
        "--base-url",
        endpoint.url,
        "--out",
        tmp_path / "run",
    ]
    return lambda *more: cli(*words, "--json", *more)


def test_a_dry_run_sends_and_writes_nothing(run, endpoint, tmp_path):
    cost = run("--dry-run").json
    assert (cost["calls"], cost["audio_hours"]) == (9, pytest.approx(18 / 3600))
    assert 18 * 25 < cost["estimated_tokens"] < 18 * 25 + 9 * 50
    assert (endpoint.calls, (tmp_path / "run").exists()) == ([], False)


def test_a_dry_run_counts_only_what_is_left_as_it_would_be_sent(run):
    run("--limit", 3, "--max-seconds", 1)
    cost = run("--dry-run", "--max-seconds", 1).json
    assert (cost["reused"], cost["calls"], cost["audio_hours"]) == (3, 6, pytest.approx(6 / 3600))


def test_a_dry_run_counts_each_turn_of_a_conversation(tmp_path):
    assert earmark.run("humdial", "random", tmp_path, config="emotion", sample=True, dry_run=True)["calls"] == 24


def test_max_calls_stops_resumably(run, endpoint):
    stopped = run("--max-calls", 4)
    assert (stopped.status, stopped.json["n"], stopped.json["failed"], len(endpoint.calls)) == (3, 4, 5, 4)
    finished = run()
    assert (finished.status, len(endpoint.calls)) == (0, 9)
    assert finished.json["usage"] == {
        "calls": 9,
        "prompt_tokens": 1350,
        "completion_tokens": 18,
        "audio_tokens": 0,
        "audio_seconds": 18,
    }


def test_a_pilot_grows_into_the_full_run(run, endpoint):
    assert [run(*more).json["n"] for more in (["--limit", 2], ["--limit", 5], [])] == [2, 5, 9]
    assert len(endpoint.calls) == 9


@pytest.mark.parametrize("limit", [None, 6])
def test_an_mhb_run_grows_when_another_task_is_rebuilt(tmp_path, limit):
    data, asked = copy_sample("mhb", tmp_path), []
    [task] = data.glob("*Yaseen*")
    aside = task.rename(tmp_path / "aside")

    def model(uid, options):
        asked.append(uid)
        return options[0]

    before = earmark.run("mhb", model, tmp_path / "run", data_dir=data, limit=limit, model_version="1")
    aside.rename(task)
    after = earmark.run("mhb", model, tmp_path / "run", data_dir=data, model_version="1")
    assert ("Yaseen" in before["by_task"], after["by_task"]["Yaseen"]["n"]) == (False, 5)
    assert len(asked) == after["n"]


def test_grown_data_with_a_changed_row_is_refused(run, data):
    run()
    questions = mmsu_folder(data, 10, seconds=2) / "question" / "mmsu.jsonl"
    write(questions, questions.read_text().replace("Question 3?", "Another?"))
    assert "differs in data" in run().err


def test_failed_rows_can_count_as_wrong(run, endpoint, cli, tmp_path):
    endpoint.reply = lambda call: Raw(503) if "Question 0" in call.text else "B"
    assert run("--retries", 0, "--max-calls", 6, "--concurrency", 1).json["failed"] == 4
    outcome = cli("score", "mmsu", tmp_path / "run", "--failed", "wrong", "--json")
    assert (outcome.status, outcome.json["n"], round(outcome.json["score"])) == (0, 9, 56)
    assert (outcome.json["failed_as_wrong"], marked(outcome.json)) == (4, {"partial", "altered"})
    assert "failed:wrong" in outcome.json["signature"]


def test_an_unfinished_run_never_exits_0_even_if_nobody_reads_it(data, tmp_path):
    words = ["run", "mmsu", "--data", data, "--model", "random", "--max-calls", 2, "--out", tmp_path / "run"]
    with subprocess.Popen([sys.executable, "-m", "earmark", *map(str, words)], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 3


class Speaker:
    """Answers aloud, and fails the turns that it is told to."""

    def __init__(self):
        self.asked, self.failing = [], set()

    def __call__(self, uid, audio):
        if uid[-1] in self.failing:
            raise ValueError("down")
        self.asked.append(uid[-1])
        return {"text": "I see.", "audio": {"array": np.full(160, 0.1), "sampling_rate": 16_000}}


@pytest.fixture
def converse(tmp_path):
    data, speaker = copy_sample("humdial/emotion", tmp_path), Speaker()

    def run():
        settings = {"config": "emotion", "data_dir": data, "limit": 1, "model_version": "1"}
        return earmark.run("humdial", speaker, tmp_path / "run", **settings)

    return run, speaker, data


def test_a_run_that_lost_its_audio_repairs_itself(converse, tmp_path):
    run, speaker, _ = converse
    run()
    shutil.rmtree(tmp_path / "run" / "audio")
    run()
    assert (speaker.asked, len(list((tmp_path / "run" / "audio").iterdir()))) == ([*"12341234"], 4)


@pytest.mark.parametrize(("is_changed", "asked"), [(False, "1234"), (True, "121234")])
def test_kept_turns_answer_only_for_the_same_audio(converse, is_changed, asked):
    run, speaker, data = converse
    speaker.failing.add("3")
    assert run()["failed"] == 1
    speaker.failing.clear()
    for path in data.rglob("*_1.wav") if is_changed else ():
        write(path, tone())
    run()
    assert "".join(speaker.asked) == asked


def test_kept_turns_without_their_manifest_are_not_taken_over(converse, tmp_path):
    converse[0]()
    for name in ("run.json", "predictions.jsonl", "result.json", "verdicts.jsonl"):
        (tmp_path / "run" / name).unlink()
    with pytest.raises(earmark.InputError, match=r"no run\.json"):
        converse[0]()


def test_a_reply_that_is_only_speech_is_transcribed(data, tmp_path, endpoint):
    def speaks():
        return {"audio": {"array": np.full(1600, 0.1), "sampling_rate": 16_000}}

    endpoint.reply = lambda call: Raw(body={"text": "dog", "words": [{"word": "dog", "start": 0, "end": 0.1}]})
    deaf = earmark.run("mmsu", speaks, tmp_path / "run", data_dir=data)
    assert (deaf["failed"], "add --asr" in deaf.verdicts[0].reason) == (9, True)
    result = earmark.run("mmsu", speaks, tmp_path / "run", data_dir=data, asr="openai:w", asr_base_url=endpoint.url)
    assert (result["score"], result["setup"]["model"]["asr"]) == (100, "openai:w")


@pytest.mark.usefixtures("registered")
class TestRunningOnADataset:
    @pytest.mark.parametrize(
        ("name", "config"),
        [("mmsu", None), ("hpsu", "negative"), ("mhb", None), ("humdial", "duplex"), ("humdial", "emotion")],
    )
    def test_it_scores_as_the_benchmark_does(self, tmp_path, name, config):
        settings = {"limit": 4, **({"vad": "energy"} if config == "duplex" else {})}
        given = earmark.run(load_dataset(name, config, sample=True), "random", tmp_path / "a", **settings)
        named = earmark.run(name, "random", tmp_path / "b", config=config, sample=True, **settings)
        assert [each | {"prediction": 0} for each in given.records()] == [
            each | {"prediction": 0} for each in named.records()
        ]
        assert (given["config"], given["sample"]) == (named["config"], True)

    def test_its_own_rows_prompts_and_rate_are_used_and_labelled(self, data, tmp_path):
        rows = load_dataset("mmsu", data_dir=data, split="test").select([1, 5])
        rows = rows.map(lambda prompt: {"prompt": "Quick! " + prompt}, input_columns="prompt")

        def model(prompt, audio):
            return "B" if (prompt[:6], audio["sampling_rate"]) == ("Quick!", 8000) else "A"

        result = earmark.run(rows.cast_column("audio", Audio(sampling_rate=8000)), model, tmp_path / "run")
        assert (result["score"], result["setup"]["altered"]) == (100, ["resampled to 8000 Hz", "own prompt"])
        assert [row["uid"] for row in read_jsonl(tmp_path / "run" / "predictions.jsonl")] == ["q0001", "q0005"]
        assert json.loads(json.dumps(earmark.score("mmsu", tmp_path / "run"))) == result

    def test_a_stream_is_refused(self, tmp_path):
        with pytest.raises(earmark.InputError, match="without streaming"):
            earmark.run(load_dataset("mmsu", sample=True, split="test", streaming=True), "random", tmp_path)

    def test_a_transform_is_refused(self, tmp_path):
        rows = load_dataset("mmsu", sample=True, split="test").with_transform(dict)
        with pytest.raises(earmark.InputError, match="has a transform"):
            earmark.run(rows, "random", tmp_path)

    def test_a_selection_is_partial_and_can_grow(self, tmp_path):
        write(tmp_path / "set" / "a.wav", tone())
        write(
            tmp_path / "set" / "manifest.csv",
            "audio,question,option_a,option_b,answer\n" + "a.wav,Pitch?,low,high,low\n" * 4,
        )
        rows = load_dataset("choices", data_dir=tmp_path / "set", split="test")
        rows = rows.map(lambda prompt: {"prompt": prompt + "!"}, input_columns="prompt")
        assert [earmark.run(rows.select(range(n)), "random", tmp_path / "run")["partial"] for n in (2, 4)] == [
            True,
            False,
        ]


def test_a_dry_run_finds_a_function_that_does_not_fit(tmp_path):
    with pytest.raises(earmark.InputError, match="does not supply"):
        earmark.run("mmsu", lambda x, y: "A", tmp_path, sample=True, dry_run=True)


def test_a_key_among_the_generation_settings_is_not_stored(run, tmp_path):
    outcome = run("--generation", '{"extra_headers": {"x-api-key": "hunter2"}}')
    assert "hunter2" not in outcome.out + "".join(path.read_text() for path in (tmp_path / "run").iterdir())


def test_a_server_that_discards_audio_stops_the_run_early(cli, endpoint, tmp_path):
    endpoint.reply = lambda call: completion("B", {"prompt_tokens": len(call.text) // 4, "completion_tokens": 1})
    data = mmsu_folder(tmp_path / "long", 60, seconds=1.5)
    words = ["run", "mmsu", "--data", data, "--model", "openai:m", "--base-url", endpoint.url, "--concurrency", 1]
    outcome = cli(*words, "--out", tmp_path / "run")
    assert (outcome.status, outcome.out, len(endpoint.calls)) == (2, "", 32)
    assert (cli(*words, "--out", tmp_path / "run").status, len(endpoint.calls)) == (2, 32)
    assert "altered" in marked(earmark.score("mmsu", tmp_path / "run"))
    assert cli(*words, "--limit", 4, "--out", tmp_path / "pilot").status == 2
