"""Runs and judges against an endpoint that takes 200 ms a call.

inspect_ai is measured too if it is installed here, or if EARMARK_INSPECT_PYTHON names a Python that has it.
"""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from itertools import count

from tests.support.data import write_jsonl
from tools.perf import generated, slow_server
from tools.perf.measure import Finding, against, earmark, medians, python, sized, timed

_CLIPS = 3000

# What a user would write: it asks and keeps the replies, and has no retries, checks, resuming or scoring.
_BARE_LOOP = """
import asyncio, base64, json, pathlib, sys, aiohttp
root, url, width = pathlib.Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
rows, out = map(json.loads, (root / "question/mmsu.jsonl").open()), (root / "bare.jsonl").open("w")
async def work(session):
    for row in rows:
        audio = {"data": base64.b64encode((root / row["audio_path"][1:]).read_bytes()).decode(), "format": "wav"}
        content = [{"type": "input_audio", "input_audio": audio}, {"type": "text", "text": row["question"]}]
        body = {"model": "m", "messages": [{"role": "user", "content": content}]}
        async with session.post(url + "/chat/completions", json=body) as response:
            reply = (await response.json())["choices"][0]["message"]["content"]
        print(json.dumps({**row, "response": reply}), file=out)
async def main():
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(work(session) for _ in range(width)))
asyncio.run(main())
"""

_INSPECT = """
import json, pathlib, sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentAudio, ContentText
from inspect_ai.scorer import match
root, url, width = pathlib.Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
def sample(row):
    audio = ContentAudio(audio=str(root / row["audio_path"][1:]), format="wav")
    return Sample([ChatMessageUser(content=[audio, ContentText(text=row["question"])])], target="B")
task = Task([sample(json.loads(line)) for line in (root / "question/mmsu.jsonl").open()], scorer=match())
[log] = eval(
    task, "openai-api/local/m", url, {"api_key": "none"}, max_connections=width, log_dir=str(root / "inspect"),
    display="none", log_images=False,
)
sys.exit(log.status != "success")
"""


@contextmanager
def _endpoint():
    with subprocess.Popen([sys.executable, slow_server.__file__], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        finally:
            server.kill()


def _run(folder, benchmark, width, most, peer=None):
    """`choices` gets the same clips as `mmsu`, listed in a table of one's own."""
    asked = {"question": "Which?", "options": ["cat", "dog", "owl", "cow"], "answer": "dog"}
    paths = [path.relative_to(folder).as_posix() for path in generated.mmsu_data(folder, sized(_CLIPS), seconds=5)]
    data = {"mmsu": folder, "choices": write_jsonl(folder / "own.jsonl", [{"audio": path, **asked} for path in paths])}
    work, outs = f"`run {benchmark}`, {_CLIPS:,} clips of 5 s, {width} in flight", (folder / f"run{n}" for n in count())
    with _endpoint() as url:
        model = ["--model", "openai:m", "--base-url", url, "--concurrency", width]
        ours, bare = medians(
            lambda: earmark("run", benchmark, "--data", data[benchmark], *model, "--out", next(outs)).seconds,
            lambda: python("-c", _BARE_LOOP, folder, url, width).seconds,
        )
        yield against(work, ours, "a bare aiohttp loop", bare, most)
        if peer:
            theirs = timed(partial(subprocess.run, [peer, "-c", _INSPECT, folder, url, str(width)], check=True))
            measured = f"{theirs / ours:.1f}x as fast as inspect_ai ({ours:.1f} s, {theirs:.1f} s)"
            yield Finding(work, measured, "10x", theirs >= 10 * ours)


def run_mmsu(folder):
    peer = os.environ.get("EARMARK_INSPECT_PYTHON") or (find_spec("inspect_ai") and sys.executable)
    return _run(folder, "mmsu", 256, 1.2, peer)


def run_choices(folder):
    return _run(folder, "choices", 256, 1.2)


def run_32_in_flight(folder):
    return _run(folder, "mmsu", 32, 1.05)


def _score(folder, url, name, rows, *more):
    path = write_jsonl(folder / f"{name}.jsonl", rows)
    return earmark("score", "hpsu", path, "--judge-model", name, "--judge-base-url", url, "--json", *more)


def score_hpsu(folder):
    with _endpoint() as url:
        score = partial(_score, folder, url)
        few = score("serial", generated.hpsu_rows(sized(100)), "--judge", "all", "--concurrency", 1).seconds
        serial = (few - score("serial", generated.hpsu_rows(sized(100)), "--judge", "all").seconds) * 200
        first, repeat = (score("mixed", generated.hpsu_rows(sized(20_000))) for _ in range(2))
    calls = [json.loads(cost.out)["judge"]["calls"] for cost in (first, repeat)]
    measured = f"{serial / first.seconds:.0f}x serial ({first.seconds:.1f} s, {serial:.0f} s)"
    yield Finding(
        "`score hpsu`, 20,000 rows, 5% judged",
        f"{measured}; {calls[0]:,} calls, then {calls[1]}",
        "300x; a repeat makes no calls",
        serial / first.seconds >= 300 and not calls[1],
    )


def judge_all(folder):
    with _endpoint() as url:
        cost = _score(folder, url, "all", generated.hpsu_rows(sized(5000)), "--judge", "all", "--concurrency", 32)
    rate = json.loads(cost.out)["judge"]["calls"] / cost.seconds
    share = rate * slow_server.SECONDS / 32
    yield Finding("`--judge all`, 5,000 rows", f"{share:.1%} of the ideal ({rate:.0f} calls/s)", "95%", share >= 0.95)
