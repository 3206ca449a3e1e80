"""Speech recognition through transformers, as a run's model, for the cascade and for word timings."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from earmark.errors import FatalCallError, SettingError, name_some
from earmark.loaders.audio import Samples
from earmark.models import Model, ModelSettings, Reply, Request
from earmark.models.local.checkpoint import refuse_missing_weights
from earmark.models.local.decoded import DecodedClips
from earmark.models.local.runtime import DEFAULT_BATCH_SIZE, Halving, inferring, loading, placement, transformers
from earmark.models.settings import GENERATION
from earmark.settings import changed

RATE = 16_000
_WINDOW_SECONDS = 30
_FOR_CHAT_MODELS = GENERATION | {"adapter", "processor", "voice"}


def is_recogniser(config: Any) -> bool:
    """Some chat models are listed for speech recognition too, but they have no encoder and decoder."""
    if any(name.endswith("ForCTC") for name in config.architectures or ()):
        return True
    return bool(config.is_encoder_decoder) and type(config) in transformers.MODEL_FOR_SPEECH_SEQ_2_SEQ_MAPPING


class Recogniser:
    def __init__(self, repo: str, settings: ModelSettings, revision: str | None = None) -> None:
        self.repo, self._halving = repo, Halving()
        with loading(repo):
            self._pipeline = transformers.pipeline(
                "automatic-speech-recognition",
                model=repo,
                revision=revision,
                trust_remote_code=settings.trust_remote_code,
                **placement(settings),
            )
            # The pipeline keeps its report to itself. A second load only maps the file into memory.
            again = {"revision": revision, "dtype": "auto", "output_loading_info": True}
            refuse_missing_weights(repo, type(self._pipeline.model).from_pretrained(repo, **again)[1])
        self._is_whisper = self._pipeline.model.config.model_type == "whisper"
        generation = self._pipeline.model.generation_config if self._is_whisper else None
        self._languages = generation.lang_to_id if generation and getattr(generation, "is_multilingual", False) else {}

    def transcribe(self, clips: Sequence[Samples], language: str | None = None) -> list[str]:
        """The text of 16 kHz mono clips, of any length."""
        # Whisper pads every clip to one window. Other models would hear the padding of a batch.
        short = [place for place, samples in enumerate(clips) if self._is_whisper and not _is_long(samples)]
        heard: dict[int, Any] = {}
        if short:
            outputs = self._halving.run(lambda some: self._run(some, language), [clips[place] for place in short], len)
            heard.update(zip(short, outputs, strict=True))
        return [
            (heard.get(place) or self._alone(samples, language))["text"].strip() for place, samples in enumerate(clips)
        ]

    def timed_words(self, samples: Samples, language: str | None) -> list[dict[str, Any]]:
        """Chunks of `text` and `timestamp`, one per word."""
        return list(self._run([samples], language, return_timestamps="word")[0].get("chunks", []))

    def _alone(self, samples: Samples, language: str | None) -> Any:
        if not _is_long(samples):
            return self._run([samples], language)[0]
        if self._is_whisper:  # it follows a clip beyond its window only when it also predicts timestamps
            return self._run([samples], language, return_timestamps=True)[0]
        return self._run([samples], language, chunk_length_s=_WINDOW_SECONDS)[0]

    def _run(self, clips: Sequence[Samples], language: str | None, **options: Any) -> list[Any]:
        if self._pipeline.model.can_generate():
            spoken = {"task": "transcribe", "language": language} if self._languages else {}
            options["generate_kwargs"] = {"num_beams": 1, **spoken}
        inputs = [{"raw": samples, "sampling_rate": RATE} for samples in clips]
        with inferring():
            return list(self._pipeline(inputs, batch_size=len(inputs), **options))

    def code_for(self, language: str | None) -> str | None:
        """What the model is told of the language. Only a multilingual Whisper can be told."""
        if not (language and self._languages):
            return None
        if f"<|{(code := re.split('[-_]', language.lower())[0])}|>" not in self._languages:
            raise FatalCallError(f"{self.repo} does not know the language {language!r}.", remedy="Use another model.")
        return code


def _is_long(samples: Samples) -> bool:
    return len(samples) > _WINDOW_SECONDS * RATE


class RecogniserModel(Model):
    """A speech recogniser as the model of a run. It takes no prompt."""

    is_thread_safe = False

    def __init__(self, repo: str, settings: ModelSettings) -> None:
        refused = {setting.name: setting.label for setting, _ in changed(settings) if setting.name in _FOR_CHAT_MODELS}
        if settings.generation.keys() <= refused.keys():  # it holds only its shorthands
            refused.pop("generation", None)
        if refused:
            raise SettingError(
                f"{repo} is a speech recogniser, and does not take {name_some(refused.values())}.",
                remedy="Leave it out.",
            )
        self.repo, self.batch_size, self.decoded = repo, settings.batch_size or DEFAULT_BATCH_SIZE, DecodedClips(RATE)
        self.recogniser: Any = Recogniser(repo, settings, settings.model_revision)

    def answer(self, requests: Sequence[Request]) -> list[Reply]:
        if any(request.task != "transcribe" for request in requests):
            raise FatalCallError(
                f"{self.repo} is a speech recogniser, which can only transcribe.",
                remedy=f"To put its transcripts to a text model, write cascade:{self.repo}+LLM_REPO.",
            )
        if not all(request.clips for request in requests):
            raise FatalCallError(f"{self.repo} is a speech recogniser, so it cannot run without audio.")
        replies = []
        for language, alike in groupby(requests, lambda request: request.language):
            clips = [self.decoded.samples(request.clips[-1]) for request in alike]
            replies += [Reply(text) for text in self.recogniser.transcribe(clips, self.recogniser.code_for(language))]
        return replies

    def close(self) -> None:
        self.recogniser = None
