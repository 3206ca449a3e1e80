"""Models behind one interface. The runner and the judge both use it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from earmark.errors import InputError
from earmark.loaders.clips import Clip

ModelSpec = str | Callable[..., Any]
AUDIO_FORMATS = ("input_audio", "data_url", "audio_url")


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant"]
    text: str
    audio: Clip | None = None


@dataclass(frozen=True)
class Request:
    """A conversation that ends with the user's turn. It never holds the gold answer."""

    uid: str
    turns: tuple[Turn, ...]
    valid_replies: Sequence[str] = ()
    # For a judge: the JSON object wanted, as each key's allowed values.
    fields: Mapping[str, Sequence[str | int]] | None = None

    @property
    def prompt(self) -> str:
        return self.turns[-1].text

    @property
    def clips(self) -> list[Clip]:
        return [turn.audio for turn in self.turns if turn.audio]


@dataclass
class Reply:
    text: str | None
    audio: bytes | None = None  # a WAV file
    usage: dict[str, Any] = field(default_factory=dict)
    finish_reason: str | None = None
    transcript: str | None = None  # what a cascade heard

    def facts(self) -> dict[str, Any]:
        """What a run stores beside the text."""
        known = {"usage": self.usage, "finish_reason": self.finish_reason, "transcript": self.transcript}
        return {key: value for key, value in known.items() if value}


@dataclass(frozen=True)
class ModelSettings:
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    audio_format: str = "input_audio"
    generation: Mapping[str, Any] = field(default_factory=dict)
    timeout: float = 120.0
    batch_size: int | None = None
    device: str | None = None
    seed: int = 0


class Model(ABC):
    batch_size = 1
    concurrency = 1  # the default; more is allowed only if `is_thread_safe`
    is_thread_safe = True
    endpoint: str | None = None

    @abstractmethod
    def answer(self, requests: Sequence[Request]) -> list[Reply]:
        """One reply per request. Raises `CallError` if the call failed, `FatalCallError` if all will."""

    def threads(self, asked: int | None) -> int:
        return self.concurrency if asked is None or not self.is_thread_safe else asked


def spec_name(spec: ModelSpec) -> str:
    if isinstance(spec, str):
        return spec
    named = spec if hasattr(spec, "__qualname__") else type(spec)
    return f"python:{named.__module__}:{named.__qualname__}"


def open_model(spec: ModelSpec, settings: ModelSettings) -> Model:
    kind, _, rest = spec.partition(":") if isinstance(spec, str) else ("python", "", "function")
    if spec == "random":
        from earmark.models.baseline import RandomModel

        return RandomModel(settings.seed)
    if kind == "openai" and rest:
        from earmark.models.endpoint import EndpointModel

        return EndpointModel(rest, settings)
    if kind == "python" and rest:
        from earmark.models.function import FunctionModel, find_function

        return FunctionModel(find_function(spec))
    if kind == "hf" and rest:
        from earmark.models.local import open_local_model

        return open_local_model(rest, settings)
    if kind == "cascade" and all(rest.partition("+")):
        from earmark.models.cascade import Cascade

        recogniser, _, language_model = rest.partition("+")
        return Cascade(recogniser, language_model, settings)
    raise InputError(
        f"{spec!r} is not a model. Use random, openai:NAME, hf:REPO, cascade:ASR_REPO+LLM_REPO "
        "or python:module:function."
    )
