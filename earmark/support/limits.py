"""Limits on input, far above real use, so that a wrong file is refused quickly."""

from earmark.errors import InputError

MAX_TABLE_BYTES = 2 * 1024**3
MAX_REPLY_CHARS = 1_000_000
MAX_AUDIO_BYTES = 1024**3
MAX_AUDIO_SAMPLES = 500_000_000
MAX_EXPANSION = 500  # how many times a compressed file may grow, once it passes the next figure
SMALL_BYTES = 100_000_000
BYTES_PER_CELL = 32  # about the least that Python spends on one


def refuse_expansion(name: object, size: int, packed_size: int, most: float = MAX_TABLE_BYTES) -> None:
    """The one limit on gzip, Parquet, Excel and archives. `size` is what the file has given so far, or says it will."""
    if size > (limit := min(most, max(SMALL_BYTES, packed_size * MAX_EXPANSION))):
        raise InputError(
            f"{name} would expand from {packed_size:,} bytes beyond the limit of {limit:,}.",
            remedy="If it is the right file, unpack it yourself.",
        )
