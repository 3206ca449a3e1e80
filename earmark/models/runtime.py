"""Loading and running torch models, with their errors sorted into fatal and this row's."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from earmark.errors import CallError, EarmarkError, FatalCallError, missing_extra

try:
    import torch
    import transformers
except ImportError:
    raise missing_extra("models", "Running a transformers model") from None

__all__ = ["inferring", "loading", "placement", "torch", "transformers"]


@contextmanager
def loading(repo: str) -> Iterator[None]:
    transformers.utils.logging.disable_progress_bar()
    try:
        yield
    except EarmarkError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:300]
        raise FatalCallError(f"{repo} cannot be loaded: {cause} Check the name and the connection.") from error


@contextmanager
def inferring() -> Iterator[None]:
    try:
        with torch.inference_mode():
            yield
    except EarmarkError:
        raise
    except Exception as error:  # out of memory, too long a prompt, too short a clip
        raise CallError(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}") from error


def placement(device: str | None) -> dict[str, Any]:
    """Where `from_pretrained` should put a model. Half precision is slow and unsteady on a CPU."""
    device = device or ("auto" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu")
    return {"device_map": device, "dtype": torch.float32 if device == "cpu" else "auto"}
