import gzip
import json
import zipfile
import zlib

import pandas
import pyarrow
import pytest

import earmark
from tests.support.data import write, write_jsonl
from tests.support.replies import ANIMALS, GOLD, ROWS, prompt, records, said, score


@pytest.mark.parametrize("name", ["official_first_script.jsonl", "official_gold_is_letter.jsonl"])
def test_the_official_files_need_no_data_for_their_cells(conformance, name):
    folder = conformance / "inputs" / "harnesses"
    joined = earmark.score("mmsu", folder / name, data_dir=folder / "data")
    assert earmark.score("mmsu", folder / name)["by_cell"] == joined["by_cell"]


@pytest.mark.parametrize("has_manifest", [False, True])
def test_whispers_real_transcripts_score_as_audiobench_says(conformance, tmp_path, has_manifest):
    data = replies = conformance / "audiobench" / "whisper_large_v3_librispeech_test_clean_wer_score.json"
    if has_manifest:
        rows = list(enumerate(json.loads(data.read_text(encoding="utf-8"))["sample_wer"]))
        data = write_jsonl(tmp_path / "m.jsonl", [{"id": f"u{n}", "reference": row["reference"]} for n, row in rows])
        replies = write_jsonl(tmp_path / "p.jsonl", [{"id": f"u{n}", "reply": row["prediction"]} for n, row in rows])
    file = write(tmp_path / "b.yaml", f"name: b\ntask: transcribe\ndata: {data}\nlanguage: en\nnormaliser: none\n")
    result = earmark.score(file, replies)
    assert (round(result["score"], 4), result["marks"]) == (1.8787, [])


def test_audiobenchs_log_of_replies_is_joined_by_its_references(conformance, tmp_path):
    log = conformance / "audiobench" / "salmonn_librispeech_test_clean.json"
    keys = f"name: b\ntask: transcribe\ndata: {log}\ncolumns: {{reference: answer}}\nlanguage: en\nnormaliser: none\n"
    file = write(tmp_path / "b.yaml", keys)
    assert round(earmark.score(file, log)["score"], 1) == 83.7
    backwards = write(tmp_path / "p.json", json.dumps(json.loads(log.read_text(encoding="utf-8"))[::-1]))
    with pytest.raises(earmark.InputError, match="--id-column"):
        earmark.score(file, backwards)


def lmms(number, row, reply):
    return {"doc_id": number, "target": GOLD[number], "filtered_resps": reply, "input": prompt(row)}


def older_lmms(number, row, reply):
    return {"doc_id": 7 - number, "doc": row, "resps": [[reply]], "filtered_resps": ["A"]}


def sglang(number, row, reply):
    gold = {"correct_choice": GOLD[number], "correct_answer": row["answer_gt"]}
    return {"sample_id": row["id"], **gold, "predicted_choice": "A", "raw_response": reply, "is_success": True}


def kimi(number, row, reply):
    asked = {"question": prompt(row), "real_prompt": f"<|user|>{prompt(row)}<|end|>"}
    return {"index": number, "audio_path": f"{number}.wav", **asked, "answer": GOLD[number], "prediction": reply}


def completion(reply, **choice):
    return {"model": "m", "choices": [{"index": 0, "message": {"role": "assistant", "content": reply}, **choice}]}


def batch(number, row, reply):
    response = {"status_code": 200, "body": completion(reply, finish_reason="stop")}
    return {"id": f"batch_req_{number}", "custom_id": f"request-{row['id']}", "response": response, "error": None}


def batch_of_responses(number, row, reply):
    output = [{"type": "reasoning"}, {"type": "message", "content": [{"type": "output_text", "text": reply}]}]
    return {"custom_id": row["id"], "response": {"status_code": 200, "body": {"output": output}}}


def messages(row):
    content = [{"type": "text", "text": prompt(row)}, {"type": "audio", "audio": "data:audio/wav;base64,AA"}]
    return [{"role": "user", "content": content}]


def evalscope(number, row, reply):
    output = completion([{"type": "reasoning", "reasoning": "Not D."}, {"type": "text", "text": reply}])
    return {"index": number, "model": "m", "model_output": output, "messages": messages(row), "metadata": {}}


def evalscope_review(number, row, reply):
    scored = {"score": {"prediction": reply, "extracted_prediction": "A"}, "sample_id": number}
    return {"index": number, "target": [GOLD[number]], "messages": messages(row), "sample_score": scored}


def ultraeval(number, row, reply):
    contents = [{"type": "audio", "value": f"/tmp/{number}.wav"}, {"type": "text", "value": prompt(row)}]
    return [
        {"type": "prompt", "id": number, "data": {"content": [{"role": "user", "contents": contents}]}},
        {"type": "inference", "id": number, "data": {"content": reply}},
        {"type": "post_process", "id": number, "data": {"content": "A"}},
        {"type": "eval", "id": number, "data": {"match": 1, "ref": row["answer_gt"]}},
    ]


