"""docs/cli.md: every command and option."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from earmark.benchmarks.registry import BUILT_IN, configs
from earmark.cli import COMMANDS, GROUPS, output
from earmark.cli.flags import Argument, Flag
from earmark.cli.parsing import Subcommand
from tools.docs import environment
from tools.docs.markdown import code, example, link, listed, page, prose, table

_INTRODUCTION = """\
This page lists every command and option. `earmark help COMMAND` prints the same for one command, and \
`earmark --version` prints the version. An option that takes no value is off unless you give it. The same work can be \
done [from Python](python.md)."""
_STATUSES = {
    0: "The command finished. There may still be warnings.",
    output.EXIT_BAD_INPUT: "A file or an option could not be used, or a check did not pass. The message says why.",
    output.EXIT_INCOMPLETE: "Some rows failed or were not reached. Repeat the command to finish them.",
    output.EXIT_INTERRUPTED: "You pressed Ctrl-C. Finished work is kept.",
}


def _options(params: Iterable[Argument | Flag]) -> str:
    return table(["Option", "Meaning"], [(code(param.label), prose(param.description)) for param in params])


def _command(name: str, headings: dict[str, str]) -> Iterator[str]:
    """`headings` holds the tables that are written already, to which a later command links."""
    command = Subcommand(name)
    yield f"### earmark {name}"
    yield prose(command.about.description)
    yield f"```text\n{command.usage()}\n```"
    yield example("bash", "\n".join(f"# {does}\n{line}" for does, line in command.about.examples.items()))
    sections: dict[str, list[Argument | Flag]] = {"": []}
    for param in (param for param in command.params_for([]) if not param.hidden):
        sections.setdefault("" if isinstance(param, Argument) else param.section, []).append(param)
    yield _options(sections.pop(""))
    tables = {title: _options(params) for title, params in sections.items()}
    shared = [link(title.partition(" (")[0], headings[text]) for title, text in tables.items() if text in headings]
    if hasattr(command.module, "OWN"):
        shared.append(link("the benchmark", "Each benchmark's own options"))
    if shared:
        yield f"It also takes the options for {listed(shared)}."
    for title, text in tables.items():
        if text not in headings:
            topic, _, aside = title.partition(" (")
            headings[text] = f"{name}: {topic.replace('`', '')}"
            yield from (f"#### {headings[text]}", prose(aside.removesuffix(")")), text)


def _benchmark(name: str) -> Iterator[str]:
    params = Subcommand("run").params_for([name, "--help"])
    if own := [param for param in params if isinstance(param, Flag) and param.benchmark == name]:
        yield f"### Options of {name}"
        first, *others = (code(each.config) for each in configs(name))
        if others:
            yield f"`--config` is {listed([f'{first} (the default)', *others], 'or')}."
        yield _options(own)


def write() -> str:
    headings: dict[str, str] = {}
    blocks = []
    for group in GROUPS:
        names = [name for name in COMMANDS if COMMANDS[name].group == group]
        blocks += [f"## {group}", *(block for name in names for block in _command(name, headings))]
    return page(
        "# Command reference",
        _INTRODUCTION,
        table(["Command", "What it does"], [(link(code(n), f"earmark {n}"), COMMANDS[n].summary) for n in COMMANDS]),
        *blocks,
        "## Each benchmark's own options",
        "`run` and `diagnose` take all of these. Other commands take those that concern their data or their grading.",
        *(block for name in BUILT_IN for block in _benchmark(name)),
        "### The flags of HPSU's official script",
        "Given `--input_json`, `earmark score hpsu` stands in for the authors' script, and takes only these options.",
        _options(Subcommand("score", "hpsu_official").params_for([])[1:]),
        "## Exit status",
        table(["Status", "Meaning"], [(str(status), meaning) for status, meaning in _STATUSES.items()]),
        "## Environment variables",
        table(["Variable", "Meaning"], environment.rows()),
    )
