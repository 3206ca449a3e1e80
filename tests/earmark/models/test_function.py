import asyncio
import sys
from functools import partial

import pytest

import earmark
from tests.support.data import mmsu_folder


@pytest.fixture
def run(tmp_path):
    return partial(earmark.run, "mmsu", out=tmp_path / "run", data_dir=mmsu_folder(tmp_path / "data", 6))


@pytest.mark.parametrize(("first", "second"), [(None, None), ("1", "2"), ("1", None), (None, "1")])
def test_a_function_never_gets_its_old_replies_without_an_equal_version(run, first, second):
    config = {"letter": "A"}

    def model():
        return config["letter"]

    assert run(model=model, model_version=first)["score"] == 0
    config["letter"] = "B"
    with pytest.raises(earmark.InputError, match="--keep-replies"):
        run(model=model, model_version=second)


def test_a_function_resumes_under_its_version(run):
    asked = []

    def model(uid):
        asked.append(uid)
        return "B"

    run(model=model, model_version="step 500", limit=2)
    result = run(model=model, model_version="step 500")
    assert (result["n"], len(asked), "step 500" in result["name"]) == (6, 6, True)


def test_replies_can_be_kept_after_a_fix_and_the_result_says_so(run):
    assert run(model=lambda uid: "B" if uid < "q0004" else 1 / 0, model_version="1")["failed"] == 2
    result = run(model=lambda uid: "A", model_version="2", keep_replies=True)
    assert (result["n"], round(result["score"])) == (6, 67)
    assert "altered" in [mark["code"] for mark in result.marks]


@pytest.mark.parametrize(
    "fault",
    [lambda: {"error": "quota"}, lambda: {"text": "B", "error": "x"}, lambda: 1, lambda: {"text": ["B"]}, sys.exit],
)
def test_what_is_not_a_reply_fails_its_row(run, fault):
    result = run(model=lambda uid: fault() if uid == "q0002" else "B")
    assert (result["score"], result["n"], result["ids"]["failed"]) == (100, 5, ["q0002"])


def test_a_rejected_clip_earns_nothing_and_is_not_asked_again(run):
    asked = []

    def picky(uid):
        asked.append(uid)
        if uid < "q0003":
            raise earmark.InputRejected("too short")
        return "B"

    result = run(model=picky, model_version="1")
    assert (result["score"], result["n"], result["failed"], result["unread_by_kind"]["input_rejected"]) == (50, 6, 0, 3)
    assert any("too short" in warning for warning in result["warnings"])
    assert (run(model=picky, model_version="1"), len(asked)) == (result, 6)


def test_a_function_of_batches(run):
    sizes = []

    def answer(prompts, audios, options):
        sizes.append(len(prompts))
        return [valid[1] if len(audio["array"]) == 3200 else "" for audio, valid in zip(audios, options, strict=True)]

    assert (run(model=answer, batch_size=4)["score"], sizes) == (100, [4, 2])


def test_one_bad_row_does_not_fail_its_batch(run):
    result = run(model=lambda uids: [{"error": "no"} if uid == "q0001" else "B" for uid in uids])
    assert (result["n"], result["ids"]["failed"]) == (5, ["q0001"])


def test_a_batch_size_needs_a_function_of_batches(run):
    with pytest.raises(earmark.InputError, match="takes batches"):
        run(model=lambda prompt: "A", batch_size=4)


def test_an_async_function_inside_a_running_loop(run):
    async def answer(prompt):
        await asyncio.sleep(0)
        return "B"

    async def notebook_cell():
        return run(model=answer)

    result = asyncio.run(notebook_cell())
    assert (result["score"], result["n"]) == (100, 6)


def test_async_calls_share_one_loop_and_survive_an_exit(run):
    loops = set()

    async def answer(uid):
        loops.add(asyncio.get_running_loop())
        return sys.exit() if uid == "q0001" else "B"

    assert (run(model=answer, concurrency=3)["n"], len(loops)) == (5, 1)
