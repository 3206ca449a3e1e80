"""Words for a reply that is only speech."""

from __future__ import annotations

import re
import threading
from typing import Any

from earmark.errors import CallError
from earmark.models import Reply, Request
from earmark.runs.spec import Listening
from earmark.settings import Calls

_SPACE_IN_CHINESE = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef]) (?=[\u3000-\u9fff\uff00-\uffef])")


class ReplyTranscriber:
    """Opens the recogniser only if a reply needs it."""

    def __init__(self, listening: Listening, calls: Calls) -> None:
        self.listening, self.calls, self._lock = listening, calls, threading.Lock()
        self.transcriber: Any = None

    def transcribe(self, request: Request, reply: Reply) -> None:
        from earmark.loaders.audio import load_mono
        from earmark.loaders.clips import BytesClip
        from earmark.models.duplex.speech import RATE
        from earmark.models.duplex.transcription import Transcriber

        if not self.listening.asr:
            if request.wants_speech:  # its voice can still be rated
                return
            raise CallError("the reply is speech with no words; add --asr hf:openai/whisper-small to transcribe it")
        with self._lock:
            self.transcriber = self.transcriber or Transcriber(
                self.listening.asr, self.listening.asr_base_url, self.calls
            )
        samples = load_mono(BytesClip(reply.audio or b"", "the reply's speech"), RATE)[0]
        words = self.transcriber.words(samples, [(0, len(samples) / RATE)] if samples.any() else [], None)
        reply.text = _SPACE_IN_CHINESE.sub("", " ".join(word.text.strip() for word in words))

    def close(self) -> None:
        if self.transcriber:
            self.transcriber.close()