def inspect_sample(number, row, reply):
    return {
        **{"id": number + 1, "epoch": 1, "input": row["question"], "choices": ANIMALS, "target": GOLD[number]},
        "messages": [{"role": "user", "content": "attachment://0f"}, {"role": "assistant", "content": reply}],
        "output": completion(f"ANSWER: {reply}", stop_reason="stop"),
        "attachments": {"0f": prompt(row)},
    }


def inspect_log(samples):
    return json.dumps({"version": 2, "eval": {"task_id": "t", "dataset": {}}, "plan": {}, "samples": samples})


@pytest.mark.parametrize(
    "make", [lmms, older_lmms, sglang, kimi, batch, batch_of_responses, evalscope, evalscope_review]
)
def test_each_layout_in_any_order_and_gzipped(tmp_path, make):
    plain = write_jsonl(tmp_path / "plain.jsonl", records(make)[::-1])
    result = score(tmp_path, write(tmp_path / "p.jsonl.gz", gzip.compress(plain.read_bytes())))
    assert (result["score"], result["n"]) == (75, 8)
    assert [mark["code"] for mark in result["marks"]] == ["partial"]


def test_ultraeval_keeps_a_reply_that_only_its_grading_failed_on(tmp_path):
    rows = records(ultraeval)
    rows[0][2:] = [{"type": "error", "id": 0, "data": {"info": "Traceback\nKeyError: 'x'\n"}}]
    rows[7][1:] = [{"type": "error", "id": 7, "data": {"info": "Traceback\nTimeoutError: slow\n"}}]
    result = score(tmp_path, [event for events in rows for event in events])
    assert (result["n"], result["ids"]["failed"]) == (7, [ROWS[7]["id"]])
    assert "TimeoutError: slow" in said(result)


def test_a_reply_column_is_obeyed_in_a_harness_file(tmp_path):
    events = [event for events in records(ultraeval) for event in events]
    assert score(tmp_path, events, reply_column="post_process.content")["score"] == 25


@pytest.mark.parametrize(
    ("make", "change", "failed", "unread"),
    [
        (sglang, {"raw_response": "", "is_success": False, "error": ""}, 1, 0),
        (sglang, {"raw_response": "", "is_success": False, "error": "Empty response"}, 0, 1),
        (kimi, {"prediction": "null", "real_prompt": ""}, 1, 0),
        (batch, {"response": None, "error": {"code": "batch_expired", "message": "too late"}}, 1, 0),
        (batch, {"response": {"status_code": 429, "body": {"error": {"message": "slow down"}}}}, 1, 0),
        (batch, {"response": {"status_code": 200, "body": completion(None, finish_reason="content_filter")}}, 0, 1),
        (evalscope, {"model_output": {"choices": [], "error": "timeout"}}, 1, 0),
    ],
)
def test_each_tools_way_to_write_a_failure(tmp_path, make, change, failed, unread):
    rows = records(make)
    rows[0].update(change)
    result = score(tmp_path, rows)
    assert (result["failed"], result["unread"]) == (failed, unread)


@pytest.mark.parametrize(("suffix", "writer"), [("csv", "to_csv"), ("xlsx", "to_excel"), ("parquet", "to_parquet")])
def test_a_harness_is_known_in_any_format(tmp_path, suffix, writer):
    rows = records(sglang)
    rows[7].update(raw_response="", is_success=False)
    getattr(pandas.DataFrame(rows), writer)(tmp_path / f"r.{suffix}", index=False)
    assert score(tmp_path, tmp_path / f"r.{suffix}")["ids"]["failed"] == [ROWS[7]["id"]]


def test_several_replies_for_a_row_are_refused(tmp_path):
    rows = records(lmms)
    rows[2]["resps"] = ["A", "B"]
    with pytest.raises(earmark.InputError, match="line 3: several replies"):
        score(tmp_path, rows)


def test_a_damaged_row_is_named(tmp_path):
    rows = records(batch)
    rows[1]["response"] = "lost"
    with pytest.raises(earmark.InputError, match="line 2"):
        score(tmp_path, rows)


def test_inspects_json_log(tmp_path):
    result = score(tmp_path, write(tmp_path / "log.json", inspect_log(records(inspect_sample))))
    assert (result["score"], result["model"]) == (75, "m")


def test_inspects_archive_with_zstandard_members(tmp_path):
    with zipfile.ZipFile(tmp_path / "log.eval", "w") as archive:
        for sample in records(inspect_sample):
            content, name = json.dumps(sample).encode(), f"samples/{sample['id']}_epoch_1.json"
            archive.writestr(name, pyarrow.compress(content, "zstd", asbytes=True))
            member = archive.getinfo(name)  # `zipfile` writes these to the directory on closing
            member.compress_type, member.file_size, member.CRC = 93, len(content), zlib.crc32(content)
    assert score(tmp_path, tmp_path / "log.eval")["score"] == 75


def test_several_epochs_are_refused(tmp_path):
    samples = [*records(inspect_sample), {**inspect_sample(0, ROWS[0], "A"), "epoch": 2}]
    with pytest.raises(earmark.InputError, match="several epochs"):
        score(tmp_path, write(tmp_path / "log.json", inspect_log(samples)))
