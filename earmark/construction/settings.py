"""The settings of `earmark build`."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from earmark.construction.recordings import language_code
from earmark.errors import InputError, SettingError, name_some
from earmark.loaders.tables import fold_key
from earmark.models import ModelSettings
from earmark.models.registry import back_end, spec_name
from earmark.models.settings import GENERATION
from earmark.runs.spec import Execution, Selection
from earmark.settings import (
    Calls,
    anything,
    changed,
    group,
    is_set,
    number,
    path,
    positive,
    setting,
    settings_of,
    switch,
    take,
    text,
    whole,
)

# Each role's setting, and what its back end must be able to do.
ROLES: dict[str, tuple[str, Any]] = {
    "asr": ("asr", "asr"),
    "text": ("text_model", "chat"),
    "audio": ("audio_model", "chat"),
    "vision": ("vision_model", "vision"),
}
_LOCAL_MAX_TOKENS = 2048  # a local model's usual limit would cut a clip's questions short
_shard = next(described.parse for _, described in settings_of(Selection) if described.name == "shard")
_share = number("a number from 0 to 1", float, lambda value: 0 <= value <= 1)
_opinion_score = number("a score from 0 to 5", float, lambda value: 0 <= value <= 5)
_clip_length = number("a number of seconds from 2 to 60", float, lambda value: 2 <= value <= 60)


def _paths(value: Any) -> tuple[Path, ...]:
    return tuple(map(path, value if isinstance(value, (list, tuple)) else [value]))


def _name(value: Any) -> str:
    name = " ".join((text(value) or "").split())
    if fold_key(name) in ("", "hpsu", "hpsc"):
        raise ValueError("a name of your own, which nobody will take for HPSU")
    return name


@dataclass(frozen=True)
class Models:
    asr: Any = setting(None, "the speech recogniser: hf:REPO or openai:NAME", anything, "SPEC")
    text_model: Any = setting(
        None, "the text model, which joins the descriptions and writes the questions", anything, "SPEC"
    )
    audio_model: Any = setting(None, "the audio model, which describes what it hears", anything, "SPEC")
    vision_model: Any = setting(None, "the vision model, which describes a video's frames", anything, "SPEC")
    asr_base_url: str | None = setting(None, "the endpoint of --asr (default: --base-url)", metavar="URL")
    text_base_url: str | None = setting(None, "the endpoint of --text-model (default: --base-url)", metavar="URL")
    audio_base_url: str | None = setting(None, "the endpoint of --audio-model (default: --base-url)", metavar="URL")
    vision_base_url: str | None = setting(None, "the endpoint of --vision-model (default: --base-url)", metavar="URL")
    shared: ModelSettings = group(ModelSettings)

    def spec(self, role: str) -> Any:
        return getattr(self, ROLES[role][0])

    @property
    def roles(self) -> list[str]:
        return [role for role in ROLES if self.spec(role)]

    def _takes(self, role: str) -> frozenset[str]:
        takes = back_end(self.spec(role), ROLES[role][1])[0].takes
        return takes & {"base_url", "api_key", "device"} if role == "asr" else takes

    def settings(self, role: str) -> ModelSettings:
        """Those of the shared settings that the role's back end obeys."""
        takes, kind = self._takes(role), back_end(self.spec(role))[0]
        kept = {described.name: value for described, value in changed(self.shared) if described.name in takes}
        if address := getattr(self, f"{role}_base_url"):  # another server must not be sent the shared one's key
            kept.update(base_url=address, api_key=os.environ.get(f"EARMARK_{role.upper()}_API_KEY", ""))
        if kind.loads_weights and takes >= GENERATION:
            kept["generation"] = {"max_tokens": _LOCAL_MAX_TOKENS, **self.shared.generation}
        return ModelSettings(timeout=self.shared.timeout, seed=self.shared.seed, **kept)

    def check(self) -> None:
        if lacking := [ROLES[role][0] for role in ("asr", "text", "audio") if not self.spec(role)]:
            raise InputError(f"Building needs {name_some('--' + name.replace('_', '-') for name in lacking)}.")
        taken = frozenset().union(*map(self._takes, self.roles))
        unused = [described.label for described, _ in changed(self.shared) if described.name not in taken]
        for role in ROLES:
            if getattr(self, f"{role}_base_url") and not (self.spec(role) and "base_url" in self._takes(role)):
                unused.append(f"--{role}-base-url")
        if unused:
            names = name_some(dict.fromkeys(spec_name(self.spec(role)) for role in self.roles))
            raise SettingError(f"{name_some(unused)} would change nothing for {names}.", remedy="Leave it out.")


