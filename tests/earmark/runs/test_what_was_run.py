"""A score is of one model, and says what that model really got."""

import io
import json
import math
from functools import partial

import pytest
import soundfile

import earmark
from earmark.core.reply import Reply
from earmark.scoring.usage import audio_cut
from tests.support.data import mmsu_folder, read_jsonl, tone, write, write_jsonl
from tests.support.servers import Raw, completion


@pytest.fixture
def run(tmp_path, endpoint):
    endpoint.reply = lambda call: "B"
    how = {"data_dir": mmsu_folder(tmp_path / "data", 6, 0.01), "base_url": endpoint.url, "retry_wait": 0}
    return partial(earmark.run, "mmsu", "openai:m", out=tmp_path / "run", concurrency=1, **how)


def serving(name):
    return lambda call: Raw(body={**completion("B").body, "model": name})


def codes(result):
    return {mark["code"] for mark in result.marks} - {"partial"}


def test_a_resume_stops_at_the_first_reply_of_another_served_model(run, endpoint):
    endpoint.reply = serving("old")
    run(limit=2)
    endpoint.reply = serving("new")
    for _ in range(2):
        with pytest.raises(earmark.EarmarkError, match="'new'"):
            run(keep_replies=True)
    endpoint.reply = serving("old")
    assert (run()["n"], codes(run()), len(endpoint.calls)) == (6, set(), 8)


def test_shards_of_two_served_models_are_not_one_run(run, endpoint, tmp_path):
    for index, name in enumerate(["old", "new"]):
        endpoint.reply = serving(name)
        run(out=tmp_path / name, shard=f"{index}/2")
    with pytest.raises(earmark.InputError, match="served"):
        earmark.merge([tmp_path / "old", tmp_path / "new"], tmp_path / "merged")


@pytest.mark.parametrize("is_of_an_earlier_release", [False, True])
def test_a_new_address_is_refused_unless_the_replies_are_kept(run, endpoint, tmp_path, is_of_an_earlier_release):
    run()
    if is_of_an_earlier_release:
        path = tmp_path / "run" / "run.json"
        write(path, json.dumps({**json.loads(path.read_text()), "address": None}))
    assert run(base_url=f"{endpoint.url}/")["n"] == 6
    with pytest.raises(earmark.InputError, match="--keep-replies"):
        run(base_url=f"{endpoint.address}/other")
    assert (codes(run(base_url=f"{endpoint.address}/other", keep_replies=True)), len(endpoint.calls)) == (set(), 6)


@pytest.mark.parametrize("status", [200, 400, 415, 500])
def test_a_refused_mp3_is_sent_again_as_wav(run, endpoint, tmp_path, status):
    for name in ("q0001", "q0003"):
        write(tmp_path / "data" / "audio" / f"{name}.wav", tone(container="MP3"))
    refusal = Raw(status, {"error": {"message": "Format not recognised.", "code": max(status, 400)}})
    endpoint.reply = lambda call: "B" if call.audio.startswith(b"RIFF") else refusal
    result = run()
    assert (result["n"], codes(result), len(endpoint.calls)) == (6, set(), 7)


def test_more_than_two_channels_are_sent_as_one(run, endpoint, tmp_path):
    write(tmp_path / "data" / "audio" / "q0000.wav", tone(channels=6))
    run()
    assert soundfile.info(io.BytesIO(endpoint.calls[0].audio)).channels == 1


@pytest.mark.parametrize(("rate", "marked"), [(16_000, set()), (8000, {"altered"})])
def test_resampling_alters_the_test_only_below_the_models_own_rate(run, rate, marked):
    assert codes(run(sampling_rate=rate)) == marked


@pytest.mark.parametrize(("hears", "marked"), [(30, {"audio_cut"}), (99, set())])
def test_a_server_whose_token_counts_stop_growing_is_marked(run, endpoint, tmp_path, hears, marked):
    def reply(call):
        seconds = soundfile.info(io.BytesIO(call.audio)).duration
        return completion("B", {"prompt_tokens": 50 + int(25 * min(seconds, hears))})

    for number, seconds in enumerate([5, 12, 20, 28, 45, 60]):
        write(tmp_path / "data" / "audio" / f"q000{number}.wav", tone(seconds, rate=1000, hertz=100))
    endpoint.reply = reply
    assert codes(run()) == marked


@pytest.mark.parametrize("lengths", [range(1, 91), [5, 12, 20, 28, 36, 45, 52, 60]])
@pytest.mark.parametrize(
    ("tokens", "limit"),
    [
        (lambda seconds: 25 * seconds, None),
        (lambda seconds: 6.25 * seconds, None),
        (lambda seconds: 375 * math.ceil(seconds / 30), None),
        (lambda seconds: 25 * min(seconds, 30), 30),
        (lambda seconds: 25 * min(seconds, 40), 40),
        (lambda seconds: 188, 30),
    ],
)
def test_where_a_server_cuts_is_told_from_its_counts(lengths, tokens, limit):
    counts = [{"prompt_tokens": 60 + tokens(each) + each * 7 % 11, "audio_seconds": each} for each in lengths]
    found = audio_cut([Reply("B", usage={**usage, "text_bytes": 200}) for usage in counts])
    assert (found and found[0]) == limit


def test_a_cut_that_an_earlier_release_noted_is_marked(run, tmp_path):
    run()
    first, *others = read_jsonl(path := tmp_path / "run" / "predictions.jsonl")
    write_jsonl(path, [{**first, "reply_notes": ["had audio cut to its first 30 s"]}, *others])
    assert codes(earmark.score("mmsu", tmp_path / "run")) == {"audio_cut"}
