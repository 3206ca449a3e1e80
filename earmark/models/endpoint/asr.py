"""Word timings from a transcription endpoint."""

from __future__ import annotations

from typing import Any

from urllib3 import encode_multipart_formdata

from earmark.errors import CallError, DeclinedError, FatalCallError, InputError, warn
from earmark.loaders.audio import Samples, wav_bytes
from earmark.loaders.humdial.words import Word, parse_words
from earmark.models import ModelSettings, WordTimer
from earmark.models.duplex.speech import RATE
from earmark.models.endpoint.faults import RefusedError, TooShort
from earmark.models.endpoint.habits import named_setting
from earmark.models.endpoint.server import Server

_REMEDY = "Name a recogniser that gives the times of words in the format verbose_json, as Whisper's servers do."
_WORD_TIMES = ("response_format", "verbose_json", "timestamp_granularities")
_MOST_UNTIMED_ANSWERS = 3


class EndpointRecogniser(WordTimer):
    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.name, self.server = name, Server(settings.base_url, settings.api_key, settings.timeout)
        self.endpoint = self.server.address
        self._takes_language, self._gives_times, self._untimed = True, False, 0

    def words(self, samples: Samples, language: str | None) -> list[Word]:
        language = language if self._takes_language else None
        try:
            answer = self._transcribe(wav_bytes(samples, RATE), language)
        except TooShort:  # to hold a word
            return []
        except DeclinedError as error:
            raise CallError(error) from None  # the recogniser declined, and not the system under test
        except RefusedError as refusal:
            refused = named_setting(refusal.complaint, ["language", *_WORD_TIMES] if language else _WORD_TIMES)
            if refused in _WORD_TIMES:
                raise FatalCallError(f"{refusal}.", remedy=_REMEDY) from None
            if not refused:
                self.server.count_refusal(refusal)
                raise
            if self._takes_language:
                self._takes_language = False
                warn(f"{self.endpoint} does not support the setting language, so it must detect the language.")
            return self.words(samples, None)
        timed = [word for word in answer.get("words") or _words_of_segments(answer) if isinstance(word, dict)]
        self._gives_times |= bool(timed) or isinstance(answer.get("words"), list)
        if not self._gives_times and str(answer.get("text") or "").strip():
            self._untimed += 1
            if self._untimed >= _MOST_UNTIMED_ANSWERS:
                raise FatalCallError(f"{self.endpoint} sends words without their times.", remedy=_REMEDY)
        chunks = [{"text": word.get("word"), "timestamp": [word.get("start"), word.get("end")]} for word in timed]
        try:
            return parse_words(
                {"text": answer.get("text", "(no text)"), "chunks": chunks}, f"the answer of {self.endpoint}"
            )
        except InputError as error:
            raise CallError(error) from None

    def _transcribe(self, wav: bytes, language: str | None) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "model": self.name,
            "response_format": "verbose_json",
            "timestamp_granularities[]": "word",
            **({"language": language} if language else {}),
            "file": ("audio.wav", wav, "audio/wav"),
        }
        return self.server.post("/audio/transcriptions", *encode_multipart_formdata(fields))[-1]

    def close(self) -> None:
        self.server.close()


def _words_of_segments(answer: dict[str, Any]) -> list[Any]:
    """Where whisper.cpp's server puts them."""
    segments = [segment for segment in answer.get("segments") or [] if isinstance(segment, dict)]
    return [word for segment in segments for word in segment.get("words") or []]
