"""Under what a model's answers are cached, so that other weights under the same name never inherit them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from earmark.models.base import Model
from earmark.models.settings import ModelSettings
from earmark.support.storage import Cache


def tied_to_weights(kind: type[Model], target: Any, identities: Sequence[list[Any]]) -> list[list[Any]]:
    """The caches to look in, given those that go by the model's name. New answers go into the first."""
    if not kind.loads_weights:
        return list(identities)
    seen = Cache("weights", identities[0][0])
    # Weights that were deleted, or are out of reach, are taken to be the last ones seen.
    if not (weights := kind.run_stamp(target, ModelSettings()) or seen.get("last")):
        return list(identities)
    if not seen.get("first"):
        seen.put("first", weights)
    if seen.get("last") != weights:
        seen.put("last", weights)
    # Earmark 0.1 cached by name alone. Its answers are credited to the weights that first bore the name after it.
    return [[*identities[0], weights], *(identities if seen.get("first") == weights else ())]
