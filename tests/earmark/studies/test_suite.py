import csv
import threading

import pytest

import earmark
from earmark.errors import UnsuitedError
from earmark.models import Reply
from earmark.models.registry import BACK_ENDS
from tests.support import commands
from tests.support.data import mmsu_folder, tone, write
from tests.support.servers import Endpoint, Raw


@pytest.fixture
def suite(tmp_path, cli, endpoint, monkeypatch):
    # The figures are slow to draw, and the demo's tests see them.
    monkeypatch.setattr("earmark.studies.suite.find_spec", lambda name: None)
    mmsu_folder(tmp_path / "data", 6)

    def run(text, *more):
        return cli(
            "suite", write(tmp_path / "suite.yaml", text.replace("URL", endpoint.url)), "--out", tmp_path / "out", *more
        )

    return run


def table(tmp_path):
    with (tmp_path / "out" / "table.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_whole_job_from_one_file(suite, tmp_path, endpoint):
    text = """
sample: true
limit: 4
models:
  Ours: {model: "openai:qwen", base_url: "URL"}
  Text only: {model: "openai:qwen", base_url: "URL", no_audio: true}
benchmarks:
  - mmsu
  - {benchmark: hpsu, config: [standard, positive, negative]}
  - mhb
"""
    assert (suite(text, "--dry-run", "--json").json["calls"], endpoint.calls) == (40, [])
    outcome = suite(text, "--json")
    assert (outcome.status, len(outcome.json["runs"]), len(endpoint.calls)) == (0, 10, 40)
    assert [row["model"] for row in table(tmp_path)] == ["Ours", "Text only (no audio)"]
    assert {path.name for path in (tmp_path / "out").iterdir()} >= {
        "table.tex",
        "methods.md",
        "report.html",
        "Ours",
        "Text-only",
    }
    assert outcome.err.count("bundled sample") == 1
    assert (suite(text, "--json").json, len(endpoint.calls)) == (outcome.json, 40)
    grown = suite(text.replace("benchmarks:", '  New: {model: "openai:new", base_url: "URL"}\nbenchmarks:'))
    assert {call.body["model"] for call in endpoint.calls[40:]} == {"new"}
    assert "New" in grown.out


def test_the_nearest_option_wins_and_others_go_where_they_apply(suite):
    text = """
sample: true
limit: 1
base-url: URL
language: zh
models: [random, {name: Far, model: "openai:m", limit: 2}]
benchmarks: [hpsu, {benchmark: mmsu, data: data, limit: 3}]
"""
    runs = suite(text, "--json").json["runs"]
    assert [(run["name"], run["n"], run["sample"]) for run in runs] == [
        ("random", 1, True),
        ("random", 3, False),
        ("Far", 2, True),
        ("Far", 3, False),
    ]
    assert list(runs[2]["by_language"]) == ["zh"]


def test_conditions(suite, tmp_path):
    text = """
data: data
models: {Guess: random}
benchmarks: [mmsu]
conditions:
  Clean:
  Noisy: {perturb: "noise:10"}
  Terse: {system_prompt: no}
"""
    assert suite(text, "--json").json["runs"][2]["setup"]["prompt"]["system"] == "no"
    assert [row["model"] for row in table(tmp_path)] == ["Guess", "Guess (noise:10)", "Guess, Terse (system prompt)"]


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        (2, "limt: 3", "Did you mean limit?"),
        (2, "limit: 0", "--limit"),
        (2, "sample: false", "also at line 1"),
        (2, "vad: energy", "applies to none of the runs"),
        (2, "perturb: reverb", "not a perturbation"),
        (8, "  - {benchmark: mhb, data: nowhere}", "does not exist"),
        (2, "api_key_env: EARMARK_NO_SUCH_KEY", "is not set"),
        (2, "judge_base_url: URL", "No judge is named"),
        (2, "\tlimit: 3", "not valid YAML"),
        (5, "  Two: gpt", "is not a model"),
        (5, "  Two: {limit: 3}", "names no `model`"),
        (5, "  Two: {model: random, device: cpu}", "applies to none"),
        (5, "  one: random", "share the folder"),
        (8, "  - mmsx", "No benchmark is called"),
        (8, "  - {benchmark: hpsu, config: [standard, evil]}", "no config 'evil'"),
        (8, "  - mmsu", "share the folder"),
    ],
)
def test_a_mistake_is_named_by_its_line_before_anything_runs(suite, endpoint, tmp_path, line, text, message):
    lines = [
        "sample: true",
        "",
        "models:",
        '  One: {model: "openai:m", base_url: "URL"}',
        "",
        "benchmarks:",
        "  - mmsu",
        "",
    ]
    lines[line - 1] = text
    outcome = suite("\n".join(lines))
    assert (outcome.status, endpoint.calls, (tmp_path / "out").exists()) == (2, [], False)
    assert f"suite.yaml, line {line}: " in outcome.err
    assert message in outcome.err


