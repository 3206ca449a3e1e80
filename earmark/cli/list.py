from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from earmark.cli import flags
from earmark.cli.catalogue import SECTIONS, Entry, listing
from earmark.cli.output import definitions, finish, print_json, print_tables, say, wrapped
from earmark.core.data import Card
from earmark.core.display import Table
from earmark.errors import name_some

PARAMS = [
    flags.Argument("what", "[WHAT]", f"{', '.join(SECTIONS)}, or a benchmark (default: everything)"),
    flags.JSON,
]


def main(what: str | None = None, as_json: bool = False) -> int:
    found = listing(what)
    if as_json:
        print_json(found)
    elif "configs" in found:
        _show_benchmark(found)
    else:
        for number, section in enumerate(name for name in SECTIONS if name in found):
            title, describe = _SHOWN[section]
            say(f"\n{title}" if number else title)
            say(definitions([(_term(entry), [*describe(entry), *_origin(entry)]) for entry in found[section]]))
        lacking = {entry["extra"]: entry["how_to_install"] for entry in found.get("models", ()) if entry["missing"]}
        if lacking:
            say()
        for extra, advice in lacking.items():
            say(f"The `{extra}` extra is missing. {advice}")
        if "benchmarks" in found:
            say("\nFor a benchmark's configs, tasks and options, run `earmark list BENCH`.")
    return finish(found)


def _term(entry: Entry) -> str:
    return str(entry.get("spec") or entry["name"])


def _origin(entry: Entry) -> list[str]:
    return [f"A plug-in, from {entry['plug_in']}."] if entry["plug_in"] else []


def _facts(configs: Sequence[Entry], **facts: Callable[[Entry], str]) -> Iterator[str]:
    """A line for each value of a fact, which names its configs unless it holds for all."""
    for noun, fact in facts.items():
        holders: dict[str, list[str]] = {}
        for config in configs:
            if not config["part_of"]:
                holders.setdefault(fact(config), []).append(config["name"])
        for text, names in holders.items():
            if text:
                yield f"{noun} ({name_some(names, 3)}): {text}" if len(holders) > 1 else f"{noun}: {text}"


def _needs(config: Entry) -> str:
    return "; ".join(config["needs"])


def _licence(config: Entry) -> str:
    return "" if config["licence"] == Card.licence else str(config["licence"])


def _benchmark_in_brief(entry: Entry) -> list[str]:
    configs = entry["configs"]
    sized = [c["name"] + (f" ({c['rows']:,} rows)" if c["rows"] else "") for c in configs if not c["part_of"]]
    parts = f", and {len(configs) - len(sized)} that are parts of it" if len(sized) < len(configs) else ""
    return [
        entry["summary"] or entry["title"],
        f"Configs: {name_some(sized)}{parts}" if len(configs) > 1 or entry["plug_in"] else "",
        *_facts(configs, Licence=_licence, Needs=_needs),
    ]


def _model(entry: Entry) -> list[str]:
    state = "which is installed" if entry["installed"] else f"of which you lack {name_some(entry['missing'], 3)}"
    is_duplex_only = entry["roles"] == ["duplex"]
    return [
        entry["summary"] + (" It is only for duplex benchmarks." if is_duplex_only else ""),
        f"It needs the `{entry['extra']}` extra, {state}." if entry["extra"] else "",
    ]


_SHOWN: dict[str, tuple[str, Callable[[Entry], list[str]]]] = {
    "benchmarks": ("Benchmarks, for BENCH:", _benchmark_in_brief),
    "models": ("Models, for --model:", _model),
    "perturbations": ("Perturbations, for --perturb:", lambda entry: [entry["summary"]]),
    "importers": ("Importers, which `earmark score` picks by a file's layout:", lambda entry: [entry["summary"]]),
}


def _show_benchmark(entry: Entry) -> None:
    configs = entry["configs"]
    scored = [config for config in configs if not config["note"]]
    lines = [
        entry["summary"] or entry["title"],
        *_origin(entry),
        f"Home: {entry['homepage']}" if entry["homepage"] else "",
        *_facts(scored, Hub=lambda config: config["hub_id"] or "", Score=lambda config: config["score"] or ""),
        *_facts(configs, Licence=lambda config: config["licence"], Needs=_needs),
    ]
    for line in filter(None, lines):
        say(wrapped(line, "  ", first=""))
    sizes = [
        [config["name"], config["rows"], sum(config["sample_tasks"].values()) if config["sample_tasks"] else None]
        for config in configs
    ]
    note = "The first is the default. Choose another with --config." if len(configs) > 1 else ""
    if len(configs) > 1 or any(sizes[0][1:]):
        print_tables([Table("Config", ["Config", "Rows", "In the sample"], sizes, note)])
    for config in (config for config in configs if config["note"]):
        say(wrapped(config["note"]))
    print_tables(_task_tables(configs))
    if entry["options"]:
        say("\nIts own options:")
        say(definitions([(_spelled(option), [option["help"]]) for option in entry["options"]]))


def _spelled(option: Entry) -> str:
    return f"{option['flag']} {{{','.join(option['choices'])}}}" if option["choices"] else str(option["flag"])


def _task_tables(configs: Sequence[Entry]) -> Iterable[Table]:
    """A table for each config that has tasks of its own."""
    seen: set[str] = set()
    for config in configs:
        full, sample = config["tasks"] or {}, config["sample_tasks"] or {}
        if not seen.issuperset(names := full or sample):
            seen.update(names)
            rows = [[name, full.get(name), sample.get(name, 0) if sample else None] for name in names]
            note = "" if full else "These are the sample's tasks. `earmark check` counts the rows of a full copy."
            title = f"Tasks of {config['name']}" if len(configs) > 1 else "Task"
            yield Table(title, ["Task", "Rows", "In the sample"], rows, note)
