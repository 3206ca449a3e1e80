import sys
import threading

import pytest

import earmark
from earmark.models.recorded import RECORDED
from tests.support import commands
from tests.support.data import hpsu_record, mmsu_folder, read_jsonl, write, write_jsonl
from tests.support.local_models import tiny, tiny_models

pytestmark = pytest.mark.extras

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def tiny_qwen2_audio():
    return tiny("qwen2_audio")


def test_an_audio_chat_model_hears_the_audio_and_batching_changes_nothing(tiny_qwen2_audio, tmp_path):
    def rows(name, **settings):
        result = earmark.run(
            "mmsu", f"hf:{tiny_qwen2_audio}", tmp_path / name, sample=True, limit=6, max_tokens=4, **settings
        )
        assert result["failed"] == 0, result["warnings"]
        return read_jsonl(tmp_path / name / "predictions.jsonl")

    batched, single, deaf = rows("batched"), rows("single", batch_size=1), rows("deaf", no_audio=True)
    assert batched == single and all(row["response"] for row in batched)
    assert all(
        a["usage"]["prompt_tokens"] > b["usage"]["prompt_tokens"] + 10 for a, b in zip(batched, deaf, strict=True)
    )


def test_an_audio_chat_model_holds_a_conversation(tiny_qwen2_audio, tmp_path):
    assert (
        earmark.run(
            "humdial", f"hf:{tiny_qwen2_audio}", tmp_path, config="emotion", sample=True, limit=1, max_tokens=2
        )["failed"]
        == 0
    )
    counts = [
        turn["usage"]["prompt_tokens"] for turn in read_jsonl(tmp_path / "predictions.jsonl")[0]["prediction"]["turns"]
    ]
    assert len(counts) == 4 and counts == sorted(set(counts))


def test_the_cascade_runs_on_the_sample(tmp_path):
    result = earmark.run("mmsu", f"cascade:openai/whisper-tiny+{SMOL}", tmp_path, sample=True, limit=4, max_tokens=12)
    rows = read_jsonl(tmp_path / "predictions.jsonl")
    recorded = {row["transcript"] for row in read_jsonl(RECORDED / "mmsu-default.jsonl")}
    assert (result["n"], result["failed"]) == (4, 0) and result["unread"] < 4
    assert len({row["transcript"] for row in rows} & recorded) >= 3


def test_a_cascade_into_an_endpoint_obeys_concurrency(endpoint, tmp_path):
    together = threading.Barrier(3, timeout=300)
    endpoint.reply = lambda call: "AAA"[together.wait()]
    settings = {"data_dir": mmsu_folder(tmp_path / "data", 3, 0.5), "base_url": endpoint.url, "timeout": 600}
    model = "cascade:openai/whisper-tiny+openai:text"
    result = earmark.run("mmsu", model, tmp_path / "run", concurrency=3, device="cpu", **settings)
    assert (result["failed"], endpoint.most_in_flight) == (0, 3)


@pytest.mark.parametrize(
    ("text_model", "option"),
    [
        ("openai:text", "batch_size"),
        ("openai:text", "adapter"),
        ("openai:text", "model_revision"),
        ("lab/text", "base_url"),
    ],
)
def test_a_cascade_refuses_what_its_text_model_would_ignore(text_model, option, tmp_path):
    given = {option: 2 if option == "batch_size" else "x"}
    with pytest.raises(earmark.InputError, match="does not take --" + option.replace("_", "-")):
        earmark.run("mmsu", f"cascade:lab/ears+{text_model}", tmp_path, sample=True, **given)


def test_transformers_serve_gives_an_audio_model_the_same_prompts_as_hf(tmp_path):
    folder, port = tmp_path / "model", commands.free_port()
    model, processor = tiny_models().build("qwen2_audio", folder)
    model.generation_config.eos_token_id = processor.tokenizer.convert_tokens_to_ids("<|im_end|>")
    model.generation_config.save_pretrained(folder)
    settings = {"data_dir": mmsu_folder(tmp_path / "data", 3, seconds=1), "max_tokens": 4}
    command = [
        sys.executable,
        "-m",
        "transformers.cli.transformers",
        "serve",
        folder,
        "--host",
        "127.0.0.1",
        "--port",
        port,
    ]
    with commands.serving(command, port, tmp_path / "server.log") as address:
        calls = {"base_url": f"{address}/v1", "concurrency": 1, "timeout": 600}
        earmark.run("mmsu", f"openai:{folder}", tmp_path / "served", **calls, **settings)
    earmark.run("mmsu", f"hf:{folder}", tmp_path / "local", **settings)
    served, local = (
        [(row["response"].strip(), row["usage"]["prompt_tokens"]) for row in read_jsonl(run / "predictions.jsonl")]
        for run in (tmp_path / "served", tmp_path / "local")
    )
    assert served == local


def test_a_text_model_is_not_quietly_run_without_the_audio(tmp_path, cli):
    outcome = cli("run", "mmsu", "--sample", "--model", f"hf:{SMOL}", "--out", tmp_path)
    assert outcome.status == 2 and "takes no audio" in outcome.err


@pytest.fixture
def unread(tmp_path):
    return write_jsonl(tmp_path / "p.jsonl", [hpsu_record(n, prediction=f"grumbling about bill {n}") for n in range(3)])


def test_a_local_judge_can_give_only_valid_verdicts(unread):
    result = earmark.score("hpsu", unread, judge_model=f"hf:{SMOL}")
    assert (result["failed"], result["judge"]["rows"]) == (0, 3)
    assert earmark.score("hpsu", unread, judge_model=f"hf:{SMOL}")["judge"]["calls"] == 0


def test_a_real_server_as_judge(unread, tmp_path):
    """The server ignores the schema, so the verdicts come through the plain-JSON reading."""
    model, port = "HuggingFaceTB/SmolLM2-360M-Instruct", commands.free_port()
    command = [
        sys.executable,
        "-m",
        "transformers.cli.transformers",
        "serve",
        model,
        "--host",
        "127.0.0.1",
        "--port",
        port,
    ]
    with commands.serving(command, port, tmp_path / "server.log") as address:
        settings = {"judge_base_url": f"{address}/v1", "judge_generation": {"max_tokens": 30}, "timeout": 600}
        result = earmark.score("hpsu", unread, judge_model=model, concurrency=1, **settings)
    assert result["judge"]["prompt_tokens"] > 300 and result["judge"]["completion_tokens"] > 0
    assert 0 < result["n"] == result["judge"]["rows"] == 3 - result["failed"]


def test_a_suite_changes_a_loaded_models_decoding_between_benchmarks(tiny_qwen2_audio, tmp_path):
    benchmarks = "[{benchmark: mmsu, max_tokens: 2}, {benchmark: hpsu, max_tokens: 3}]"
    file = write(
        tmp_path / "s.yaml", f'sample: true\nlimit: 1\nmodels: ["hf:{tiny_qwen2_audio}"]\nbenchmarks: {benchmarks}'
    )
    assert [run["usage"]["completion_tokens"] for run in earmark.suite(file, tmp_path / "out")["runs"]] == [2, 3]
