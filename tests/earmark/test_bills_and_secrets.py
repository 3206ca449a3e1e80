"""No default leaks a key, runs up a bill, mixes two judges or overwrites somebody's file."""

import base64
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

import earmark
from earmark.errors import InputError, NotTriedError
from earmark.models.duplex.speech import RATE
from earmark.models.duplex.transcription import Transcriber
from earmark.redaction import without_secrets
from earmark.runs.spec import RunSpec
from tests.support.data import write, write_jsonl
from tests.support.servers import Endpoint, Raw, completion

KEY = "sk-made-up-4f9c2e71"
SAMPLE = ("mmsu", "--sample")
VAGUE = "Hard to say."


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def other():
    with Endpoint() as server:
        server.reply = lambda call: {"choice": "A"}
        yield server


def replies(tmp_path, count, reply, name="p.jsonl"):
    rows = [
        {"id": f"q{n}", "question": f"Item {n}?", "choices": ["cat", "dog", "cow", "hen"], "answer": "ABCD"[n % 4]}
        for n in range(count)
    ]
    return write_jsonl(tmp_path / name, [{**row, "prediction": reply(n)} for n, row in enumerate(rows)])


def judged_by(server):
    return "--judge-model", "j", "--judge-base-url", server.url


def everything(folder, *outcomes):
    files = [path.read_bytes().decode(errors="replace") for path in folder.rglob("*") if path.is_file()]
    return "\n".join([*files, *map(repr, outcomes)])


def shared(cli, tmp_path, *run):
    """All that a run, its report and its methods leave on disk and in the terminal."""
    outcomes = [
        cli("run", *SAMPLE, "--limit", 4, "--retries", 0, "--out", "r", *run),
        cli("report", "r", "--out", "r.html", "--audio-budget", 0),
        cli("table", "r", "--out", "t.md", "--methods", "m.md"),
    ]
    assert (tmp_path / "r" / "run.json").exists()
    return everything(tmp_path, *outcomes)


def test_a_key_in_a_functions_error_is_hidden(tmp_path, monkeypatch):
    def raises(prompt):
        monkeypatch.setenv("LATE_API_KEY", KEY + "-late")
        raise RuntimeError(f"401 for url /v1?key={KEY}-late")

    with pytest.warns(Warning) as said:
        result = earmark.run("mmsu", raises, "r", sample=True, limit=2)
    assert result["failed"] == 2
    assert KEY not in everything(tmp_path, result, *(each.message for each in said))


@pytest.mark.parametrize("generation", [{"extra_headers": {"X-Token": "S3cr"}}, {"hf_token": "S3cr"}])
def test_a_secret_among_the_generation_settings_is_hidden(cli, tmp_path, endpoint, generation):
    run = ("--model", "openai:m", "--base-url", endpoint.url, "--generation", json.dumps(generation))
    assert "S3cr" not in shared(cli, tmp_path, *run)


def test_a_header_that_an_earlier_release_stored_goes_no_further(cli, tmp_path, endpoint):
    generation = {"extra_headers": {"X-Team": "S3cr"}}
    earmark.run("mmsu", "openai:m", "r", sample=True, limit=4, base_url=endpoint.url, generation=generation)
    stored = json.loads((tmp_path / "r" / "run.json").read_text().replace("[secret]", "S3cr"))
    write(tmp_path / "r" / "run.json", json.dumps({**stored, "format_version": 1}))
    assert "S3cr" in stored["history"][0]["command"]
    outcomes = [
        cli("score", "mmsu", "r", "--out", "new/r"),
        cli("table", "r", "--out", "new/t.md", "--methods", "new/m.md"),
    ]
    written = everything(tmp_path / "new", *outcomes)
    assert ("S3cr" in written, "X-Team" in (tmp_path / "new" / "m.md").read_text()) == (False, True)


@pytest.mark.parametrize("form", ["http://me:{key}@{at} ", "HTTP://me:{key}@{at}", "http://{at}?auth={key}"])
def test_a_password_in_an_address_is_hidden_though_the_server_echoes_it(cli, tmp_path, endpoint, form):
    key = f"pw-{len(form)}-{form[:4]}-made-up"
    endpoint.reply = lambda call: Raw(500, {"error": f"{call.headers['Authorization']} {endpoint.targets[-1]}"})
    url = form.format(key=key, at=endpoint.url.removeprefix("http://"))
    text = shared(cli, tmp_path, "--model", "openai:m", "--base-url", url)
    assert endpoint.calls
    assert key not in text
    assert base64.b64encode(f"me:{key}".encode()).decode() not in text


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("me:pw@localhost:8000/v1", "localhost:8000/v1"),
        ("realtime:wss://me:pw@host/v1?api-version=1&sig=x", "realtime:wss://host/v1?api-version=1"),
        ("hf:org/model@main", "hf:org/model@main"),
        ({"max_tokens": 5, "eos_token": "</s>"}, {"max_tokens": 5, "eos_token": "</s>"}),
    ],
)
def test_only_the_secret_part_of_a_setting_is_dropped(given, kept):
    assert without_secrets(given) == kept