def test_a_broken_run_does_not_stop_the_rest_and_a_repeat_finishes_it(suite, endpoint, tmp_path):
    text = 'data: data\nmodels: {Far: {model: "openai:m", base_url: "URL"}, Guess: random}\nbenchmarks: [mmsu]'
    endpoint.reply = lambda call: Raw(401)
    outcome = suite(text, "--json")
    assert (outcome.status, [run["run"] for run in outcome.json["broken"]]) == (3, ["Far, MMSU"])
    assert [row["model"] for row in table(tmp_path)] == ["Guess"]
    endpoint.reply = lambda call: "B"
    assert (suite(text).status, len(table(tmp_path))) == (0, 2)


def test_a_pair_that_cannot_run_is_skipped_with_its_reason(suite):
    text = (
        "sample: true\nlimit: 1\nvad: energy\nmodels: [baseline, {model: "
        "random, no_audio: true}]\nbenchmarks: [mmsu, humdial]"
    )
    outcome = suite(text, "--json")
    assert (outcome.status, len(outcome.json["runs"])) == (0, 2)
    assert [
        "is not a model for" in outcome.json["skipped"][0]["reason"],
        "nothing but audio" in outcome.json["skipped"][1]["reason"],
    ] == [True] * 2


class Quiet:
    def process(self, chunk):
        return None


@pytest.mark.parametrize(
    ("benchmark", "model", "reason"),
    [
        ("humdial", lambda prompt, audio: "A", r"it takes \(prompt, audio\), and a duplex system is given only"),
        ("humdial", lambda prompt: "A", r"it takes \(prompt\)"),
        ("mmsu", Quiet, "it is a duplex system"),
    ],
)
def test_a_function_of_the_wrong_kind_is_unsuited_before_any_call(tmp_path, benchmark, model, reason):
    with pytest.raises(UnsuitedError, match=reason):
        earmark.run(benchmark, model, tmp_path / "run", sample=True)
    assert not (tmp_path / "run").exists()


def test_different_endpoints_run_side_by_side_each_with_its_key(suite, endpoint, monkeypatch):
    both = threading.Barrier(2)

    def meet(call):
        both.wait(60)
        return "B"

    monkeypatch.setenv("OTHER_KEY", "other-key")
    with Endpoint() as other:
        endpoint.reply = other.reply = meet
        models = '{A: {model: "openai:a", base_url: "URL"}, '
        models += f'B: {{model: "openai:b", base_url: "{other.url}", api_key_env: OTHER_KEY}}}}'
        outcome = suite(f"data: data\nlimit: 1\nretries: 0\nmodels: {models}\nbenchmarks: [mmsu]", "--json")
    assert [run["score"] for run in outcome.json["runs"]] == [100, 100]
    assert other.calls[0].headers["Authorization"] == "Bearer other-key"


