import json
import subprocess
import sys

import evaluate
import pytest
from datasets import load_dataset

import earmark
from earmark.models.duplex.baseline import canned_reply
from tests.support import commands
from tests.support.data import mmsu_folder, read_jsonl, without_origin, write

pytestmark = pytest.mark.usefixtures("registered")


@pytest.fixture
def mmsu():
    return load_dataset("mmsu", sample=True, split="test")


@pytest.mark.parametrize(
    ("name", "metric", "column"),
    [("mmsu", "mmsu", "response"), ("hpsu", "hpsu_judge", "prediction"), ("mhb", "mhb", "prediction")],
)
def test_compute_returns_what_the_command_prints(tmp_path, cli, name, metric, column):
    printed = cli("run", name, "--sample", "--model", "random", "--out", tmp_path, "--json").json
    replies = [row[column] for row in read_jsonl(tmp_path / "predictions.jsonl")]
    with pytest.warns(earmark.EarmarkWarning, match="bundled sample"):
        computed = evaluate.load(metric).compute(
            predictions=replies, references=load_dataset(name, sample=True, split="test")
        )
    assert without_origin(json.loads(json.dumps(computed))) == without_origin(printed)


def test_references_in_every_form(mmsu):
    metric, replies = evaluate.load("mmsu"), [None, {"error": "timed out"}, *mmsu["answer_gt"][2:]]
    streamed = load_dataset("mmsu", sample=True, split="test", streaming=True)
    forms = [
        mmsu,
        list(mmsu),
        mmsu[:],
        streamed,
        mmsu.with_format("numpy"),
        mmsu.to_pandas(),
        [{**row, "extra": object()} for row in mmsu],
    ]
    results = [metric.compute(predictions=replies, references=form) for form in forms]
    assert {(round(r["score"] * 17), r["n"], r["unread"], r["failed"]) for r in results} == {(1600, 17, 1, 1)}


def test_a_selection_keeps_its_order(mmsu):
    shuffled = mmsu.shuffle(seed=0).select(range(5))
    assert evaluate.load("mmsu").compute(predictions=shuffled["answer_gt"], references=shuffled)["score"] == 100


def test_scoring_decodes_no_audio(tmp_path):
    write(mmsu_folder(tmp_path, 1) / "audio" / "q0000.wav", b"not audio")
    for streaming in (False, True):
        references = load_dataset("mmsu", data_dir=tmp_path, split="test", streaming=streaming)
        assert evaluate.load("mmsu").compute(predictions=["B"], references=references)["score"] == 100


def test_add_add_batch_and_combine(mmsu):
    for metric in (evaluate.load("mmsu"), evaluate.combine(["mmsu"])):
        metric.add(prediction=None, reference=mmsu[0])
        metric.add_batch(predictions=mmsu[1:4]["answer_gt"], references=mmsu[1:4])
        assert metric.compute()["score"] == 75


def test_an_error_leaves_the_metric_usable(mmsu):
    metric = evaluate.load("mmsu")
    with pytest.raises(earmark.InputError, match="1 prediction for 18 references"):
        metric.compute(predictions=["A"], references=mmsu)
    with pytest.raises(earmark.InputError, match="references, row 1: no value for answer_gt"):
        metric.compute(predictions=["A"], references=[{"id": "x"}])
    assert metric.compute(predictions=["A"], references=[mmsu[0]])["n"] == 1


def test_each_folder_loads_offline_by_its_path_without_register(tmp_path):
    folders = [str(commands.ROOT / "metrics" / name) for name in ("mmsu", "hpsu_judge", "humdial", "mhb")]
    code = f"import evaluate; print([evaluate.load(path).name for path in {folders}])"
    assert commands.python(code, cwd=tmp_path, HF_HUB_OFFLINE=1).out == "['mmsu', 'hpsu_judge', 'humdial', 'mhb']\n"


def test_hpsu_references_tell_their_config_and_take_a_judge():
    references = load_dataset("hpsu", "negative", sample=True, split="test", task="Age")
    result = evaluate.load("hpsu_judge").compute(
        predictions=["grey", "白发"], references=references, judge_model=lambda prompt: "right"
    )
    assert (result["config"], result["score"], result["judge"]["calls"]) == ("negative", 100, 2)


def test_humdials_three_configs():
    actions = evaluate.load("humdial").compute(
        predictions=[{"action": "interrupt", "latency": 0.4}, {"action": "reject"}],
        references=[{"action": "interrupt"}] * 2,
    )
    assert (actions["interruption_success_rate"], actions["rejection_rate"], actions["latency"]) == (0.5, None, 0.4)
    assert (actions["metrics"][actions["metric"]]["score"], actions["marks"]) == (50, [])

    pauses = load_dataset("humdial", sample=True, split="test").filter(
        lambda scenario: scenario == "pause", input_columns="scenario"
    )
    barging_in = [{"array": canned_reply(), "sampling_rate": 16_000}] * 2
    for references in (pauses, list(pauses)):
        duplex = evaluate.load("humdial", "duplex").compute(predictions=barging_in, references=references, vad="energy")
        assert (duplex["by_task"]["pause"]["score"], len(duplex["differences"]["early_answers"])) == (0, 2)

    dialogues = load_dataset("humdial", "emotion", sample=True, split="test").select([0])
    emotion = evaluate.load("humdial", "emotion").compute(
        predictions=[["I see."] * 4], references=dialogues, judge_model=lambda fields: dict.fromkeys(fields, 3)
    )
    assert emotion["by_task"]["task1"]["score"] == 3


def test_evaluates_own_multi_process_mode(tmp_path):
    code = """
import sys, earmark, evaluate, datasets
earmark.register()
rank = int(sys.argv[1])
rows = datasets.load_dataset("mmsu", sample=True, split="test").shard(2, rank)
metric = evaluate.load("mmsu", num_process=2, process_id=rank, experiment_id="both")
result = metric.compute(predictions=rows["answer_gt"] if rank else [None] * 9, references=rows)
print(result and (result["score"], result["n"]))
"""
    workers = [
        subprocess.Popen([sys.executable, "-c", code, str(rank)], stdout=subprocess.PIPE, text=True) for rank in (0, 1)
    ]
    assert [worker.communicate()[0] for worker in workers] == ["(50.0, 18)\n", "None\n"]
