"""Loading and running torch models, with their errors sorted into fatal and this row's."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, TypeVar

from earmark.errors import CallError, EarmarkError, FatalCallError, Message, how_to_install, missing_extra
from earmark.models import ModelSettings

try:
    import torch
    import transformers
except ImportError:
    raise missing_extra("models", "Running a transformers model") from None

__all__ = [
    "DEFAULT_BATCH_SIZE", "Halving", "inferring", "left_as_found", "loading", "placement", "quiet", "require", "seeded",
    "torch", "transformers",
]  # fmt: skip

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

DEFAULT_BATCH_SIZE = 8
_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "invalid buffer size")


class OutOfMemoryError(CallError):
    """A call did not fit on the device."""


def require(packages: Sequence[str], purpose: str) -> None:
    if absent := [name for name in packages if find_spec(name) is None]:
        raise missing_extra("models", f"{purpose} uses {' and '.join(absent)}, and so")


def _said(error: BaseException) -> str:
    return " ".join(str(error).split())[:300]


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, (MemoryError, torch.OutOfMemoryError)) or (
        isinstance(error, RuntimeError) and any(words in str(error).lower() for words in _OUT_OF_MEMORY)
    )


def _explained(error: Exception) -> Message:
    said = str(error)
    if "trust_remote_code=True" in said:
        return Message("it needs the Python code in its repository.", "Read that code, then add --trust-remote-code.")
    if any(isinstance(cause, ImportError) for cause in _causes(error)):
        *_, root = _causes(error)
        return Message(f"a package is missing or does not match torch ({_said(root)}).", how_to_install("models"))
    if _is_out_of_memory(error):
        return Message(_said(error), "Try `--dtype bfloat16`, or another --device.")
    if "gated repo" in said:
        return Message("the repository is gated.", "Accept its terms on the Hub, then run: hf auth login")
    return Message(_said(error), "Check the name and the connection." if isinstance(error, OSError) else "")


@contextmanager
def quiet() -> Iterator[None]:
    """Without transformers' progress bars and advice, which come again with every call."""
    logging = transformers.utils.logging
    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()


@contextmanager
def loading(repo: str) -> Iterator[None]:
    try:
        # Layers start out random, and must not draw on the numbers of a training run.
        with quiet(), torch.random.fork_rng(devices=[]):
            yield
    except EarmarkError:
        raise
    except Exception as error:
        raise FatalCallError(_explained(error).after(f"{repo} cannot be loaded: ")) from error


@contextmanager
def inferring() -> Iterator[None]:
    try:
        # What a model caches under `inference_mode` could not be trained with afterwards.
        with torch.no_grad(), quiet():
            yield
    except EarmarkError:
        raise
    except Exception as error:
        if _is_out_of_memory(error):
            raise OutOfMemoryError(f"out of memory; try --dtype bfloat16 or --max-seconds ({_said(error)})") from None
        if isinstance(error, ImportError):
            raise FatalCallError(_explained(error).after("The model cannot run: ")) from error
        if "not used by the model" in str(error):
            raise FatalCallError(f"{_said(error)}.", remedy="Correct --generation.") from error
        if "CUDA error" in str(error):  # the device stays unusable for the life of the process
            raise FatalCallError(f"{_said(error)} Repeat the command to go on.") from error
        raise CallError(f"{type(error).__name__}: {_said(error)}") from error


class Halving:
    """Splits a batch that runs out of memory, and from then on any batch as large, without trying it."""

    def __init__(self) -> None:
        self.too_large = float("inf")

    def run(
        self, work: Callable[[Sequence[Item]], list[Outcome]], items: Sequence[Item], length: Callable[[Item], int]
    ) -> list[Outcome]:
        size = len(items) * max(map(length, items))
        if len(items) == 1 or size < self.too_large:
            try:
                return work(items)
            except OutOfMemoryError:
                if len(items) == 1:
                    raise
            # Outside the handler, whose traceback holds the tensors.
            self.too_large = size
            gc.collect()
            torch.cuda.empty_cache()
        half = (len(items) + 1) // 2
        return self.run(work, items[:half], length) + self.run(work, items[half:], length)


@contextmanager
def left_as_found(model: Any) -> Iterator[None]:
    """Put a caller's model in evaluation mode, and afterwards undo that and whatever `generate` switched or kept."""
    attributes = [(module, dict(vars(module))) for module in model.modules()]
    trainable = [(parameter, parameter.requires_grad) for parameter in model.parameters()]
    try:
        model.eval()
        yield
    finally:
        for module, own in attributes:
            vars(module).clear()
            vars(module).update(own)
        for parameter, was in trainable:
            parameter.requires_grad = was


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Sampling repeats, and afterwards the process's own random numbers go on where they were."""
    generators = [torch.default_generator, *torch.cuda.default_generators]  # the second is empty until a GPU is used
    states = [generator.get_state() for generator in generators]
    mps_state = torch.mps.get_rng_state() if torch.backends.mps.is_available() else None
    try:
        for generator in generators:
            generator.manual_seed(seed)
        if mps_state is not None:
            torch.mps.manual_seed(seed)
        yield
    finally:
        for generator, state in zip(generators, states, strict=True):
            generator.set_state(state)
        if mps_state is not None:
            torch.mps.set_rng_state(mps_state)


def placement(settings: ModelSettings) -> dict[str, Any]:
    """Where and how `from_pretrained` should load a model. Half precision is slow and unsteady on a CPU."""
    device = settings.device or (
        "auto" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    )
    return {"device_map": device, "dtype": settings.dtype or ("float32" if device == "cpu" else "auto")}