def test_each_local_model_and_judge_is_loaded_once(suite, plug_in):
    events = []

    class Heavy(earmark.Model):
        form, roles, loads_weights = "heavy:WORD", frozenset({"chat", "judge"}), True

        @classmethod
        def open(cls, target, settings):
            events.append(f"open {target}")
            model = cls()
            model.word = target
            return model

        def answer(self, requests):
            return [Reply(self.word) for _ in requests]

        def retune(self, settings):
            return True

        def close(self):
            events.append(f"close {self.word}")

    plug_in(BACK_ENDS, "heavy", Heavy)
    benchmarks = "[mmsu, {benchmark: mhb, seed: 1}]"
    models = '{A: "heavy:hm", B: "heavy:er", Deaf: {model: "heavy:hm", no_audio: true}}'
    assert (
        suite(f'sample: true\nlimit: 1\njudge_model: "heavy:none"\nmodels: {models}\nbenchmarks: {benchmarks}').status
        == 0
    )
    assert events == ["open hm", "open none", "close hm", "open er", "close er", "close none"]


def test_from_python_the_runs_are_results(tmp_path):
    file = write(tmp_path / "s.yaml", "sample: true\nlimit: 2\nmodels: [random]\nbenchmarks: [mmsu]")
    with pytest.warns(earmark.EarmarkWarning, match="bundled sample"):
        assert len(earmark.suite(file, tmp_path / "out")["runs"][0].verdicts) == 2


def test_a_benchmark_file_is_found_beside_the_suite_and_takes_no_judge_that_it_has_no_use_for(
    suite, tmp_path, endpoint
):
    write(tmp_path / "sets" / "rows.csv", "audio,reference\nb.wav,b")
    write(tmp_path / "sets" / "b.wav", tone(0.1))
    write(tmp_path / "sets" / "words.yaml", "name: words\ntask: transcribe\ndata: rows.csv\nlanguage: en")
    text = """
judge_model: judge
judge_base_url: URL
models: [{model: "openai:m", base_url: "URL"}]
benchmarks: [sets/words.yaml, {benchmark: mmsu, data: data}]
"""
    endpoint.reply = lambda call: "B"
    runs = suite(text, "--json").json["runs"]
    assert [(run["metric"], run["score"], bool(run["judge"])) for run in runs] == [
        ("wer", 0, False),
        ("accuracy", 100, True),
    ]


def test_a_functions_runs_resume_only_if_the_user_vouches_for_it(suite, tmp_path):
    write(tmp_path / "vouched_for.py", "def answer():\n    return 'B'\n")
    text = 'data: data\nmodels: {Mine: "python:vouched_for:answer", Guess: random}\nbenchmarks: [mmsu]'
    flags = [[], [], ["--keep-replies", "--model-version", "1"], ["--model-version", "1"], ["--model-version", "2"]]
    assert [len(suite(text, "--json", *more).json["broken"]) for more in flags] == [0, 1, 0, 0, 1]
    assert suite(text.replace('Mine: "python:vouched_for:answer", ', ""), "--model-version", "1").status == 2


@pytest.mark.extras
def test_on_ray(tmp_path):
    write(tmp_path / "s.yaml", "sample: true\nmodels: [random]\nbenchmarks: [mmsu]")
    plain, spread = (
        commands.earmark("suite", "s.yaml", "--json", *more, cwd=tmp_path).json["runs"]
        for more in (["--out", "a"], ["--out", "b", "--ray", "--workers", 1])
    )
    assert spread == plain


def test_a_text_only_model_skips_the_noise(suite):
    text = (
        "data: data\nmodels: [{model: random, no_audio: true}]\nbenchmarks: "
        '[mmsu]\nconditions: {A: , B: {perturb: "noise:5"}}'
    )
    assert [len(suite(text, "--json").json[key]) for key in ("runs", "skipped")] == [1, 1]


def test_the_nearest_way_of_naming_the_data_wins(suite):
    text = "data: data\nmodels: [{model: random, sample: true}]\nbenchmarks: [{benchmark: mmsu, data: data}]"
    assert suite(text, "--json").json["runs"][0]["sample"] is False
