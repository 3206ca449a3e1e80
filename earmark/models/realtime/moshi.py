"""Kyutai's Moshi protocol: one Ogg Opus stream each way, with no turns and no barge-in."""

from __future__ import annotations

import os

from earmark.errors import FatalCallError, TransientCallError, missing_extra
from earmark.loaders.audio import Samples
from earmark.models import ModelSettings
from earmark.models.realtime.agent import Purpose
from earmark.models.realtime.connection import Address, SocketAgent
from earmark.models.realtime.playback import Speaker

try:
    import sphn
except ImportError:
    raise missing_extra("moshi", "Moshi's Opus audio") from None

_HANDSHAKE, _AUDIO, _TEXT, _ERROR = b"\x00", b"\x01", b"\x02", b"\x05"


def address_of(url: str, settings: ModelSettings) -> Address:
    address = Address(url, "moshi:ws://localhost:8998")
    return address.extend("" if address.parts.path.strip("/") else "/api/chat", os.environ.get("MOSHI_QUERY", ""))


class MoshiAgent(SocketAgent):
    input_rate = output_rate = 24_000

    def __init__(self, address: Address, name: str, settings: ModelSettings, purpose: Purpose) -> None:
        if purpose.instructions:
            raise FatalCallError("Moshi takes no system prompt.", remedy="Leave out --system-prompt.")
        super().__init__(address, settings.timeout)
        self._writer, self._reader = sphn.OpusStreamWriter(self.input_rate), sphn.OpusStreamReader(self.output_rate)

    async def open(self) -> None:
        await self.connect({})
        while (await self._next())[0] != _HANDSHAKE:
            pass
        self.is_started = True

    async def _next(self) -> tuple[bytes, bytes]:
        message = await self.read()
        if isinstance(message, str):
            raise FatalCallError(f"{self.address.shown} sent a text frame, so it does not speak Moshi's protocol.")
        if message[:1] == _ERROR:
            raise self.refusal("reported an error", message[1:], is_passing=True)
        return message[:1], message[1:]

    async def send(self, chunk: Samples) -> None:
        if encoded := self._writer.append_pcm(chunk):
            await self.write(_AUDIO + encoded)

    async def listen(self, speaker: Speaker) -> None:
        """Text keeps step with speech, so each word is an utterance that lasts until the next word."""
        word = speaker.begin()
        while True:
            kind, payload = await self._next()
            if kind == _AUDIO:
                try:
                    sound = self._reader.append_bytes(payload)
                except ValueError as error:
                    raise TransientCallError(f"{self.address.shown} sent audio that is not Ogg Opus: {error}") from None
                speaker.play(word, sound)
            elif kind == _TEXT:
                text = payload.decode(errors="replace")
                if word.pieces and (text[:1].isspace() or not word.text):
                    before, word = word, speaker.begin()
                    if len(before.pieces) > 1 or not before.text:  # a step's text follows its audio
                        word.pieces.append(before.pieces.pop())
                word.text, word.is_whole = word.text + text, True

    async def tell(self, text: str) -> None:
        raise FatalCallError(
            "Moshi hears audio only, and cannot read this benchmark's written question.",
            remedy="It can answer questions that are spoken in the audio, given a --prompt-template that "
            "writes nothing.",
        )
