"""MHB's rows, each with its signal as sound."""

from __future__ import annotations

from earmark.errors import InputError, Message, warn
from earmark.loaders import Row
from earmark.loaders.mhb.sound import SignalClip
from earmark.loaders.mhb.store import Store
from earmark.loaders.mhb.tasks import in_config
from earmark.loaders.source import Source

# The dataset card's suggested wording, kept exactly so that results stay comparable.
FORMAT_CONSTRAINT = "Output ONLY the classification result. Do not output any other text, explanation, or punctuation."


def read_rows(config: str, source: Source) -> list[Row]:
    """A run gets only the tasks whose files are at hand. Otherwise the others' rows say so in `unbuilt`."""
    listed = _listed(config, source)
    if source.purpose != "run":
        return listed
    lacks = [Message.of(said) for said in dict.fromkeys(row["unbuilt"] for row in listed if row.get("unbuilt"))]
    unbuilt = Message(" ".join(each.cause for each in lacks), "\n".join(each.remedy for each in lacks))
    rows = [row for row in listed if not row.get("unbuilt")]
    if not rows:
        raise InputError(unbuilt or Message(f"The metadata has no rows of {config}.", "Check the data folder."))
    if unbuilt:
        warn(unbuilt.after(f"MHB is partial: {len(rows):,} of {len(listed):,} rows are loaded. "))
    return rows


def _listed(config: str, source: Source) -> list[Row]:
    store = Store(source)
    tasks = [task for task in store.by_task if in_config(task, config)]
    unbuilt = dict(store.unbuilt(tasks))
    rows = [row for row in store.rows if row["task_name"] in tasks]
    for row in rows:
        row["audio"] = SignalClip.of(row, store.file(row))
        if source.options.get("format_constraint"):
            row["prompt"] = f"{row['prompt'].rstrip()}\n{FORMAT_CONSTRAINT}"
        if row["task_name"] in unbuilt:
            row["unbuilt"] = unbuilt[row["task_name"]]
    return list(rows)
