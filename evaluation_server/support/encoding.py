"""Tells the encoding of a text file."""

from collections.abc import Sequence
from typing import IO

# Unicode, and what Excel saves in mainland China, western countries, Taiwan and Japan.
LIKELY = ("utf_8", "utf_16", "gb18030", "cp1252", "cp950", "cp932")
_SAMPLE_BYTES = 2**15


def encoding_of(stream: IO[bytes], likely: Sequence[str] = LIKELY) -> str | None:
    """The name of the codec that reads these bytes, or None if no likely one does."""
    from charset_normalizer import from_bytes

    sample = _sample(stream)
    matches = from_bytes(sample, cp_isolation=list(likely), threshold=1, steps=1, chunk_size=len(sample))
    # Best first, but valid UTF-8 with rare characters would lose to a reading with common ones.
    return min((match.encoding for match in matches), key=lambda name: name != "utf_8", default=None)


def _sample(stream: IO[bytes]) -> bytes:
    """The first block beyond ASCII, which may come after millions of lines that say nothing."""
    first = block = stream.read(_SAMPLE_BYTES)
    while block and block.isascii():
        block = stream.read(_SAMPLE_BYTES)
    if len(block := block or first) < _SAMPLE_BYTES:
        return block
    # In all of the encodings, such a byte at an even place starts a character.
    return block[: next((at for at in range(_SAMPLE_BYTES - 2, 0, -2) if block[at] < ord("0")), None)]
