"""Loading a chat model, its processor and its adapters from a folder or the Hub."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from earmark.errors import FatalCallError, InputError, counted, name_some
from earmark.models import ModelSettings
from earmark.models.local.families import family_of
from earmark.models.local.runtime import loading, placement, require, transformers

_LOADERS = ("AutoModelForMultimodalLM", "AutoModelForSeq2SeqLM", "AutoModelForCausalLM")
_OWN, _GIVEN = "own_adapter", "given_adapter"


class Checkpoint:
    def __init__(self, repo: str, settings: ModelSettings) -> None:
        self.repo, self.settings = repo, settings
        # Unless `trust_remote_code` is False, transformers asks on the terminal.
        self._source = {"revision": settings.model_revision, "trust_remote_code": settings.trust_remote_code}
        self.lacks_own_adapter = False
        if (Path(repo) / "adapter_config.json").is_file() and not (Path(repo) / "config.json").is_file():
            raise InputError(
                f"{repo} holds only an adapter.", remedy=f"Name its base model after hf:, and add `--adapter {repo}`."
            )
        with loading(repo):
            stored, _ = transformers.PreTrainedConfig.get_config_dict(repo, revision=settings.model_revision)
            self.family = family_of(stored.get("model_type", ""))
            require(self.family.packages, self.family.name)
            require(["peft"] if settings.adapter else [], "--adapter")
            self.config = transformers.AutoConfig.from_pretrained(repo, **self._source)
        self.has_talker = bool(self.family.speech_rate and self.config.enable_audio_output)

    def processor(self) -> Any:
        with loading(self.repo):
            if not self.family.sees or self.settings.trust_remote_code:
                return transformers.AutoProcessor.from_pretrained(self.repo, **self._source)
            name = self.config.model_type.removesuffix("_thinker")
            return _without_eyes(transformers.PROCESSOR_MAPPING[transformers.CONFIG_MAPPING[name]]).from_pretrained(
                self.repo, **self._source
            )

    def model(self, with_talker: bool = False) -> Any:
        with loading(self.repo):
            options = {**self._source, **placement(self.settings)}
            if self.family.speech_rate:
                self.config.enable_audio_output = with_talker
                options["config"] = self.config
            kind = self._class()
            # The model's own `from_pretrained` would insist on the voices, which `save_pretrained` leaves out.
            plain: Any = super(kind, kind) if self.family.voices else kind
            model, report = plain.from_pretrained(self.repo, output_loading_info=True, **options)
            refuse_missing_weights(self.repo, report)
            if with_talker and self.family.voices:
                revision = self.settings.model_revision
                model.load_speakers(transformers.utils.cached_file(self.repo, self.family.voices, revision=revision))
            self._add_own_adapter(model)
        if self.settings.adapter:
            with loading(self.settings.adapter):
                _add_given_adapter(model, self.settings.adapter)
        return model.eval()

    def _class(self) -> Any:
        remote = getattr(self.config, "auto_map", {}) if self.settings.trust_remote_code else {}
        for name in _LOADERS:
            auto = getattr(transformers, name)
            if name in remote or type(self.config) in auto._model_mapping:
                return auto._model_mapping[type(self.config)] if self.family.voices else auto
        raise FatalCallError(
            f"{self.repo} is no chat model that transformers knows. Wrap it as python:module:function."
        )

    def _add_own_adapter(self, model: Any) -> None:
        subfolder, flag = self.family.own_adapter, self.family.own_adapter_flag
        if subfolder is None or (flag and not getattr(self.config, flag)) or _active_adapters(model):
            return
        where = {"subfolder": subfolder, "revision": self.settings.model_revision}
        if transformers.utils.find_adapter_config_file(self.repo, **where):
            _add_adapter(model, self.repo, _OWN, where)
        else:  # it may have been merged in, so the result is marked and not refused
            self.lacks_own_adapter = not self.settings.adapter


def refuse_missing_weights(repo: str, report: dict[str, Any]) -> None:
    # Wav2Vec2's published checkpoints leave out a vector that only training uses.
    if missing := sorted(name for name in report["missing_keys"] if not name.endswith("masked_spec_embed")):
        raise FatalCallError(
            f"{repo} lacks {counted(len(missing), 'weight')} ({name_some(missing, 2)}), which would be left random.",
            remedy="Save or download the whole model again.",
        )


def _without_eyes(kind: Any) -> Any:
    """The processor's class with empty parts for images and video, so that it loads without torchvision."""
    unused = [name for name in kind.get_attributes() if name in ("image_processor", "video_processor")]

    class Listening(kind):  # type: ignore[misc]
        @classmethod
        def _resolve_subprocessors(cls, *arguments: Any, **options: Any) -> Any:
            empty = transformers.feature_extraction_utils.FeatureExtractionMixin()
            return super()._resolve_subprocessors(*arguments, **options, **dict.fromkeys(unused, empty))

        def check_argument_for_proper_class(self, name: str, part: Any) -> Any:
            return None if name in unused else super().check_argument_for_proper_class(name, part)

    return Listening


def _active_adapters(model: Any) -> list[str]:
    return list(model.active_adapters()) if getattr(model, "peft_config", None) else []


def _add_given_adapter(model: Any, adapter: str) -> None:
    from peft import load_peft_weights

    # An Omni model's adapter may have been trained on the whole model or on its thinker alone.
    if hasattr(model, "thinker") and not any("thinker." in name for name in load_peft_weights(adapter, "cpu")):
        model = model.thinker
    _add_adapter(model, adapter, _GIVEN, {})


def _add_adapter(model: Any, repo: str, name: str, where: dict[str, Any]) -> None:
    active = _active_adapters(model)
    report = model.load_adapter(repo, name, adapter_kwargs=where)
    if misfits := sorted({*report.missing_keys, *report.unexpected_keys}):
        raise FatalCallError(
            f"The adapter in {repo} does not fit this model: {counted(len(misfits), 'weight has', 'weights have')} no "
            f"counterpart ({name_some(misfits, 2)}).",
            remedy="Name the model that it was trained on.",
        )
    model.set_adapter([*active, name])
