"""Decides whether two texts are the same passage, for files that give texts in place of ids."""

import unicodedata
from collections.abc import Sequence

from evaluation_server.datasets import identity

# A shorter piece, in UTF-8 bytes, turns up in unrelated passages.
_TELLING_BYTES = 24


def comparable(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def holds(whole: str, part: str) -> bool:
    """Whether `part` occurs in `whole`, other than as a piece of a longer word or number."""
    start = whole.find(part)
    while start >= 0:
        end = start + len(part)
        if not _one_word(whole[max(start - 1, 0) : start + 1]) and not _one_word(whole[end - 1 : end + 1]):
            return True
        start = whole.find(part, start + 1)
    return False


def _one_word(pair: str) -> bool:
    return len(pair) == 2 and pair.isascii() and pair.isalnum()


def _runs_into(left: str, right: str) -> bool:
    """Whether the end of `left` is the start of `right`, for half of the shorter one or more."""
    half = right[: (min(len(left), len(right)) + 1) // 2]
    start = left.find(half)
    return start >= 0 and len(half.encode()) >= _TELLING_BYTES and right.startswith(left[start:])


def _overlaps(chunk: str, reference: str) -> bool:
    if holds(chunk, reference) or (chunk in reference and len(chunk.encode()) >= _TELLING_BYTES):
        return True
    return _runs_into(chunk, reference) or _runs_into(reference, chunk)


def match(chunks: Sequence[str], references: Sequence[str]) -> tuple[dict[str, int], list[tuple[str, ...]]]:
    """The references as relevant passages, and for each chunk the ids of the passages that it stands for."""
    wanted = {comparable(text): identity.passage_id(text) for text in references}
    credits: list[tuple[str, ...]] = []
    for text in chunks:
        chunk = comparable(text)
        if chunk in wanted:
            credits.append((wanted[chunk],))
        else:
            names = tuple(name for reference, name in wanted.items() if _overlaps(chunk, reference))
            credits.append(names or (identity.passage_id(text),))
    return dict.fromkeys(wanted.values(), 1), credits
