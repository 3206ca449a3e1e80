"""Predictions that come in pieces, such as the shards of a run, as one set."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from earmark.errors import InputError, name_some
from earmark.evaluation.authors import doubts_on_pairing
from earmark.evaluation.folder import Manifest, differences
from earmark.evaluation.predictions import Predictions


def gathered(pieces: Sequence[Predictions], is_one_system: bool) -> list[Predictions]:
    """The shards of a run always make one set. So do all the pieces of one config, if they are one system's."""

    def belong_together(first: Predictions, second: Predictions) -> bool:
        if is_one_system:
            return first.benchmark.config == second.benchmark.config
        one, other = first.run, second.run
        return bool(
            one and other and one["selection"]["shard"] and other["selection"]["shard"] and not differences(one, other)
        )

    groups: list[list[Predictions]] = []
    for piece in pieces:
        if group := next((group for group in groups if belong_together(group[0], piece)), None):
            group.append(piece)
        else:
            groups.append([piece])
    sets = [as_one(group) if len(group) > 1 else group[0] for group in groups]
    if is_one_system and len({each.benchmark.name for each in sets}) == 1:
        standard = min(sets, key=lambda each: each.benchmark.config != each.benchmark.configs[0])
        standard.notes += list(doubts_on_pairing(sets))
    return sets


def as_one(pieces: Sequence[Predictions]) -> Predictions:
    """Shards must be all the shards of one run."""
    models = {piece.model for piece in pieces}
    whole = replace(
        pieces[0],
        records=[record for piece in pieces for record in piece.records],
        paths=[path for piece in pieces for path in piece.paths],
        model=models.pop() if len(models) == 1 else None,
        notes=[note for piece in pieces for note in piece.notes],
        stored_prompts={place: text for piece in pieces for place, text in piece.stored_prompts.items()},
    )
    if not (runs := [piece.run for piece in pieces if piece.run]):
        return whole
    if len(runs) < len(pieces):
        raise InputError("Give either run folders or prediction files, not both.")
    _refuse_gaps_and_overlaps(whole.paths, runs)
    runs.sort(key=lambda run: run["selection"]["shard"] or [])
    # Shard I holds every Nth row from the Ith on, so interleaving restores the data's order.
    uids = [run["uids"][turn] for turn in range(len(runs[0]["uids"])) for run in runs if turn < len(run["uids"])]
    whole.run = {
        **runs[0],
        "uids": uids,
        "selection": {**runs[0]["selection"], "shard": None},
        "data": {**runs[0]["data"], "planned": None},
        "history": [entry for run in runs for entry in run.get("history", [])],
    }
    place = {uid: index for index, uid in enumerate(uids)}
    whole.records.sort(key=lambda record: place.get(record["uid"], len(place)))
    return whole


def _refuse_gaps_and_overlaps(paths: Sequence[Path], manifests: Sequence[Manifest]) -> None:
    for path, manifest in zip(paths, manifests, strict=True):
        if differing := differences(manifests[0], manifest):
            raise InputError(
                f"{paths[0]} and {path} are not shards of one run: they differ in {name_some(differing.values())}.",
                remedy="To set two runs side by side, use `earmark compare`.",
            )
    shards = [tuple(manifest["selection"]["shard"] or (0, 1)) for manifest in manifests]
    totals = {total for _, total in shards}
    repeated = [f"{index}/{total}" for (index, total), count in Counter(shards).items() if count > 1]
    if len(totals) > 1 or repeated:
        given = name_some(repeated or (f"{index}/{total}" for index, total in shards))
        raise InputError(f"The shards overlap: {given}.", remedy="Give each shard of one split exactly once.")
    total = totals.pop()
    if absent := [f"{index}/{total}" for index in range(total) if (index, total) not in shards]:
        raise InputError(
            f"The shards leave a gap: shard {name_some(absent)} is missing.", remedy="Run it, or add its folder."
        )
