"""A result says what produced it."""

import copy
import json
import pickle
import shlex
from datetime import datetime
from functools import partial

import pytest
import yaml

import earmark
from tests.support.data import choices_folder, hpsu_record, mmsu_folder, question, write, write_jsonl
from tests.support.grading import marked
from tests.support.servers import Raw


@pytest.fixture
def data(tmp_path):
    return mmsu_folder(tmp_path / "data", 6)


@pytest.fixture
def run(data, tmp_path):
    return lambda out, model="random", **settings: earmark.run("mmsu", model, tmp_path / out, data_dir=data, **settings)


def test_signatures_are_equal_whichever_the_model(run, endpoint):
    results = [run("a"), run("b", lambda: "B"), run("c", "openai:m", base_url=endpoint.url), run("d", seed=3, name="x")]
    assert len({result["signature"] for result in results}) == 1
    assert results[0]["signature"].startswith("mmsu|config:default|data:")


def test_whatever_can_change_the_number_changes_the_signature(run, data, endpoint):
    changes = [
        {}, {"max_seconds": 0.01}, {"max_seconds": 0.02}, {"min_seconds": 1}, {"sampling_rate": 8000},
        {"no_audio": True},
        {"prompt_template": "{{ question }}"}, {"system_prompt": "Be brief."}, {"limit": 3}, {"limit": 3, "seed": 1},
        {"perturb": "noise:5"}, {"perturb": "noise:5", "seed": 1}, {"perturb": "shuffle"},
        {"judge_model": lambda: "A"}, {"judge_model": lambda: "A", "judge": "all"},
    ]  # fmt: skip
    signatures = [run(str(number), lambda: "A", **change)["signature"] for number, change in enumerate(changes)]
    signatures.append(run("warm", "openai:m", base_url=endpoint.url, temperature=1)["signature"])
    mmsu_folder(data, 6, seconds=0.3)
    signatures.append(run("other audio")["signature"])
    assert len(set(signatures)) == len(signatures)


def test_an_altered_setup_is_labelled_wherever_the_run_is_shown(run, cli, tmp_path):
    run("plain")
    result = run("cut", max_seconds=0.01, system_prompt="Hi.", name="Ours")
    label = "Ours (audio cut to 0.01 s, system prompt)"
    assert (result["name"], result["setup"]["audio"]) == ("Ours", {"max_seconds": 0.01})
    assert label in cli("score", "mmsu", tmp_path / "cut").out
    assert label in cli("compare", tmp_path / "plain", tmp_path / "cut").out
    assert label in earmark.report(tmp_path / "cut", tmp_path / "r.html").read_text()
    assert label in repr(result)


@pytest.mark.parametrize(
    ("reply", "settings", "codes", "is_rankable"),
    [
        (lambda: "A", {}, set(), True),
        (lambda: "A", {"prompt_template": "{{ prompt }}!"}, set(), True),
        (lambda: "Hmm.", {}, {"unread"}, True),
        (lambda: "A", {"min_seconds": 1}, {"altered"}, False),
        (lambda: "A", {"no_audio": True}, {"altered"}, False),
        (lambda: "A", {"perturb": "shuffle"}, {"altered"}, False),
        (lambda: "A", {"limit": 2}, {"partial"}, False),
        (lambda: "A", {"shard": "0/2"}, {"partial"}, False),
        (lambda: "A", {"max_calls": 2}, {"incomplete"}, False),
        (lambda uid: {"error": "down"} if uid == "1" else "A", {}, {"incomplete"}, False),
    ],
)
def test_marks_decide_whether_a_run_is_ranked(tmp_path, reply, settings, codes, is_rankable):
    result = earmark.run("choices", reply, tmp_path / "run", data_dir=choices_folder(tmp_path / "set"), **settings)
    assert (marked(result), result["setup"]["is_rankable"]) == (codes, is_rankable)
    assert result["warnings"] == [mark["text"] for mark in result.marks]


def test_the_sample_is_marked(tmp_path):
    result = earmark.run("mmau", "random", tmp_path, sample=True)
    assert (marked(result), result["setup"]["is_rankable"]) == ({"sample"}, False)


def test_a_remembered_option_is_marked_and_can_be_turned_off(cli, tmp_path):
    record = hpsu_record(choice=["uncertain", "calm"], answer="inquisitive", attributes="", metric="SC_notype_eval")
    write(tmp_path / "data" / "HPSU_data.json", json.dumps([record]))
    settings = {"data_dir": tmp_path / "data", "no_audio": True, "alias_inquisitive": True}
    aliased = earmark.run("hpsu", lambda: "A", tmp_path / "run", **settings)
    assert (aliased["score"], aliased["setup"]["altered"]) == (100, ["no audio", "alias inquisitive"])
    assert earmark.score("hpsu", tmp_path / "run")["score"] == 100
    assert earmark.score("hpsu", tmp_path / "run", alias_inquisitive=False)["score"] == 0
    assert cli("score", "hpsu", tmp_path / "run", "--no-alias-inquisitive", "--json").json["score"] == 0


