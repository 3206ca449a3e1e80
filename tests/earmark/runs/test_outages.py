"""Whichever the back end, an outage is never an answer, not even in a folder that stored it as one."""

from functools import partial

import pytest

import earmark
from tests.support.data import mmsu_folder, read_jsonl, write_jsonl


@pytest.fixture
def run(tmp_path):
    data = mmsu_folder(tmp_path / "data", 8, 0.01)
    return partial(earmark.run, "mmsu", out=tmp_path / "run", data_dir=data, model_version="1")


def saying(replies):
    """Each call has the same name, so that a folder takes it for the same function."""
    return lambda uid, prompt: replies(uid, prompt)


def rejecting(uid, prompt):
    raise earmark.InputRejected("the context is too small")


right = saying(lambda uid, prompt: "B")


@pytest.mark.parametrize(
    "outage",
    [
        None,
        {"text": None},
        "Error: CUDA out of memory.",
        "RuntimeError: shapes cannot be multiplied",
        "Traceback (most recent call last):",
        "[ERROR]",
        '{"error": "busy"}',
    ],
)
def test_what_stands_in_for_a_reply_fails_its_row_and_is_asked_again(run, outage):
    first = run(saying(lambda uid, prompt: outage if uid == "q0003" else "B"))
    assert (first["score"], first["ids"]["failed"], run(right)["n"]) == (100, ["q0003"], 8)


@pytest.mark.parametrize("outage", [lambda uid, prompt: " ", rejecting])
def test_what_hits_every_row_is_asked_again_however_slowly(run, outage):
    first = run(saying(outage), model_version=None)
    assert (first["score"], first["failed"]) == (None, 8)
    assert [run(right, max_calls=4)["failed"] for _ in range(2)] == [4, 0]


@pytest.mark.parametrize(("first_empty", "failed"), [("q0003", 5), ("q0004", 0)])
def test_a_spell_of_empty_replies_is_an_outage(run, first_empty, failed):
    assert run(saying(lambda uid, prompt: "B" if uid < first_empty else ""))["failed"] == failed


@pytest.mark.parametrize(
    ("stored", "failed"),
    [
        ({"response": None}, 1),
        ({"response": "Error: the upstream model is overloaded."}, 1),
        ({"response": "Let me listen to the", "finish_reason": "length"}, 1),
        ({"response": "The answer is B. The sound of the", "finish_reason": "length"}, 0),
    ],
)
def test_a_folder_that_stored_an_outage_asks_again(run, tmp_path, stored, failed):
    run(right)
    first, *others = read_jsonl(tmp_path / "run" / "predictions.jsonl")
    write_jsonl(tmp_path / "run" / "predictions.jsonl", [{**first, **stored}, *others])
    assert earmark.score("mmsu", tmp_path / "run")["failed"] == failed
    assert (run(right)["score"], run(right)["n"]) == (100, 8)


@pytest.mark.parametrize(
    "echo",
    [
        lambda prompt: f"{prompt}\nB",
        lambda prompt: f"{' '.join(prompt.split())} B",
        lambda prompt: f"system\nBe kind.\nuser\nAudio 1: \n{prompt}\nassistant\nB",
        lambda prompt: f"<s>[INST] {prompt} [/INST]B",
    ],
)
def test_an_echoed_prompt_is_stripped(run, echo):
    result = run(saying(lambda uid, prompt: echo(prompt)))
    assert {reply.text for reply in result.replies.values()} == {"B"}


def test_a_dialogue_that_got_nothing_is_asked_again(tmp_path):
    run = partial(earmark.run, "humdial", out=tmp_path, config="emotion", sample=True, limit=2, model_version="1")
    assert run(saying(lambda uid, prompt: ""))["failed"] == 2
    assert run(saying(lambda uid, prompt: "I see."))["failed"] == 0