@dataclass(frozen=True)
class Recipe:
    language: str | None = setting(
        None, "the language of recordings for which no manifest gives one", language_code, "CODE"
    )
    clip_seconds: float = setting(15.0, "longer recordings are cut at pauses", _clip_length, "S")
    quality_threshold: float = setting(
        2.8, "clips under this DNSMOS score are denoised; 0 neither scores nor denoises", _opinion_score, "SCORE"
    )
    frames: int = setting(4, "pictures of each clip that the vision model sees", positive, "N")
    question_share: float = setting(0.2, "the share of the clips that become questions", _share, "SHARE")
    prompts: Path | None = setting(None, "a folder of files that replace Earmark's prompts", path, "DIR")
    seed: int = setting(0, "the seed of the split, of the options' order and of sampling", whole, "N")
    limit: int | None = setting(None, "use the first N recordings, as a trial", positive, "N")
    shard: list[int] | None = setting(None, "describe every Nth recording from the Ith, counting from 0", _shard, "I/N")
    ask_again: bool = setting(False, "repeat the calls whose replies were malformed or declined", switch)


@dataclass(frozen=True)
class Publication:
    name: str | None = setting(None, "the set's name (default: its earlier name, or that of --out)", _name, "NAME")
    review: tuple[Path, ...] = setting(
        (), "apply a reviewer's sheet; repeat it for each", _paths, "SHEET", is_repeated=True
    )
    reviewers: int | None = setting(None, "how many must accept a question (default: as before, or 3)", positive, "N")


@dataclass(frozen=True)
class BuildSpec:
    source: Path | None
    out: Path
    models: Models = group(Models, "models (an endpoint's key comes from OPENAI_API_KEY)")
    recipe: Recipe = group(Recipe, "clips and questions")
    publication: Publication = group(Publication, "name and review")
    calls: Calls = group(Calls, "cost and scale")
    execution: Execution = group(Execution, "cost and scale")
    progress: bool = False

    @classmethod
    def parse(cls, source: Any, out: Any, progress: bool = False, **given: Any) -> BuildSpec:
        try:
            places = {"source": None if source is None else path(source), "out": path(out)}
        except ValueError:
            raise InputError("Give the recordings and the folder to build in as paths.") from None
        spec = take(cls, given, progress=progress, **{**places, "source": places["source"] or Path()})
        if unknown := [name for name, value in given.items() if is_set(value)]:
            raise InputError(f"earmark build does not take {name_some(unknown)}.")
        shared = replace(spec.models.shared, timeout=spec.calls.timeout, seed=spec.recipe.seed)
        spec = replace(spec, source=places["source"], models=replace(spec.models, shared=shared))
        spec._check()
        return spec

    @property
    def only_publishes(self) -> bool:
        """A review or a new name needs neither the recordings nor a model."""
        return not self.models.roles and any(changed(self.publication))

    def _check(self) -> None:
        if self.only_publishes:
            groups = (self.models, self.recipe, self.calls, self.execution)
            if unused := [described.label for settings in groups for described, _ in changed(settings)]:
                raise SettingError(
                    f"{name_some(unused)} applies to building.", remedy="Name the models too, or leave it out."
                )
            return
        if self.source is None:
            raise SettingError("Give the folder or manifest of the recordings, or --review SHEET.")
        self.models.check()
        if self.execution.keep_replies:
            raise SettingError("--keep-replies applies to a run. A build always asks a changed model again.")
        if self.publication.review and (self.recipe.shard or self.execution.dry_run):
            raise SettingError("--review changes the finished set, so it cannot go with --shard or --dry-run.")
