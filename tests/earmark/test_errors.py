import ast
import json
import pickle
import re

import pytest
import yaml

import earmark
from earmark.cli import COMMANDS, parser_for
from earmark.errors import KEYWORDS, SWITCHES, InputError, Message, SettingError
from tests.support.commands import ROOT
from tests.support.data import write


@pytest.mark.parametrize(
    ("remedy", "in_python"),
    [
        ("Give --data DIR or --sample.", "Give data_dir=DIR or sample=True."),
        ("Drop --limit (or --max-calls).", "Drop limit= (or max_calls=)."),
        ("Add `--failed wrong`, or `--concurrency 1`.", "Add `failed='wrong'`, or `concurrency=1`."),
        ("Run `earmark check mmsu --data DIR`.", "Run `earmark check mmsu --data DIR`."),
        ("Look in models--org--name.", "Look in models--org--name."),
    ],
)
def test_python_gets_keywords_and_the_shell_flags(remedy, in_python):
    error = InputError("The server said --no.", remedy=remedy)
    assert str(error) == f"The server said --no. {in_python}"
    assert error.message == f"The server said --no. {remedy}"
    assert (error.cause, error.remedy) == ("The server said --no.", remedy)


@pytest.mark.parametrize("kind", [InputError, SettingError])
def test_an_error_crosses_between_processes_whole(kind):
    error = kind("It is odd.", remedy="Add --sample.")
    copy = pickle.loads(pickle.dumps(error))
    assert (str(copy), copy.cause, copy.message.flags) == ("It is odd. Add sample=True.", "It is odd.", ["--sample"])


def test_a_message_keeps_its_remedy_when_it_is_told_again():
    error = InputError(Message.of(InputError("is odd.", remedy="Add --sample.")).after("a.csv "))
    assert (error.cause, error.remedy) == ("a.csv is odd.", "Add --sample.")


def test_one_fault_in_each_front_ends_words(cli, tmp_path):
    file = write(tmp_path / "replies.jsonl", json.dumps({"id": "nowhere", "response": "A"}))
    with pytest.raises(InputError, match=r"Check data_dir=, sample=True and config=") as raised:
        earmark.score("mmsu", file, sample=True)
    assert "--" not in str(raised.value).replace(str(file), "")
    assert f"{raised.value.cause} Check --data, --sample and --config" in cli("score", "mmsu", file, "--sample").err


def test_a_bad_setting_is_named_as_it_was_written(cli, tmp_path):
    with pytest.raises(InputError, match=r"^max_seconds= is -1\. Give"):
        earmark.run("mmsu", "random", tmp_path, max_seconds=-1)
    assert "--max-seconds is '-1'" in cli("run", "mmsu", "--model=random", "--out", tmp_path, "--max-seconds=-1").err


def test_warnings_reach_python_as_plain_strings(tmp_path):
    result = earmark.run("mmsu", lambda prompt, audio: "hmm", tmp_path, sample=True)
    assert any("unread" in warning for warning in yaml.safe_load(yaml.safe_dump(result))["warnings"])


def test_the_keywords_are_those_of_the_commands():
    flags = {
        action.option_strings[0]: action
        for command in COMMANDS
        for action in parser_for(command)._actions
        if action.option_strings and action.option_strings[0] not in ("-h", "--json", "--details")  # the shell's own
    }
    assert {flag for flag, action in flags.items() if action.nargs == 0} == SWITCHES
    renamed = {flag: action.dest for flag, action in flags.items() if action.dest != flag[2:].replace("-", "_")}
    assert renamed.items() <= KEYWORDS.items()


def test_no_cause_names_a_flag():
    """A page shows causes to visitors, who have no flags."""
    offenders = []
    for path in (path for top in ("earmark", "loaders", "metrics") for path in (ROOT / top).rglob("*.py")):
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_told = isinstance(call, ast.Call) and getattr(call.func, "id", "") in ("InputError", "Message")
            if is_told and call.args and path.parent.name != "cli":
                texts = [node.value for node in ast.walk(call.args[0]) if isinstance(node, ast.Constant)]
                if any(re.search(r"(^|[ (`])--[a-z]", str(text)) for text in texts):
                    offenders.append(f"{path.relative_to(ROOT)}:{call.lineno}")
    assert offenders == []
