"""Models behind one interface. The runner and the judge both use it."""

from earmark.core.reply import Reply
from earmark.core.request import Request, Turn
from earmark.models.base import Model, ModelSpec, WordTimer
from earmark.models.registry import open_model, spec_name
from earmark.models.settings import AUDIO_FORMATS, ModelSettings

__all__ = [
    "AUDIO_FORMATS",
    "Model",
    "ModelSettings",
    "ModelSpec",
    "Reply",
    "Request",
    "Turn",
    "WordTimer",
    "open_model",
    "spec_name",
]
