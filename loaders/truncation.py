"""Whether an audio file is whole, told from its header before it is decoded."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Iterator

from earmark.errors import InputError
from earmark.support.limits import MAX_AUDIO_BYTES

# Writers pad and miscount a little, so only a larger lack is damage.
ENOUGH = 0.9
# By a file's first bytes: where its header states its size, and how that is packed.
_SIZES = {
    b"RIFF": (4, "<I"),
    b"RIFX": (4, ">I"),
    b"FORM": (4, ">I"),
    b"RF64": (20, "<Q"),
    b"riff": (16, "<Q"),
    b".snd": (8, ">I"),
}


def _claimed_size(content: bytes) -> int:
    if content.startswith(b"NIST_1A"):
        fields = re.findall(rb"(?:sample_count|sample_n_bytes|channel_count) -i (\d{1,12})", content[:1024])
        return math.prod(map(int, fields))
    place = _SIZES.get(content[:4])
    return int(struct.unpack_from(place[1], content, place[0])[0]) if place and len(content) >= 28 else 0


def refuse_cut(content: bytes, name: object) -> None:
    """libsndfile would play what there is. A header written to a pipe claims gigabytes, and is no sign."""
    claimed = _claimed_size(content)
    if len(content) < ENOUGH * claimed < MAX_AUDIO_BYTES:
        raise InputError(
            f"{name} is cut short: it has {len(content):,} of {claimed + 8:,} bytes.", remedy="Fetch it again."
        )
    if content.startswith(b"OggS"):
        page = content[content.rfind(b"OggS") :]
        if len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
            raise InputError(f"{name} is cut short, in the middle of its last page.", remedy="Fetch it again.")


def states_its_length(mp3: bytes) -> bool:
    """Without one of these tags in its first frame, an MP3's length is only an estimate from its size."""
    start = 10 + sum(byte << 7 * place for place, byte in enumerate(mp3[9:5:-1])) if mp3.startswith(b"ID3") else 0
    return any(tag in mp3[start : start + 200] for tag in (b"Xing", b"Info", b"VBRI"))


def _chunks(wav: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's name, start and stated size."""
    start = 20
    while start <= len(wav):
        size = int.from_bytes(wav[start - 4 : start], "little")
        yield wav[start - 8 : start - 4], start, size
        start += size + size % 2 + 8


def finalised(content: bytes) -> bytes:
    """A WAV whose recorder stopped before writing the sizes, with them filled in. Any other file is as it was."""
    if content[:4] + content[8:12] != b"RIFFWAVE":
        return content
    start, size = next(((start, size) for name, start, size in _chunks(content) if name == b"data"), (0, 1))
    rest = len(content) - start
    is_metadata = content[start : start + 4].upper() in (b"LIST", b"ID3 ", b"JUNK", b"CUE ", b"PEAK")
    if size or not rest or is_metadata:
        return content
    sizes = [count.to_bytes(4, "little") for count in (len(content) - 8, rest)]
    return b"".join([b"RIFF", sizes[0], content[8 : start - 4], sizes[1], content[start:]])
