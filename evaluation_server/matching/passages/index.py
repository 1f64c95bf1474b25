"""Suggests the passages that a text may have come from. It holds hashes and endings, not texts."""

from array import array
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evaluation_server.matching.folding import DISTINCTIVE

_GRAM = 12
# A small corpus has every gram indexed. A large one has every nth, but never leaves a byte uncovered.
_GRAMS_BEFORE_THINNING = 8_000_000
_MOST_EQUALS = 8
_MOST_CANDIDATES = 128
# A candidate has at least this share of the leader's votes.
_CLOSE = 0.4
_MOST_VOTES = 20_000
_PROBES = 8

Hashes = NDArray[np.uint64]
Numbers = NDArray[np.intp]


class IndexBuilder:
    def __init__(self, passages: int, size: int) -> None:
        self.stride = min(_GRAM, size // _GRAMS_BEFORE_THINNING + 1)
        # An entry is a gram's hash with a passage's number in place of the low bits.
        self.number_mask = np.uint64((1 << passages.bit_length()) - 1)
        self.ids: list[str] = []
        self.entries = array("Q")
        self.hashes = array("q")
        self.endings = bytearray()

    def add(self, ids: Sequence[str], texts: Sequence[bytes]) -> None:
        sizes = np.array([len(text) for text in texts], np.intp)
        counts = np.maximum((sizes - _GRAM) // self.stride + 1, 0)
        starts = _ranges(np.cumsum(sizes) - sizes, counts, self.stride)
        numbers = np.arange(len(self.ids), len(self.ids) + len(texts), dtype=np.uint64).repeat(counts)
        self.entries.frombytes((_hash_grams(b"".join(texts), starts) & ~self.number_mask | numbers).tobytes())
        self.hashes.extend(map(hash, texts))
        self.endings += b"".join([_ending(text).ljust(DISTINCTIVE, b"\0") for text in texts])
        self.ids += ids


class TextIndex:
    def __init__(self, built: IndexBuilder) -> None:
        self._ids = built.ids
        self._stride = built.stride
        self._number_mask = built.number_mask
        self._entries = np.frombuffer(built.entries, np.uint64)
        self._entries.sort()
        self._hashes = np.frombuffer(built.hashes, np.int64)
        self._by_hash = self._hashes.argsort(kind="stable")
        self._hashes.sort()
        self._endings = np.frombuffer(built.endings, f"S{DISTINCTIVE}")
        self._by_ending = self._endings.argsort(kind="stable")
        self._endings[:] = self._endings[self._by_ending]

    def equal_to(self, text: bytes) -> list[str]:
        first, last = self._hashes.searchsorted(hash(text)), self._hashes.searchsorted(hash(text), "right")
        return self._named(self._by_hash[first:last][:_MOST_EQUALS])

    def ending_with(self, text: bytes) -> list[str]:
        key = _ending(text)
        first = self._endings.searchsorted(np.array(key, self._endings.dtype))
        last = self._endings.searchsorted(np.array(key.ljust(DISTINCTIVE, b"\xff")), "right")
        return self._named(self._by_ending[first:last][:_MOST_CANDIDATES])

    def holding(self, text: bytes) -> list[str]:
        """All passages that could hold the whole text, going by a few of its grams. None if they are many."""
        room = len(text) - _GRAM - self._stride + 1
        if room < 0:
            return []
        # Of the grams of any one stride, such a passage has one in the index.
        starts = np.arange(0, room + 1, room // _PROBES + 1)[:, None] + np.arange(self._stride)
        keys = _hash_grams(text, starts) & ~self._number_mask
        firsts, lasts = (
            self._entries.searchsorted(keys),
            self._entries.searchsorted(keys | self._number_mask, "right"),
        )
        counts = (lasts - firsts).sum(axis=1)
        if counts[rarest := counts.argmin()] > _MOST_CANDIDATES:
            return []
        spans = zip(firsts[rarest].tolist(), lasts[rarest].tolist(), strict=True)
        mask = int(self._number_mask)
        return [
            self._ids[entry & mask] for first, last in spans for entry in self._entries[first:last].tolist()
        ]

    def sharing(self, text: bytes) -> list[str]:
        """The passages that have the most of this text's rare grams."""
        keys = _hash_grams(text, np.arange(len(text) - _GRAM + 1)) & ~self._number_mask
        firsts = self._entries.searchsorted(keys)
        counts = self._entries.searchsorted(keys | self._number_mask, "right") - firsts
        present = np.flatnonzero(counts)
        if not len(present):
            return []
        # A passage is indexed at one offset in each stride, so rarity is judged over a whole stride.
        sharers = np.convolve(counts, np.ones(self._stride))[present + self._stride // 2]
        order = sharers.argsort(kind="stable")
        counts = np.minimum(counts[present[order]], _MOST_VOTES)
        counts = counts[np.cumsum(counts) <= _MOST_VOTES]
        rarest = order[: len(counts)]
        entries = self._entries[_ranges(firsts[present[rarest]], counts, 1)]
        return self._leaders(entries, (1 / sharers[rarest]).repeat(counts))

    def _leaders(self, entries: Hashes, weights: NDArray[np.float64]) -> list[str]:
        # A passage that repeats a gram gets one vote for it.
        fresh = np.append(True, entries[1:] != entries[:-1])
        numbers, voters = np.unique(entries[fresh] & self._number_mask, return_inverse=True)
        votes = np.bincount(voters, weights[fresh])
        best = (-votes).argsort(kind="stable")[:_MOST_CANDIDATES]
        return self._named(numbers[best[votes[best] >= votes[best[0]] * _CLOSE]])

    def _named(self, numbers: Numbers | Hashes) -> list[str]:
        return [self._ids[number] for number in numbers.tolist()]


def _ending(text: bytes) -> bytes:
    """Reversed, so that the passages with a common ending sort together."""
    return text[-DISTINCTIVE:][::-1]


def _ranges(starts: Numbers, counts: Numbers, step: int) -> Numbers:
    """For each start, that many numbers from it, `step` apart."""
    before = np.cumsum(counts) - counts
    numbers: Numbers = (starts - before * step).repeat(counts) + np.arange(counts.sum()) * step
    return numbers


def _hash_grams(text: bytes, starts: Numbers) -> Hashes:
    if not len(starts):
        return np.empty(0, np.uint64)
    words: Hashes = np.ndarray((len(text) - 7,), "<u8", text, strides=(1,))
    mixed = words[starts] * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(32)
    mixed = (mixed + words[starts + (_GRAM - 8)]) * np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(32)
    return mixed * np.uint64(0x94D049BB133111EB)
