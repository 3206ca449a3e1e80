"""Speech recognition into a text model: the baseline that hears words and nothing else."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from earmark.loaders.audio import load_mono
from earmark.models import Model, ModelSettings, Reply, Request, Turn, open_model
from earmark.models.recogniser import RATE, Recogniser


class Cascade(Model):
    """The text model is a repository, or `openai:NAME` for an endpoint."""

    is_thread_safe = False

    def __init__(self, recogniser: str, language_model: str, settings: ModelSettings) -> None:
        is_endpoint = language_model.startswith("openai:")
        self.language_model = open_model(language_model if is_endpoint else f"hf:{language_model}", settings)
        self.batch_size, self.endpoint = self.language_model.batch_size, self.language_model.endpoint
        self.recogniser = Recogniser(recogniser, settings.device)
        self._heard: dict[str, str] = {}

    def answer(self, requests: Sequence[Request]) -> list[Reply]:
        clips = {clip.stamp(): clip for request in requests for clip in request.clips}
        # A conversation sends its earlier turns again; they are transcribed once.
        self._heard = {stamp: text for stamp, text in self._heard.items() if stamp in clips}
        if fresh := [stamp for stamp in clips if stamp not in self._heard]:
            texts = self.recogniser.transcribe([load_mono(clips[stamp], RATE)[0] for stamp in fresh])
            self._heard.update(zip(fresh, texts, strict=True))
        written = [replace(request, turns=tuple(map(self._written, request.turns))) for request in requests]
        replies = self.language_model.answer(written)
        for request, reply in zip(requests, replies, strict=True):
            reply.transcript = self._heard[request.clips[-1].stamp()] if request.clips else None
        return replies

    def _written(self, turn: Turn) -> Turn:
        if turn.audio is None:
            return turn
        heard = self._heard[turn.audio.stamp()]
        return Turn(turn.role, f'Transcript of the recording: "{heard}"\n\n{turn.text}' if turn.text else heard)
