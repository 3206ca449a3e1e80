"""Makes each mistake in docs/troubleshooting.md, and looks for the message that the page shows under its heading."""

import re
import socket
import sys

import pytest

from tests.support import commands
from tests.support.data import write
from tests.support.examples import run_block, shows
from tests.support.servers import Raw

PAGE = (commands.ROOT / "docs" / "troubleshooting.md").read_text(encoding="utf-8")
MESSAGES = dict(re.findall(r"^### (.*)\n\n```text\n(.*)\n```", PAGE, re.M))
RUN = "run mmsu --sample --out run --model"
MINE = f"{RUN} python:mine:answer"
SCORE = "score mmsu replies.jsonl --sample"
ROW = '{"id": "content_grounding_sample-00", "response": "B"}\n'


def function(body, parameters="prompt"):
    return {"mine.py": f"def answer({parameters}):\n    {body}\n"}


# Each is a series of files to write and commands to run. The last command gives the message.
MISTAKES = {
    "The spec has no prefix": [f"{RUN} Qwen/Qwen2-Audio-7B-Instruct"],
    "There is no key": [f"{RUN} openai:qwen"],
    "The key is rejected": [f"{RUN} openai:qwen --base-url {{refusing}}"],
    "Your function is not found": [MINE],
    "Your function's parameters are unknown": [function("return 'A'", "text, wav"), MINE],
    "An option does not apply": [f"{RUN} random --device cuda"],
    "The server cannot be reached": [f"{RUN} openai:qwen --base-url {{closed}} --retries 0"],
    "Rows fail": [function("raise RuntimeError('CUDA out of memory')"), MINE],
    "The folder holds another run": [function("return 'A'"), MINE, f"{RUN} random"],
    "Your function's run does not resume": [function("return 'A'"), MINE, MINE],
    "Many rows are unread": [function("return 'It is hard to say.'"), MINE],
    "Rows are missing": [{"replies.jsonl": ROW}, SCORE],
    "There is no score": ["run humdial --config emotion --sample --model random --out run"],
    "The replies are not found": [{"replies.jsonl": '{"id": "q1", "said": "B", "took": "3"}\n'}, SCORE],
    "The ids are not in the data": [{"replies.jsonl": '{"id": "q1", "response": "B"}\n'}, SCORE],
    "The file disagrees with the data": [{"replies.jsonl": ROW.replace("}", ', "question": "Who sings?"}')}, SCORE],
    "A line is damaged": [{"replies.jsonl": ROW + '{"id": "q2", "resp\n' + ROW}, SCORE],
    "The data folder is not recognised": [{"data/notes.txt": ""}, "check mmsu --data data"],
    "A suite file has a mistake": [
        {"paper.yaml": "sample: true\nmodels:\n  Guess: random\nbenchmark: [mmsu]\n"},
        "suite paper.yaml --out paper",
    ],
}


@pytest.fixture
def addresses(endpoint):
    endpoint.reply = lambda call: Raw(401, {"error": {"message": "Incorrect API key provided."}})
    with socket.socket() as held:  # ours, and not listening
        held.bind(("127.0.0.1", 0))
        yield {"refusing": endpoint.url, "closed": f"http://127.0.0.1:{held.getsockname()[1]}/v1"}


@pytest.mark.parametrize("heading", MISTAKES)
def test_the_message_is_real(heading, tmp_path, addresses):
    for step in MISTAKES[heading]:
        if isinstance(step, str):
            _, printed = run_block("bash", f"earmark {step.format(**addresses)}", tmp_path)
        else:
            for name, content in step.items():
                write(tmp_path / name, content)
    assert shows(f"…\n{MESSAGES[heading]}\n…", printed), printed


def test_the_message_for_a_missing_extra_is_real(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.chdir(tmp_path)
    cli(*f"{RUN} random".split())
    assert shows(MESSAGES["An extra is missing"], cli("plot", "run", "--out", "scores.pdf").err)


def test_no_message_is_left_unchecked():
    assert set(MESSAGES) == {*MISTAKES, "An extra is missing"}
    assert len(MESSAGES) == PAGE.count("```text")
