"""The settings of a model. Each back end declares which of them it obeys."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from earmark.settings import Calls, amount, anything, json_object, positive, seconds, setting, switch, text

AUDIO_FORMATS = ("input_audio", "data_url", "audio_url")
DTYPES = ("auto", "bfloat16", "float16", "float32")
GENERATION = frozenset({"generation", "max_tokens", "temperature"})


def _place(value: Any) -> str | None:
    return text(os.fspath(value) if isinstance(value, os.PathLike) else value)


@dataclass(frozen=True)
class ModelSettings:
    base_url: str | None = setting(None, "the endpoint's address", metavar="URL")
    # None takes the key from the environment, and an empty one sends none.
    api_key: str | None = setting(None, "the endpoint's key", has_flag=False, is_secret=True)
    audio_format: str | None = setting(None, "how an endpoint is sent audio", choices=AUDIO_FORMATS)
    generation: Mapping[str, Any] = setting({}, "more generation settings; null omits one", json_object, "JSON")
    timeout: float = Calls.timeout
    batch_size: int | None = setting(None, "rows per call to a local model (default: 8)", positive, "N")
    device: str | None = setting(None, "where a local model runs (default: the GPUs, if any)")
    model_revision: str | None = setting(
        None, "a local model's branch, tag or commit on the Hub", metavar="REVISION", defines_run=True
    )
    dtype: str | None = setting(
        None, "a local model's precision (default: float32 on a CPU, else its own)", choices=DTYPES, defines_run=True
    )
    adapter: str | None = setting(
        None, "a PEFT adapter for a local model: a folder or a repository", _place, "REPO", defines_run=True
    )
    trust_remote_code: bool = setting(False, "run the Python code in a local model's repository", switch)
    processor: Any = setting(None, "the processor or tokenizer of a loaded model", anything, has_flag=False)
    voice: str | None = setting(None, "the voice of a model that speaks", metavar="NAME", defines_run=True)
    turn_detection: Mapping[str, Any] | None = setting(
        None, "a live agent's turn-detection settings, in its protocol's names", json_object, "JSON", defines_run=True
    )
    realtime_dialect: str | None = setting(
        None,
        "a Realtime server's dialect (default: detected)",
        choices=("current", "beta", "qwen"),
        defines_run=True,
    )
    max_lag: float | None = setting(
        None, "how late a live agent's audio may go out before its row fails (default: 0.1)", seconds, "SECONDS"
    )
    seed: int = 0
    # Shorthands, which back ends find in `generation`.
    max_tokens: int | None = setting(None, "the most tokens in a reply", positive, "N")
    temperature: float | None = setting(None, "the sampling temperature (default: 0)", amount, "T")

    def __post_init__(self) -> None:
        short = {key: value for key in ("max_tokens", "temperature") if (value := getattr(self, key)) is not None}
        object.__setattr__(self, "generation", {**self.generation, **short})
