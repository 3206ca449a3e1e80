"""A built set's tables, and its dataset card."""

from __future__ import annotations

import yaml

from earmark.construction.review import in_words
from earmark.core.display import Cell, Table
from earmark.errors import counted
from earmark.loaders import Row
from earmark.loaders.hpsu.built import REVIEWED
from earmark.reports.escaping import markdown_text
from earmark.reports.tables import markdown_table


def stage_table(manifest: Row) -> Table:
    keys = ("stage", "clips", "kept", "set_aside", "failed", "calls")
    shown = [key for key in keys if all(key in line for line in manifest["stages"])]
    rows: list[list[Cell]] = [[line[key] for key in shown] for line in manifest["stages"]]
    return Table("Stage", [key.replace("_", " ").capitalize() for key in shown], rows)


def task_table(manifest: Row) -> Table:
    rows: list[list[Cell]] = [[task, *counts.values()] for task, counts in manifest["by_task"].items()]
    return Table("Task", ["Task", "Questions", "Answerable from text"], rows)


def card(manifest: Row) -> str:
    header = {"pretty_name": manifest["name"], "license": "other", "tags": ["audio", "earmark", "model-labelled"]}
    state = (
        "The questions are model-labelled, and reviewers accepted each. The pairs are model-labelled and unreviewed."
        if manifest["review_status"] == REVIEWED
        else "This set is model-labelled and unreviewed, except for questions whose `review_status` says otherwise."
    )
    models: list[list[Cell]] = [[role, model] for role, model in manifest["models"].items()]
    unnamed, guessed = (manifest.get(key, 0) for key in ("unnamed_speakers", "guessed_languages"))
    paragraphs = [
        f"---\n{yaml.safe_dump(header, allow_unicode=True, sort_keys=False)}---",
        f"# {markdown_text(manifest['name'])}",
        f"**{state}** {in_words(manifest['review'])}",
        f"The build is incomplete: calls failed for {counted(manifest['failed'], 'clip')}." * bool(manifest["failed"]),
        "Earmark {earmark_version} built it after the pipeline of HPSU (arXiv 2511.23178), with prompts and thresholds "
        "of its own. It is not HPSU, and scores on it cannot be compared with HPSU's. The quality of its captions is "
        "unmeasured. The recordings keep their owners' terms.".format_map(manifest),
        "Questions: {questions:,}. Pairs of speech and description: {hpsc_pairs:,}. No named speaker and no recording "
        "is in both. Each item's `provenance` has its source, stages and models.".format_map(manifest),
        f"No speaker is named for {counted(unnamed, 'clip')}, so a person may be in both." * bool(unnamed),
        f"The language of {counted(guessed, 'clip')} is a guess: zh for Chinese script, else en." * bool(guessed),
        '```python\nimport datasets, earmark\n\nearmark.register()\nfolder = "<this folder>"\n'
        'questions = datasets.load_dataset("hpsu", data_dir=folder, split="test")\n'
        'pairs = datasets.load_dataset("hpsu", "hpsc", data_dir=folder, split="test")\n```',
        "## Tasks",
        markdown_table(task_table(manifest)),
        "## Models",
        markdown_table(Table("", ["Role", "Model"], models)),
        "## Clips kept by each stage",
        markdown_table(stage_table(manifest)),
    ]
    return "\n\n".join(paragraph.rstrip() for paragraph in paragraphs if paragraph) + "\n"
