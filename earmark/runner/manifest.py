"""Writing `run.json`, and deciding whether a folder holds the same run."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import cast

from earmark.errors import InputError, name_some, warn
from earmark.evaluation.folder import FORMAT_VERSION, Manifest, RunFolder, differences
from earmark.loaders.clips import audio_sha
from earmark.models.registry import spec_name
from earmark.results import Row
from earmark.runner import plan
from earmark.runner.spec import RunSpec
from earmark.settings import changed
from earmark.support.secrets import without_secrets
from earmark.version import __version__

Rows = Callable[[], Iterator[Row]]


def manifest_of(spec: RunSpec, rows: Rows) -> Manifest:
    benchmark, source, given = spec.benchmark, spec.source, spec.given_rows
    found = plan.survey(benchmark, rows())
    uids = plan.select(found.tasks, **asdict(spec.selection))
    shown = asdict(spec.presentation)
    prompt = {"template": shown.pop("prompt_template"), "system": shown.pop("system_prompt")}
    del shown["noise_dir"]  # a hash of its recordings is in the step's spec
    shown["perturb"] = [step.spec for step in spec.perturbations] or None
    kind, target = benchmark.back_end(spec.model)
    kept = {option.name for option in benchmark.options if option.is_kept}
    manifest: Manifest = {
        "format_version": FORMAT_VERSION,
        "earmark_version": __version__,
        "benchmark": benchmark.name,
        "config": benchmark.config,
        "name": spec.scoring.name,
        "model": spec_name(spec.model),
        "model_stamp": kind.run_stamp(target, spec.model_settings),
        "is_edited": False,
        "prompt": prompt,
        "settings": {
            **shown.pop("options"),
            **shown,
            "generation": without_secrets(spec.model_settings.generation),
            "audio_format": spec.model_settings.audio_format or "input_audio",
            **{setting.name: value for setting, value in changed(spec.model_settings) if setting.defines_run},
        },
        "data": {
            "fingerprint": found.fingerprint,
            "planned": plan.fingerprint(rows(), uids) if len(uids) < len(found.tasks) else None,
            "stamp": found.stamp,
            "rows": max(len(found.tasks), given.loaded_rows if given else 0),
            "own_prompts": given.own_prompts() if given else None,
            "sample": found.is_sample,
            "is_given": given is not None,
            "data_dir": source.data_dir,
            "revision": source.revision,
            "commits": source.commits,
            "options": source.options,
        },
        "selection": asdict(spec.selection),
        # The judge is left out: opening a run folder must never call an address written in it.
        "scoring": benchmark.take_options({k: v for k, v in spec.scoring.options.items() if k in kept}, "score"),
        "reply_column": benchmark.reply_column,
        "history": [],
        "uids": [],
    }
    return cast(Manifest, {**json.loads(json.dumps(manifest, default=str)), "uids": uids})


def continues(folder: RunFolder, new: Manifest, rows: Rows, keeps_replies: bool = False) -> bool:
    """Whether the folder has replies to go on from. If they are another run's, it is refused.

    What the folder knows of its past is carried into `new`.
    """
    if not folder.manifest_path.exists():
        if any((folder.path / name).exists() for name in RunFolder.FILES):
            raise InputError(
                f"{folder.path} holds predictions or a result but no run.json.", remedy="Choose another --out."
            )
        return False
    old = folder.manifest()
    if not (any(not record.get("error") for _, record in folder.stored()) or (folder.path / "turns.jsonl").exists()):
        return False
    is_edited = old["model"] == new["model"] and "model" in differences(old, new)
    if differing := _differences(folder, {**old, "model_stamp": None} if keeps_replies else old, new, rows):
        allowance = " If the edit changes no reply, add --keep-replies." * (is_edited and len(differing) == 1)
        raise InputError(
            f"{folder.path} holds a run that differs in {name_some(differing.values())}.",
            remedy=f"Repeat the first command to resume it, or choose another --out.{allowance}",
        )
    if new.get("model_stamp") and "model_stamp" not in old:
        warn(
            f"{folder.path} is from Earmark 0.1, which did not record the model's code "
            "or weights. If they have changed since, choose another --out."
        )
    new["history"], new["name"] = old.get("history", []), new.get("name") or old.get("name")
    new["is_edited"] = is_edited or old.get("is_edited", False)
    return True


def _differences(folder: RunFolder, old: Manifest, new: Manifest, rows: Rows) -> dict[str, str]:
    differing = differences(old, new)
    if old["selection"]["shard"] != new["selection"]["shard"]:
        differing["shard"] = f"shard ({old['selection']['shard']}, then {new['selection']['shard']})"
    # A pilot may grow into a larger run, and so may a run whose data has gained rows.
    if differing.keys() & {"limit", "data"} and set(old["uids"]) <= set(new["uids"]):
        differing.pop("limit", None)
        planned = old["data"].get("planned") or old["data"]["fingerprint"]
        if "data" in differing and plan.fingerprint(rows(), old["uids"]) == planned:
            del differing["data"]
    if not differing and old["data"]["stamp"] != new["data"]["stamp"]:
        # The files were moved or touched; only their content can say whether they changed.
        heard = {record["uid"]: record["audio_sha"] for _, record in folder.stored() if record.get("audio_sha")}
        if changed_rows := [
            row["uid"] for row in rows() if row["uid"] in heard and audio_sha(row) != heard[row["uid"]]
        ]:
            differing["data"] = f"data (the audio of {name_some(changed_rows, 2)})"
    return differing
