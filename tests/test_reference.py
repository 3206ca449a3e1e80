"""The pages that `make reference` writes."""

import re
from dataclasses import fields

import pytest

import earmark
from earmark.cli import COMMANDS
from tools.docs import environment
from tools.docs.__main__ import DOCS, GENERATED
from tools.docs.commands import choices_note
from tools.docs.markdown import prose


def text_of(name):
    return (DOCS / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("path", GENERATED, ids=lambda path: path.name)
def test_the_page_is_what_the_code_gives(path):
    assert text_of(path.name).splitlines() == GENERATED[path]().splitlines(), "It is stale. Run: make reference"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_in_a_commands_help_is_listed(cli, command):
    flags = set(re.findall(r"^  (--[\w-]+)", cli(command, "--help").out, re.M))
    assert f"### earmark {command}\n" in text_of("cli.md")
    assert flags - set(re.findall(r"^\| `(--[\w-]+)", text_of("cli.md"), re.M)) == set()


@pytest.mark.parametrize("name", earmark.__all__)
def test_every_public_name_is_described(name):
    assert getattr(earmark, name).__doc__
    assert f"### earmark.{name}\n" in text_of("python.md")


@pytest.mark.parametrize("kind", [earmark.Option, earmark.Question, earmark.Verdict])
def test_every_field_of_a_public_dataclass_is_explained(kind):
    section = text_of("python.md").partition(f"### earmark.{kind.__name__}\n")[2].partition("\n#")[0]
    assert {field.name for field in fields(kind)} - set(re.findall(r"^\| `(\w+)`", section, re.M)) == set()


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_is_spelled_as_in_its_help(cli, command):
    usage = cli(command, "--help").out.splitlines()[0].removeprefix("usage: ")
    assert f"```text\n{usage}\n```" in text_of("cli.md")


def test_choices_are_listed_once():
    assert choices_note("your shell: bash or zsh", ["bash", "zsh"]) == ""
    assert choices_note("the rule (default: first)", ["first", "last"], repr) == "Give `'first'` or `'last'`."


def test_keywords_that_have_no_flag_are_listed():
    keywords = set(re.findall(r"^\| `(\w+)", text_of("python.md"), re.M))
    assert keywords >= {"api_key", "judge_api_key", "processor", "progress", "token"}


def test_no_table_lists_a_name_twice():
    for name in ("cli.md", "python.md"):
        for table in text_of(name).split("\n\n"):
            listed = re.findall(r"^\| (`.*?) \|", table, re.M)
            assert len(listed) == len(set(listed)), table


def test_environment_variables_are_found_in_the_code():
    assert environment.read_by_the_code() >= {"MOSHI_QUERY", "OPENAI_ORG_ID", "EARMARK_HPSU_METADATA_URL"}


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("with --ray (default: 2)", "With `--ray` (default: 2)."),
        ("hf:REPO or `--a b`", "hf:REPO or `--a b`."),
        ("files such as *.wav | <b>", "Files such as \\*.wav \\| &lt;b>."),
    ],
)
def test_help_text_becomes_a_sentence_and_no_markup(said, written):
    assert prose(said) == written