def test_a_key_typed_in_the_wrong_place_is_not_echoed(cli, tmp_path):
    typed = "sk-typed-0a1b2c3d"
    suite = write(tmp_path / "s.yaml", f"models: [{{model: 'openai:m', api_key_env: {typed}}}]\nbenchmarks: [mmsu]\n")
    run = ("run", *SAMPLE, "--model", "openai:m", "--out", "r")
    for words in [
        ("suite", suite, "--out", "s"),
        (*run, "--api-key", typed),
        (*run, "--generation", f'{{"api_key": "{typed}"'),
    ]:
        outcome = cli(*words)
        assert outcome.status == 2
        assert typed not in repr(outcome)


def test_a_stand_in_for_a_key_leaves_replies_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "anything")
    earmark.run("mmsu", lambda prompt: "A, if anything", "r", sample=True, limit=2)
    assert "A, if anything" in (tmp_path / "r" / "predictions.jsonl").read_text()


def keys(server):
    return {call.headers["Authorization"] for call in server.calls}


def test_a_key_goes_only_to_its_own_server(cli, endpoint, other, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    endpoint.reply = lambda call: {"choice": "A"} if call.fields else VAGUE
    run = ("run", *SAMPLE, "--limit", 2, "--model", "openai:m", "--base-url", endpoint.url)
    assert cli(*run, "--out", "a", *judged_by(other)).status == 0
    assert cli(*run, "--out", "b", *judged_by(endpoint)).status == 0
    assert (keys(endpoint), keys(other)) == ({f"Bearer {KEY}"}, {"Bearer none"})
    monkeypatch.setenv("EARMARK_JUDGE_API_KEY", "judges-own-1")
    cli(*run, "--out", "c", *judged_by(other), "--judge-version", 2)
    assert keys(other) == {"Bearer none", "Bearer judges-own-1"}


def test_the_cap_covers_the_model_and_the_judge(cli, endpoint, other):
    endpoint.reply = lambda call: VAGUE
    run = ("run", *SAMPLE, "--limit", 6, "--model", "openai:m", "--base-url", endpoint.url, "--out", "r")
    assert cli(*run, *judged_by(other), "--max-calls", 8).status == 3
    assert (len(endpoint.calls), len(other.calls)) == (6, 2)
    assert cli("score", "mmsu", "r", *judged_by(other), "--max-calls", 3).status == 3
    assert len(other.calls) == 5
    assert cli(*run, *judged_by(other), "--max-calls", 8).status == 0
    assert (len(endpoint.calls), len(other.calls)) == (6, 6)


def test_a_recogniser_shares_the_cap_and_not_the_key(endpoint, other, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    other.reply = lambda call: Raw(body={"text": "hi", "words": [{"word": "hi", "start": 0.1, "end": 0.3}]})
    spec = RunSpec.parse("mmsu", "openai:m", "r", base_url=endpoint.url, max_calls=2)
    recogniser = Transcriber("openai:whisper", other.url, spec.scoring.calls)
    with closing(recogniser), pytest.raises(NotTriedError):
        recogniser.words(np.linspace(0, 0.5, 3 * RATE, dtype="float32"), [(0, 1), (1, 2), (2, 3)], "en")
    assert (len(other.calls), spec.calls.budget.spent, keys(other)) == (2, 2, {"Bearer none"})


def suite_of(tmp_path, endpoint, models, top=""):
    listed = f"models: {json.dumps(models)}\nbenchmarks: [{{benchmark: mmsu, sample: true, limit: 4}}]\n"
    return write(tmp_path / "s.yaml", f"base_url: {endpoint.url}\n{top}\n{listed}")


def test_the_cap_covers_a_suite(cli, tmp_path, endpoint):
    file = suite_of(tmp_path, endpoint, {name: f"openai:{name}" for name in "abc"}, "max_calls: 5")
    assert (cli("suite", file, "--out", "s").status, len(endpoint.calls)) == (3, 5)
    assert (cli("suite", file, "--out", "s", "--max-calls", 7).status, len(endpoint.calls)) == (0, 12)
    file = suite_of(tmp_path, endpoint, {"a": {"model": "openai:a", "max_calls": 1}})
    assert cli("suite", file, "--out", "t").status == 2


def test_the_cap_covers_a_diagnosis(cli, endpoint):
    words = ("diagnose", *SAMPLE, "--limit", 4, "--model", "openai:m", "--base-url", endpoint.url, "--out", "d")
    assert (cli(*words, "--max-calls", 6).status, len(endpoint.calls)) == (3, 6)


def test_a_renamed_model_is_not_paid_for_twice(cli, tmp_path, endpoint):
    assert cli("suite", suite_of(tmp_path, endpoint, {"Old": "openai:a"}), "--out", "s").status == 0
    renamed = suite_of(tmp_path, endpoint, {"New": "openai:a"})
    assert (cli("suite", renamed, "--out", "s").status, len(endpoint.calls)) == (2, 4)
    (tmp_path / "s" / "Old").rename(tmp_path / "s" / "New")
    assert (cli("suite", renamed, "--out", "s").status, len(endpoint.calls)) == (0, 4)
    another = suite_of(tmp_path, endpoint, {"Next": {"model": "openai:a", "model_version": "2"}})
    assert (cli("suite", another, "--out", "s", "--dry-run").status, len(endpoint.calls)) == (0, 4)


@pytest.mark.filterwarnings("ignore::earmark.errors.EarmarkWarning")
def test_two_scorings_at_once_pay_once(tmp_path, other):
    path, both = replies(tmp_path, 40, lambda n: VAGUE), threading.Barrier(2)

    def score(_):
        both.wait()
        return earmark.score("choices", path, judge_model="j", judge_base_url=other.url)["score"]

    with ThreadPoolExecutor(2) as pool:
        assert (list(pool.map(score, range(2))), len(other.calls)) == ([25, 25], 40)


def test_a_judge_that_overrules_clear_replies_stops_the_command_early(cli, tmp_path, other):
    path = replies(tmp_path, 180, lambda n: "ABCD"[n % 4])
    for _ in range(2):
        outcome = cli("score", "choices", path, *judged_by(other), "--judge", "all")
        assert (outcome.status, len(other.calls)) == (2, 20)


def test_a_judge_that_corrects_a_few_does_not(cli, tmp_path, other):
    path = replies(tmp_path, 60, lambda n: "B" if n % 4 == 1 else "A")
    result = cli("score", "choices", path, *judged_by(other), "--judge", "all", "--json").json
    assert (result["judge"]["disagreements"], len(other.calls)) == (15, 60)


def served_by(name, choice):
    return lambda call: Raw(body={**completion(json.dumps({"choice": choice})).body, "model": name})


def test_a_name_that_moves_never_mixes_rulings(cli, tmp_path, other):
    def score(count):
        return cli("score", "choices", replies(tmp_path, count, lambda n: VAGUE), *judged_by(other), "--json")

    assert score(1).json["judge"]["calls"] == 1  # as in an earlier release, its ruling names no model
    other.reply = served_by("old", "A")
    assert score(4).json["judge"]["calls"] == 3
    before = score(4).json
    assert (before["judge"]["calls"], before["judge"]["served"]) == (0, {"model": "old"})
    other.reply = served_by("new", "none")
    assert score(8).status == 2
    after = score(8).json
    assert (after["score"], after["judge"]["served"], len(other.calls)) == (0, {"model": "new"}, 12)
    assert [each["setup"]["judge"]["served"] for each in (before, after)] == ["old", "new"]


WRITERS = {
    "rows.jsonl": ("score", "choices", "p.jsonl", "--rows"),
    "rows.csv": ("score", "choices", "p.jsonl", "--rows"),
    **{f"table.{kind}": ("table", "p.jsonl", "--benchmark", "choices", "--out") for kind in ("tex", "md", "csv")},
    **{f"all.{kind}": ("report", "p.jsonl", "--benchmark", "choices", "--out") for kind in ("html", "md", "csv")},
    **{f"plot.{kind}": ("plot", "p.jsonl", "--benchmark", "choices", "--out") for kind in ("pdf", "png", "svg")},
    "listen.html": ("listen", *SAMPLE, "--limit", 1, "--out"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_only_earmarks_own_file_is_replaced(cli, tmp_path, name):
    replies(tmp_path, 4, lambda n: "A")
    mine = write(tmp_path / name, "my own work")
    assert (cli(*WRITERS[name], name).status, mine.read_text()) == (2, "my own work")
    mine.unlink()
    assert cli(*WRITERS[name], name).status == 0
    shutil.copy(name, f"moved-{name}")
    assert cli(*WRITERS[name], f"moved-{name}").status == 0


def test_an_edited_output_is_kept(tmp_path):
    path, out = replies(tmp_path, 4, lambda n: "A"), tmp_path / "t.tex"
    for decimals in (1, 2):
        earmark.table(path, out, benchmark="choices", decimals=decimals)
    write(out, out.read_text() + "% mine\n")
    with pytest.raises(InputError):
        earmark.table(path, out, benchmark="choices")


@pytest.mark.parametrize("name", ["methods.md", "report.html"])
def test_a_suite_and_the_demo_refuse_before_they_run(cli, tmp_path, endpoint, name):
    mine = write(tmp_path / "paper" / name, "my own work")
    assert cli("suite", suite_of(tmp_path, endpoint, {"a": "openai:a"}), "--out", "paper").status == 2
    assert cli("demo", "--out", "paper").status == 2
    assert (mine.read_text(), endpoint.calls) == ("my own work", [])
