"""`earmark build`."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from earmark.construction import assemble, describe
from earmark.construction.acoustics import require_quality_tools
from earmark.construction.engine import Engine
from earmark.construction.files import SET_ASIDE, refuse_foreign
from earmark.construction.identities import refuse_changed_functions, remember_version
from earmark.construction.ledger import Ledger
from earmark.construction.prepare import prepare
from earmark.construction.prompting import Prompts
from earmark.construction.publish import publish
from earmark.construction.questions import write_questions
from earmark.construction.settings import BuildSpec
from earmark.construction.workers import Worker
from earmark.errors import InputError, counted, warned
from earmark.loaders import Row
from earmark.loaders.hpsu import built
from earmark.loaders.tables import fold_key
from earmark.loaders.trees import is_litter
from earmark.runs.cost import AUDIO_TOKENS_PER_SECOND
from earmark.support.storage import exclusive, write_json

_BYTES_PER_TOKEN = 4


def build(source: str | os.PathLike[str] | None, out: str | os.PathLike[str], **settings: Any) -> dict[str, Any]:
    """Make a benchmark and HPSC pairs from a folder or manifest of recordings. Calling it again resumes.

    `settings` are the command's options in Python spelling, such as `asr`, `text_model` and `audio_model`. With
    `review` and no models, sheets are applied to the finished set, and `source` may be None.
    """
    return warned(execute(BuildSpec.parse(source, out, **settings)))


def execute(spec: BuildSpec) -> Row:
    out, shard = spec.out, spec.recipe.shard
    manifest = built.read_manifest(out)
    if spec.only_publishes and "stages" not in (manifest or {}):
        raise InputError(f"{out} holds no finished build.", remedy="Build the set first, or check --out.")
    if manifest is None:
        if out.exists() and not all(is_litter(path.name) for path in out.iterdir()) and not built.read_manifest(out):
            raise InputError(f"{out} is not empty and is not an earlier build.", remedy="Choose another --out.")
        name = f"{out.name}-built" if fold_key(out.name) in ("", "hpsu", "hpsc") else out.name
        manifest = {"format_version": built.FORMAT_VERSION, "name": name}
    with ExitStack() as resources:
        if not spec.only_publishes:
            prompts = Prompts(spec.recipe.prompts)
            _check_ahead(spec)
        if not spec.execution.dry_run:
            lock = out / ".work" / "{}-of-{}.lock".format(*shard or (0, 1))
            resources.enter_context(exclusive(lock, f"Another build is writing to {out}. Wait for it to end."))
            refuse_foreign(out)
            if "stages" not in manifest:
                write_json(out / built.MANIFEST, {**manifest, "settings": spec.recipe.remembered})
        if spec.only_publishes:
            return {
                **publish(out, spec.publication, manifest),
                "out": str(out),
                "calls": 0,
                "failed": 0,
                "warnings": [],
            }
        refuse_changed_functions(spec, manifest)
        if spec.publication.review and "stages" in manifest:  # the sheets speak of the questions as they are now
            manifest = publish(out, spec.publication, manifest)
            spec = replace(spec, publication=replace(spec.publication, review=()))
        engine = Engine(spec, resources.enter_context(closing(Ledger())), resources)
        return {"out": str(out), **_built(engine, prompts, manifest), "stages": engine.table, "calls": engine.calls}


def _check_ahead(spec: BuildSpec) -> None:
    """A missing extra, key or sheet should not wait for hours of preparation."""
    if absent := [sheet for sheet in spec.publication.review if not sheet.is_file()]:
        raise InputError(f"{absent[0]} is not a file.", remedy="Give --review a reviewer's sheet.")
    if spec.recipe.quality_threshold:
        require_quality_tools()
    for role in spec.models.roles:
        if not (spec.execution.dry_run or spec.models.back_end(role)[0].loads_weights):
            Worker(spec, role).close()


def _built(engine: Engine, prompts: Prompts, manifest: Row) -> Row:
    spec, ledger = engine.spec, engine.ledger
    assert spec.source
    assemble.recall(spec.out, ledger)
    prepare(engine, spec.source)
    for stage in describe.stages(prompts, bool(spec.models.vision_model)):
        engine.run(stage)
    if not spec.recipe.shard:  # the split needs every clip
        write_questions(engine, prompts)
    failed = sum(line["failed"] for line in engine.table)
    if spec.execution.dry_run:
        seconds = engine.left["milliseconds"] / 1000
        tokens = round(seconds * AUDIO_TOKENS_PER_SECOND + engine.left["text_bytes"] / _BYTES_PER_TOKEN)
        cost = {"clips": ledger.count(), "audio_hours": seconds / 3600, "estimated_tokens": tokens}
        return {"dry_run": True, **cost, "failed": 0, "warnings": list(_losses(engine, None))}
    aside = "set_aside-{}-of-{}.csv".format(*spec.recipe.shard) if spec.recipe.shard else SET_ASIDE
    assemble.write_set_aside(engine, aside)
    outcome: Row = {"clips": ledger.count(), "failed": failed, "warnings": list(_losses(engine, aside))}
    if spec.recipe.shard:
        return {"shard": spec.recipe.shard, **outcome}
    if failed and (ledger.count_lost() or not ledger.count()):  # an outage must not shrink a finished set
        return outcome
    if not ledger.count():
        raise InputError(f"No clip came through. {' '.join(outcome['warnings'])}")
    assemble.assemble(engine, prompts)
    found = {
        "clips": ledger.count(),
        "failed": failed,
        "models": {role: identity[0] for role, identity in engine.identities.items()},
        "settings": spec.recipe.remembered,
        "unnamed_speakers": sum(not clip["speaker"] for clip in ledger),
        "guessed_languages": sum("is_language_guessed" in clip for clip in ledger),
        "stages": [{key: value for key, value in line.items() if key != "calls"} for line in engine.table],
    }
    for role in spec.models.functions:
        remember_version(spec, role)
    published = publish(spec.out, spec.publication, {**manifest, **found})
    assemble.remove_stale_audio(engine)
    return {**published, "warnings": outcome["warnings"]}


def _losses(engine: Engine, sheet: str | None) -> Iterator[str]:
    counts: Counter[str] = Counter()
    firsts: dict[str, Row] = {}
    for entry in engine.ledger.records("aside"):
        counts[entry["outcome"]] += 1
        firsts.setdefault(entry["outcome"], entry)
    said = {
        "set aside": ("clip is", "clips are", "set aside"),
        "one question left out": ("question is", "questions are", "left out"),
        "one label left out": ("label is", "labels are", "left out, as rows of the manifest disagree"),
        "failed": ("clip", "clips", "failed, so the build is incomplete; repeat the command to go on"),
    }
    for outcome, (one, several, what) in said.items():
        if first := firsts.get(outcome):
            more = f" All are in {engine.spec.out / sheet}." if sheet and counts[outcome] > 1 else ""
            cause = f"{first['source']} ({first['stage']}): {first['reason'].rstrip('.')}"
            yield f"{counted(counts[outcome], one, several)} {what}. The first, {cause}.{more}"
