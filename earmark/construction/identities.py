"""Under what a model's work is stored. Earmark cannot see inside a function, so the user vouches for one."""

from __future__ import annotations

from typing import Any

from earmark.construction.settings import BuildSpec
from earmark.construction.store import Store
from earmark.errors import InputError
from earmark.loaders import Row
from earmark.models.registry import spec_name
from earmark.settings import changed
from earmark.support.storage import digest

_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_new_tokens")


def identity(spec: BuildSpec, role: str) -> list[Any]:
    """All that decides a model's replies. As for a run, its address is no part of it.

    Nor is the token limit, which matters only to a reply that it cut off.
    """
    (kind, target), settings = spec.models.back_end(role), spec.models.settings(role)
    stamp = kind.run_stamp(target, settings)
    if stamp is None and kind.is_opaque(target):
        stamp = _versions(spec, role)["first"]
    own = {described.name: value for described, value in changed(settings) if described.defines_run}
    seed = settings.seed if settings.generation.get("temperature") else None
    generation = {key: value for key, value in settings.generation.items() if key not in _TOKEN_LIMITS}
    return [spec_name(spec.models.spec(role)), stamp, generation, own, seed]


def token_limits(spec: BuildSpec, role: str | None) -> Row:
    generation = spec.models.settings(role).generation if role else {}
    return {key: generation[key] for key in _TOKEN_LIMITS if key in generation}


def refuse_changed_functions(spec: BuildSpec, manifest: Row) -> None:
    version, keeps = spec.execution.model_version, spec.execution.keep_replies
    for role in spec.models.functions:
        name, stored = spec_name(spec.models.spec(role)), _stored(spec, role)
        if stored and not (keeps or (version and version == stored["latest"])):
            labelled = f"of version {stored['latest']!r}" if stored["latest"] else "which may have changed since"
            raise InputError(
                f"{spec.out} holds replies of {name}, {labelled}.",
                remedy="If it would reply the same, add --keep-replies; if not, rename the function or choose another "
                "--out. A build that is started with --model-version LABEL resumes under that label.",
            )
        was_used = manifest.get("models", {}).get(role) == name and Store(spec.out).root.exists()
        if was_used and not stored and not version:
            raise InputError(
                f"{spec.out} holds replies of {name} that Earmark 0.2 stored under a hash of its code.",
                remedy="To keep them, give the hashes as --model-version; the changelog shows how to find them. "
                "Under any other version, the function is asked again.",
            )


def remember_version(spec: BuildSpec, role: str | None) -> None:
    """Note that the store holds this role's work, if its model is a function."""
    if role in spec.models.functions:
        Store(spec.out).put("versions", _key(spec, role), _versions(spec, role))


def _versions(spec: BuildSpec, role: str) -> Row:
    """Work stays under the first version, as `--keep-replies` hands it on to later ones."""
    version, functions = spec.execution.model_version, spec.models.functions
    parts = version.split(",") if version else []  # Earmark 0.2 had a hash for each function in this place
    first = parts[functions.index(role)] if len(parts) == len(functions) else version
    stored = _stored(spec, role) or {"first": first, "latest": version}
    return {"first": stored["first"], "latest": version or stored["latest"]}


def _stored(spec: BuildSpec, role: str) -> Row | None:
    return Store(spec.out).get("versions", _key(spec, role))


def _key(spec: BuildSpec, role: str) -> str:
    return digest([role, spec_name(spec.models.spec(role))])
