"""A reply's speech, in whatever pieces and format it came, as one WAV file."""

from __future__ import annotations

import base64
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from earmark.errors import CallError, InputError
from earmark.loaders.audio import Samples, decode, resample, to_mono, wav_bytes

_RAW_RATE = 24_000  # of the 16-bit mono samples that OpenAI and DashScope send without a header
_NAME = "the reply's speech"
_SIGNATURES = (b"RIFF", b"fLaC", b"OggS", b"ID3")
_MP3_FRAMES = (b"\xff\xfb", b"\xff\xf3", b"\xff\xe3")


def wav_of(pieces: Sequence[str], asked_format: str) -> bytes | None:
    """None if there is no sound in it. The bytes decide the format, as DashScope calls its raw samples `wav`."""
    files: list[list[bytes]] = []
    for piece in filter(None, _decoded(pieces)):
        if not files or piece.startswith(b"RIFF"):  # vllm-omni streams one whole file after another
            files.append([])
        files[-1].append(piece)
    try:
        sounds = [_sound(file, asked_format) for file in files]
    except InputError as error:
        raise CallError(error.cause, remedy="Ask for speech in the format wav or pcm16.") from None
    if not any(len(samples) for samples, _ in sounds):
        return None
    rate = sounds[0][1]
    return wav_bytes(np.concatenate([resample(to_mono(samples), own, rate) for samples, own in sounds]), rate)


def _decoded(pieces: Sequence[str]) -> Iterator[bytes]:
    """Each piece may be base64 of its own, or a stretch of one long text that is cut anywhere."""
    rest = ""
    for piece in pieces:
        text = rest + "".join(piece.rpartition("base64,")[2].split())
        whole = len(text) - len(text) % 4
        yield base64.b64decode(text[:whole], validate=True)
        rest = text[whole:]
    yield base64.b64decode(rest + "==" * bool(rest))


def _sound(pieces: list[bytes], asked_format: str) -> tuple[Samples, int]:
    content = b"".join(pieces)
    if content.startswith(b"RIFF"):
        return decode(_with_true_length(content, is_streamed=len(pieces) > 1), _NAME)
    if content.startswith(_SIGNATURES) or asked_format not in ("wav", "pcm", "pcm16"):
        return decode(content, _NAME)
    if content.startswith(_MP3_FRAMES):
        with suppress(InputError):  # raw samples can start in the same way
            return decode(content, _NAME)
    samples = np.frombuffer(content, "<i2", len(content) // 2) / np.float32(32768)
    return samples.reshape(-1, 1), _RAW_RATE


def _with_true_length(content: bytes, is_streamed: bool) -> bytes:
    """A header that is written before the speech is made holds a guess, or zero."""
    if (start := content.find(b"data", 12) + 8) < 8:
        return content
    claimed, held = int.from_bytes(content[start - 4 : start], "little"), len(content) - start
    length = max(held, 0) if is_streamed or not 0 < claimed <= held else claimed
    size = struct.Struct("<I").pack
    return b"".join([b"RIFF", size(start - 8 + length), content[8 : start - 4], size(length), content[start:][:length]])
