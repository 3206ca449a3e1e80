import ast
import pickle
import re

import pytest

import earmark
from earmark.errors import InputError, Message, SettingError
from tests.support.commands import ROOT


@pytest.mark.parametrize("kind", [InputError, SettingError])
def test_an_error_crosses_between_processes_whole(kind):
    copy = pickle.loads(pickle.dumps(kind("It is odd.", remedy="Add --sample.")))
    assert (str(copy), copy.cause, copy.remedy) == ("It is odd. Add --sample.", "It is odd.", "Add --sample.")


def test_a_message_keeps_its_remedy_when_it_is_told_again():
    error = InputError(Message.of(InputError("is odd.", remedy="Add --sample.")).after("a.csv "))
    assert (error.cause, error.remedy) == ("a.csv is odd.", "Add --sample.")


def test_the_shell_and_python_refuse_a_setting_alike(cli, tmp_path):
    with pytest.raises(SettingError) as raised:
        earmark.run("mmsu", "random", tmp_path, max_seconds="-1")
    outcome = cli("run", "mmsu", "--model=random", "--out", tmp_path, "--max-seconds=-1")
    assert (outcome.status, outcome.err) == (2, f"earmark: {raised.value}\n") and "--max-seconds" in outcome.err


def test_warnings_reach_python_as_plain_strings(tmp_path):
    result = earmark.run("mmsu", lambda prompt, audio: "hmm", tmp_path, sample=True)
    assert {type(warning) for warning in result["warnings"]} == {str}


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
