"""Decoding, resampling and writing audio with soundfile. PyAV decodes the formats that it lacks."""

from __future__ import annotations

import io
import os
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
import soundfile
from numpy.typing import NDArray

from earmark.errors import InputError
from earmark.loaders.clips import Clip
from earmark.loaders.text import refuse_lfs_pointer
from earmark.loaders.truncation import ENOUGH, finalised, refuse_cut, states_its_length
from earmark.support.limits import MAX_AUDIO_SAMPLES

Samples = NDArray[np.float32]

_PLAIN_HEADER = struct.Struct("<4s4x12sHHI6xH4sI")


@dataclass(frozen=True)
class AudioInfo:
    container: str
    subtype: str
    rate: int
    channels: int
    frames: int

    @property
    def seconds(self) -> float:
        return self.frames / self.rate


def _unreadable(content: bytes, name: object, error: Exception) -> InputError:
    refuse_lfs_pointer(content, name)
    cause = getattr(error, "error_string", error) if content else "the file is empty"
    return InputError(f"{name} is not readable audio ({str(cause).rstrip('.')}).", remedy="Fetch it again.")


def _plain_pcm(content: bytes) -> AudioInfo | None:
    """The commonest file by far, 16-bit WAV with a bare header. Slicing it is several times quicker."""
    if len(content) < _PLAIN_HEADER.size:
        return None
    riff, form, kind, channels, rate, bits, data, size = _PLAIN_HEADER.unpack_from(content)
    is_plain = (riff, form, kind, bits, data) == (b"RIFF", b"WAVEfmt \x10\0\0\0", 1, 16, b"data")
    if not (is_plain and channels and rate and size == len(content) - _PLAIN_HEADER.size):
        return None
    return AudioInfo("wav", "PCM_16", rate, channels, size // (2 * channels))


def _scratch(content: bytes = b"") -> BinaryIO:
    """A real file. libsndfile reads a BytesIO through Python callbacks, which swallow Ctrl-C as a short read."""
    file = open(os.memfd_create("audio"), "w+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile()  # noqa: SIM115
    file.write(content)
    file.seek(0)
    return file


def _foreign_format(content: bytes) -> str | None:
    """For a common format that libsndfile does not read, PyAV's name for it."""
    if content[4:8] == b"ftyp":
        return "m4a"
    if content.startswith(b"\x1a\x45\xdf\xa3"):
        return "webm"
    return "aac" if content[:2] in (b"\xff\xf1", b"\xff\xf9") else None


def _converted(content: bytes, name: object, container: str) -> bytes:
    """The first audio stream as a float WAV."""
    try:
        import av
    except ImportError:
        raise InputError(
            f"{name} is {container.upper()} audio, which needs a decoder.",
            remedy="Run `pip install av`, or convert it to WAV.",
        ) from None
    pieces, count = [], 0
    try:
        with av.open(io.BytesIO(content), "r", format=container) as file:
            stream, to_floats = file.streams.audio[0], av.AudioResampler("fltp")
            for frame in file.decode(stream):
                pieces += [floats.to_ndarray().T for floats in to_floats.resample(frame)]
                count += frame.samples * frame.layout.nb_channels
                _refuse_too_long(count, name)
            return wav_bytes(np.concatenate(pieces, dtype=np.float32), stream.rate, as_float=True)
    except InputError:
        raise
    except (av.FFmpegError, IndexError, ValueError):
        raise InputError(f"{name} is damaged or holds no audio.", remedy="Fetch it again.") from None


def _refuse_too_long(samples: int, name: object) -> None:
    if samples > MAX_AUDIO_SAMPLES:
        raise InputError(f"{name} is damaged or holds more than the limit of {MAX_AUDIO_SAMPLES:,} samples.")


@contextmanager
def _open(content: bytes, name: object) -> Iterator[soundfile.SoundFile]:
    refuse_cut(content, name)
    foreign = _foreign_format(content)
    with _scratch(_converted(content, name, foreign) if foreign else finalised(content)) as scratch:
        try:
            # libsndfile closes the descriptor of a file that it cannot read, whatever it is told, so it gets its own.
            with soundfile.SoundFile(os.dup(scratch.fileno())) as file:
                _refuse_too_long(file.frames * file.channels, name)
                yield file
        except soundfile.SoundFileError as error:
            raise _unreadable(content, name, error) from None


def encoded(samples: NDArray[Any], rate: int, container: str, subtype: str | None = None) -> bytes:
    """A file in any format that libsndfile writes."""
    with _scratch() as scratch:
        soundfile.write(os.dup(scratch.fileno()), samples, rate, subtype, format=container)
        scratch.seek(0)
        return scratch.read()


def audio_info(content: bytes, name: object = "audio") -> AudioInfo:
    """What the header says. The container is told from the bytes, never from a file name."""
    if info := _plain_pcm(content):
        return info
    with _open(content, name) as file:
        return AudioInfo(
            "other" if _foreign_format(content) else file.format.lower(),
            file.subtype,
            file.samplerate,
            file.channels,
            file.frames,
        )


def decode(content: bytes, name: object = "audio") -> tuple[Samples, int]:
    """Samples as (frames, channels), and their rate."""
    if info := _plain_pcm(content):
        stored = np.frombuffer(content, "<i2", info.frames * info.channels, _PLAIN_HEADER.size)
        return (stored * np.float32(1 / 32768)).reshape(-1, info.channels), info.rate
    with _open(content, name) as file:
        samples = file.read(dtype="float32", always_2d=True)
        if len(samples) < ENOUGH * file.frames and (file.format != "MP3" or states_its_length(content)):
            raise InputError(
                f"{name} is cut short: it has {len(samples):,} of {file.frames:,} samples.", remedy="Fetch it again."
            )
        return samples, file.samplerate


def _refuse_non_finite(samples: Samples, name: object) -> None:
    if not np.isfinite(samples).all():
        raise InputError(f"{name} holds samples that are NaN or infinite.", remedy="Repair it, or fetch it again.")


def fit_to_send(content: bytes, name: object) -> tuple[bytes, bool]:
    """A file as any model can take it, and whether it had to be scaled down. Damage of any kind raises.

    `run` and `check` both come through here, so they agree on what is damaged.
    """
    content = finalised(content)
    info = _plain_pcm(content)
    if info and info.frames:
        return content, False
    samples, rate = decode(content, name)
    if not len(samples):
        raise InputError(f"{name} holds no samples.", remedy="Fetch it again.")
    _refuse_non_finite(samples, name)
    peak, is_foreign = float(np.abs(samples).max()), _foreign_format(content) is not None
    # A lossy codec overshoots a little by itself; only a file of floats can be on another scale.
    if peak > 1 and not is_foreign and audio_info(content, name).subtype in ("FLOAT", "DOUBLE"):
        return wav_bytes(samples / np.float32(peak), rate, as_float=True), True
    return (wav_bytes(samples, rate, as_float=True) if is_foreign else content), False


def decode_exactly(content: bytes, name: object) -> NDArray[np.floating]:
    """Like `decode`, but in double precision where single would round."""
    with _open(content, name) as file:
        is_wide = file.subtype in ("PCM_32", "DOUBLE")
        samples: NDArray[np.floating] = (
            file.read(dtype="float64", always_2d=True) if is_wide else decode(content, name)[0]
        )
    return samples


def to_mono(samples: Samples) -> Samples:
    return samples[:, 0] if samples.shape[1] == 1 else samples.mean(axis=1, dtype=np.float32)


def resample(samples: Samples, rate: int, new_rate: int) -> Samples:
    if rate == new_rate or not len(samples):
        return samples
    import soxr  # librosa's own resampler, without librosa's seconds of start-up

    resampled: Samples = soxr.resample(samples, rate, new_rate)
    return resampled


def load_mono(clip: Clip, rate: int | None = None) -> tuple[Samples, int]:
    """A clip with its channels averaged, at `rate` or else its own."""
    samples, own_rate = decode(clip.read(), clip.name)
    _refuse_non_finite(samples, clip.name)
    return resample(to_mono(samples), own_rate, rate or own_rate), rate or own_rate


def wav_bytes(samples: NDArray[np.floating], rate: int, *, as_float: bool = False) -> bytes:
    """A 16-bit or 32-bit float WAV of (frames,) or (frames, channels) samples.

    The header is packed here because libsndfile stamps the time into float files, and equal samples
    must give equal bytes.
    """
    if as_float:
        data = samples.astype("<f4").tobytes()
    else:
        data = np.clip(np.rint(samples * 32768.0), -32768, 32767).astype("<i2").tobytes()
    channels, width = 1 if samples.ndim == 1 else samples.shape[1], 4 if as_float else 2
    block = channels * width
    layout = struct.pack("<IHHIIHH", 16, 3 if as_float else 1, channels, rate, rate * block, block, 8 * width)
    size = struct.Struct("<I").pack
    return b"".join([b"RIFF", size(36 + len(data)), b"WAVEfmt ", layout, b"data", size(len(data)), data])
