import re
import shlex
from argparse import SUPPRESS

import pytest

from earmark.cli import COMMANDS, GROUPS, hpsu_official, parser_for
from earmark.cli.parsing import named_benchmark

EXAMPLES = [(name, line) for name, command in COMMANDS.items() for line in command.examples.values()]


def unfolded(text):
    return re.sub(r" \\\n +", " ", text)


@pytest.mark.parametrize(("name", "line"), EXAMPLES)
def test_every_example_parses_and_is_in_its_commands_help(cli, name, line):
    command, *words = shlex.split(re.search(r"earmark ([^>)]+)", line)[1])
    assert command == name
    parser_for(name, named_benchmark(words[0]) if words else None).read(words)
    assert f"\n  {line}\n" in unfolded(cli(name, "--help").out)


@pytest.mark.parametrize("words", [[], ["--help"], ["-h"], ["help"]], ids=str)
def test_the_overview_groups_the_commands_with_an_example_each(cli, words, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    outcome = cli(*words)
    assert outcome.status == 0 and max(map(len, outcome.out.splitlines())) <= 80
    sections = {section.partition(":")[0]: section for section in unfolded(outcome.out).split("\n\n")}
    assert [title for title in sections if title in GROUPS] == list(GROUPS)
    for name, command in COMMANDS.items():
        assert f"\n    {name} " in sections[command.group] and f"$ {command.example}" in sections[command.group]


def test_help_is_also_a_command(cli):
    assert cli("help", "run", "mhb") == cli("run", "mhb", "--help")
    assert "--format-constraint" in (own := cli("help", "run", "mhb").out) and "--vad" not in own


@pytest.mark.parametrize("name", COMMANDS)
def test_the_usage_is_one_line_and_everything_has_help(name):
    parser = parser_for(name)
    assert parser.format_usage().count("\n") == 1
    assert [action.dest for action in parser._actions if not action.help] == []
    listed = parser.format_help()
    assert all(flag in listed for a in parser._actions if a.help != SUPPRESS for flag in a.option_strings)


def test_the_official_scripts_flags_have_help():
    assert [action.dest for action in hpsu_official._parser()._actions if not action.help] == []


def test_the_usage_names_what_is_required():
    assert parser_for("run", "mmsu").format_usage() == "usage: earmark run BENCH --model SPEC --out DIR [options]\n"
    assert parser_for("score").format_usage() == "usage: earmark score BENCH PREDICTIONS... [options]\n"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("scroe mmsu", "Did you mean score?"),
        ("help diagnos", "Did you mean diagnose?"),
        ("RUN", "Did you mean run?"),
        ("--versoin", "Did you mean --version?"),
        ("mmsu", "mmsu is a benchmark, not a command. See `earmark run mmsu --help`."),
        ("xyzzy", "No command is called 'xyzzy'. `earmark --help` lists them all."),
        ("score mmsu file --sampel", "unrecognized arguments: --sampel. Did you mean --sample?"),
        ("run mmsu --model random", "required: --out\nSee `earmark run --help`"),
    ],
)
def test_a_mistake_gets_a_short_answer(cli, words, said):
    outcome = cli(*words.split())
    assert (outcome.status, outcome.out) == (2, "") and said in outcome.err and outcome.err.count("\n") <= 3


@pytest.mark.parametrize(("command", "flag"), [("diagnose", "--shard"), ("check", "--judge ")])
def test_help_offers_no_flag_that_the_command_refuses(cli, command, flag):
    assert flag not in cli(command, "--help").out
