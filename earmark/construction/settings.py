"""The settings of `earmark build`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from earmark.construction.recordings import language_code
from earmark.errors import InputError, SettingError, name_some
from earmark.loaders import Row
from earmark.loaders.hpsu.built import read_manifest
from earmark.loaders.tables import fold_key
from earmark.models import Model, ModelSettings
from earmark.models.base import Role
from earmark.models.registry import back_end, spec_name
from earmark.models.settings import GENERATION
from earmark.runs.spec import Execution, as_shard
from earmark.settings import Calls, Positive, Text, changed, checked, convert, group, parse, refuse_unknown, setting

# Each role's setting, and what its back end must be able to do.
ROLES: dict[str, tuple[str, Role]] = {
    "asr": ("asr", "asr"),
    "text": ("text_model", "chat"),
    "audio": ("audio_model", "chat"),
    "vision": ("vision_model", "vision"),
}
_FIXED = ("clip_seconds", "quality_threshold", "question_share", "seed")  # they decide the clips and their sides
_REMEMBERED = (*_FIXED, "language", "frames", "prompts")
_LOCAL_MAX_TOKENS = 2048  # a local model's usual limit would cut a clip's questions short


def _listed(value: Any) -> Any:
    return value if isinstance(value, (list, tuple)) else [value]


def _name(value: Any) -> str:
    name = " ".join(convert(value, str).split())
    if fold_key(name) in ("", "hpsu", "hpsc"):
        raise ValueError("Give a name of your own, which nobody will take for HPSU")
    return name


@dataclass(frozen=True)
class Models:
    asr: Any = setting(None, "the speech recogniser: hf:REPO or openai:NAME", "SPEC")
    text_model: Any = setting(None, "the text model, which joins the descriptions and writes the questions", "SPEC")
    audio_model: Any = setting(None, "the audio model, which describes what it hears", "SPEC")
    vision_model: Any = setting(None, "the vision model, which describes a video's frames", "SPEC")
    asr_base_url: Text | None = setting(None, "the endpoint of --asr (default: --base-url)", "URL")
    text_base_url: Text | None = setting(None, "the endpoint of --text-model (default: --base-url)", "URL")
    audio_base_url: Text | None = setting(None, "the endpoint of --audio-model (default: --base-url)", "URL")
    vision_base_url: Text | None = setting(None, "the endpoint of --vision-model (default: --base-url)", "URL")
    shared: ModelSettings = group(ModelSettings)

    def spec(self, role: str) -> Any:
        return getattr(self, ROLES[role][0])

    def back_end(self, role: str) -> tuple[type[Model], Any]:
        return back_end(self.spec(role), ROLES[role][1])

    @property
    def roles(self) -> list[str]:
        return [role for role in ROLES if self.spec(role)]

    @property
    def functions(self) -> list[str]:
        """The roles whose models can change unseen."""
        return [role for role in self.roles for kind, target in [self.back_end(role)] if kind.is_opaque(target)]

    def _takes(self, role: str) -> frozenset[str]:
        takes = self.back_end(role)[0].takes
        return takes & {"base_url", "api_key", "device"} if role == "asr" else takes

    def settings(self, role: str) -> ModelSettings:
        """Those of the shared settings that the role's back end obeys."""
        takes, kind = self._takes(role), self.back_end(role)[0]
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
        None, "the language of recordings for which no manifest gives one", "CODE", read=language_code
    )
    clip_seconds: Annotated[float, Meta(ge=2, le=60)] = setting(15.0, "longer recordings are cut at pauses", "S")
    quality_threshold: Annotated[float, Meta(ge=0, le=5)] = setting(
        2.8, "clips under this DNSMOS score are denoised; 0 neither scores nor denoises", "SCORE"
    )
    frames: Positive = setting(4, "pictures of each clip that the vision model sees", "N")
    question_share: Annotated[float, Meta(ge=0, le=1)] = setting(
        0.2, "the share of the clips that become questions", "SHARE"
    )
    prompts: Path | None = setting(None, "a folder of files that replace Earmark's prompts", "DIR")
    seed: int = setting(0, "the seed of the split, of the options' order and of sampling", "N")
    limit: Positive | None = setting(None, "use the first N recordings, as a trial", "N")
    shard: list[int] | None = setting(
        None, "describe every Nth recording from the Ith, counting from 0", "I/N", read=as_shard
    )
    ask_again: bool = setting(False, "repeat the calls whose replies were malformed or declined")

    @property
    def remembered(self) -> Row:
        return {**{name: getattr(self, name) for name in _REMEMBERED}, "prompts": self.prompts and str(self.prompts)}


def _as_before(out: Path, given: Row) -> Row:
    """The settings that are left out, as the folder's last build had them."""
    manifest, asked = read_manifest(out) or {}, checked(Recipe, given)
    before = manifest.get("settings", {})
    for name in _FIXED if "stages" in manifest else ():
        if name in asked and asked[name] != before.get(name, asked[name]):
            raise SettingError(
                f"{out} was built with --{name.replace('_', '-')} {before[name]}. Another value would change its "
                "clips or their split.",
                remedy=f"Leave it out, or choose another --out. Copy {out / '.work'} there to reuse the calls.",
            )
    return {name: before.get(name) for name in _REMEMBERED if name not in asked}


@dataclass(frozen=True)
class Publication:
    name: str | None = setting(None, "the set's name (default: its earlier name, or that of --out)", "NAME", read=_name)
    review: tuple[Path, ...] = setting(
        (), "apply a reviewer's sheet; repeat it for each", "SHEET", read=_listed, is_repeated=True
    )
    reviewers: Positive | None = setting(None, "how many must accept a question (default: as before, or 3)", "N")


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
        refuse_unknown(given, "earmark build", cls)
        try:
            places: Row = {"source": convert(source, Path | None), "out": convert(out, Path)}
        except ValueError:
            raise InputError("Give the recordings and the folder to build in as paths.") from None
        if any(given.get(name) for name, _ in ROLES.values()):
            given.update(_as_before(places["out"], given))
        shared = parse(ModelSettings, given, timeout=parse(Calls, given).timeout, seed=parse(Recipe, given).seed)
        spec = parse(cls, given, models=parse(Models, given, shared=shared), progress=progress, **places)
        spec._check()
        return spec

    @property
    def only_publishes(self) -> bool:
        """A review or a new name needs neither the recordings nor a model."""
        return not self.models.roles and any(changed(self.publication))

    def _check(self) -> None:
        self.execution.refuse_cap(self.calls)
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
        if (self.execution.keep_replies or self.execution.model_version) and not self.models.functions:
            raise SettingError(
                "--model-version and --keep-replies speak for Python functions, and this build has none.",
                remedy="Leave it out.",
            )
        if self.publication.review and (self.recipe.shard or self.execution.dry_run):
            raise SettingError("--review changes the finished set, so it cannot go with --shard or --dry-run.")