def test_runs_of_one_model_have_distinct_names(run, tmp_path):
    run("a/mmsu"), run("b/mmsu")
    names = earmark.compare(tmp_path / "a/mmsu", tmp_path / "b/mmsu")["runs"]
    assert names == {"a": "random [a]", "b": "random [b]"}
    page = earmark.report([tmp_path / "a/mmsu", tmp_path / "b/mmsu"], tmp_path / "r.html").read_text()
    assert all(name in page for name in names.values())


def test_files_of_one_name_have_distinct_names(data, tmp_path):
    paths = [write_jsonl(tmp_path / name / "predictions.jsonl", [question(response="B")]) for name in ("qwen", "kimi")]
    assert earmark.compare(*paths, benchmark="mmsu", data_dir=data)["runs"] == {
        "a": "predictions [qwen]",
        "b": "predictions [kimi]",
    }


def test_a_name_outlasts_a_resume_and_does_not_block_one(run):
    assert [run("a", **named)["name"] for named in ({"name": "One"}, {}, {"name": "Two"})] == ["One", "One", "Two"]


def test_run_json_keeps_its_history_and_no_secret(run, endpoint, tmp_path, cli):
    def served(name):
        choice = {"message": {"role": "assistant", "content": "B"}, "finish_reason": "stop"}
        endpoint.reply = lambda call: Raw(body={"model": name, "system_fingerprint": "fp_1", "choices": [choice]})

    address = endpoint.url.replace("//", "//me:hunter2@")
    resume = partial(run, "a", "openai:m", base_url=address, api_key="sk-hunter2", max_tokens=9)
    served("m-2026-01")
    resume(limit=2)
    result = resume()
    text = (tmp_path / "a" / "run.json").read_text()
    first, second = json.loads(text)["history"]
    assert "hunter2" not in text
    assert datetime.fromisoformat(first["started"]) <= datetime.fromisoformat(second["ended"])
    assert (first["decoding"]["max_tokens"], first["decoding"]["temperature"]) == (9, 0)
    assert first["served"] == {"model": "m-2026-01", "system_fingerprint": "fp_1"}
    assert first["libraries"].keys() >= {"earmark", "python", "numpy"}
    assert cli(*shlex.split(second["command"])[1:], "--json").json == result


@pytest.mark.parametrize("call", ["run", "score", "compare"])
def test_python_raises_a_results_warnings(run, tmp_path, call):
    def flaky(uid):
        return "B" if uid < "q0002" else 1 / 0

    run("a", flaky, model_version="1")
    calls = {
        "run": lambda: run("a", flaky, model_version="1"),
        "score": lambda: earmark.score("mmsu", tmp_path / "a"),
        "compare": lambda: earmark.compare(tmp_path / "a", tmp_path / "a"),
    }
    with pytest.warns(earmark.EarmarkWarning, match="Incomplete: 4 rows") as raised:
        calls[call]()
    assert raised[0].filename == __file__


class TestAResultInPython:
    @pytest.fixture
    def result(self, run):
        return run("a", lambda uid: {"q0000": "Hmm.", "q0001": "A"}.get(uid, "B"), name="<i>")

    def test_it_is_a_plain_dict_to_other_programs(self, result):
        copies = [
            json.loads(json.dumps(result)),
            yaml.safe_load(yaml.safe_dump(dict(result))),
            pickle.loads(pickle.dumps(result)),
            copy.deepcopy(result),
        ]
        assert [(type(each), each) for each in copies] == [(dict, result)] * 4

    def test_its_repr_is_short(self, result):
        assert repr(result) == "<Result MMSU, <i>: accuracy=66.67 (30.00 to 90.32) [partial, unread], n=6>"

    def test_its_html_keeps_text_as_text(self, result):
        assert '<td style="text-align:left">&lt;i&gt;</td>' in result._repr_html_()

    def test_its_verdicts(self, result):
        assert [verdict.read for verdict in result.verdicts[:3]] == [None, "cat", "dog"]
        assert result.to_pandas()["points"].tolist() == [0, 0, 1, 1, 1, 1]

    def test_flat_is_numbers_alone(self, result):
        flat = result.flat("mmsu/")
        assert {type(value) for value in flat.values()} == {int, float}
        assert (flat["mmsu/by_task/idiom_reasoning/score"], flat["mmsu/ci95_low"]) == (100, result["ci95"][0])


def test_unread_rows_are_told_apart(tmp_path):
    replies = ["Hmm.", "A or B", "", "Let me think about", "I'm sorry, I can't listen to audio.", "B"]
    rows = [
        question(n, response=reply, finish_reason="length" if n == 3 else "stop") for n, reply in enumerate(replies)
    ]
    result = earmark.score("mmsu", write_jsonl(tmp_path / "p.jsonl", rows))
    assert result["unread_by_kind"] == {
        "no_option": 1,
        "several": 1,
        "empty": 1,
        "cut_off": 1,
        "refused": 1,
        "blocked": 0,
        "input_rejected": 0,
    }
    assert "unread" in marked(result)
