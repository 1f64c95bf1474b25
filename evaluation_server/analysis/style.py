"""Tells a change in what answers say from a change in how they say it.

Any score that matches words moves when right answers only get longer or shorter. Two things do not: a right
answer that turns into one with none of the key words, and key words that move against the length.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaluation_server.analysis.statistics import (
    Clusters,
    Floats,
    PairedTest,
    clusters_at,
    differences,
    paired_test,
)
from evaluation_server.domain.pair import PairResult
from evaluation_server.matching.visible import visible_text

_RIGHT, _UNSURE, _WRONG = 1.0, 0.5, 0.0
# A right answer has half of the key words, or half of its own words are key words.
_HALF = 0.5
# The least change of length that counts as one of style, as the logarithm of a ratio.
_RESIZED = math.log(1.1)
# A few answers in a hundred turn by style alone, as when the bare fact is a word of the question.
_BY_STYLE = 0.02


class AnswerTraits(NamedTuple):
    """Columns about answers, with NaN where a pair has no answer or no key words."""

    characters: Floats
    words: Floats
    recall: Floats
    standing: Floats

    def at(self, places: NDArray[np.intp]) -> "AnswerTraits":
        return AnswerTraits(*(column[places] for column in self))


ANSWER_TRAITS = len(AnswerTraits._fields)


def traits_of(pair: PairResult) -> tuple[float, float, float, float]:
    """One pair's entry in each column of AnswerTraits."""
    answer, counts = pair.output.answer if pair.output else None, pair.key_words
    characters: float | None = pair.answer_characters
    if characters is None:
        characters = math.nan if answer is None else len(visible_text(answer))
    if counts is None:
        return characters, math.nan, math.nan, math.nan
    words = counts.found + counts.other
    if counts.contradicted or (not counts.found and (counts.other or not characters)):
        return characters, words, 0.0, _WRONG
    is_right = counts.found and counts.found >= _HALF * min(counts.total, words)
    return characters, words, counts.found / counts.total, _RIGHT if is_right else _UNSURE


class Evidence(NamedTuple):
    """What the key words say about two sets of answers."""

    # Answers that went from right to wrong, and from wrong to right.
    lost: int
    gained: int
    turns: PairedTest
    recall: PairedTest
    # -1, 0 or 1: how the other answers changed in content words, and in characters.
    words_trend: int
    characters_trend: int
    # The share of the answers whose length changed, if that was a change of style.
    resized: float

    @property
    def is_restyled(self) -> bool:
        return bool(self.words_trend or self.characters_trend)

    def turned(self, correction: float) -> int:
        """-1 or 1 if clearly more answers turned wrong or right than style could turn, and else 0."""
        is_clear = self.turns.is_significant(correction) and abs(self.turns.delta) > _BY_STYLE * self.resized
        return int(np.sign(self.turns.delta)) if is_clear else 0

    def supports(self, delta: float) -> bool:
        """Whether the key words moved with a score, and the answers' length does not account for that."""
        follows = self.recall.delta / delta
        has_moved = follows >= _HALF or (follows > 0 and self.recall.is_significant())
        is_beyond_style = abs(self.recall.delta) > _BY_STYLE / 2 * self.resized
        return has_moved and is_beyond_style and self.words_trend * delta <= 0


def evidence(before: AnswerTraits, after: AnswerTraits, clusters: Clusters = None) -> Evidence | None:
    """None where no pair has key words on both sides."""
    both = np.flatnonzero(~np.isnan(before.recall + after.recall))
    if not len(both):
        return None
    before, after, clusters = before.at(both), after.at(both), clusters_at(clusters, both)
    turns = _turns(before, after)
    words, characters = (
        _growth(*sides)[turns == 0] for sides in zip(before[1::-1], after[1::-1], strict=True)
    )
    trends = _trend(words), _trend(characters)
    return Evidence(
        lost=int(np.sum(turns < 0)),
        gained=int(np.sum(turns > 0)),
        turns=paired_test(turns, clusters=clusters),
        recall=paired_test(differences(before.recall, after.recall), clusters=clusters),
        words_trend=trends[0],
        characters_trend=trends[1],
        resized=np.sum(np.abs(characters) > _RESIZED) / len(both) if any(trends) else 0.0,
    )


def fell_by_style(before: AnswerTraits, after: AnswerTraits) -> NDArray[np.bool_]:
    """For each pair, whether a change of length is enough to explain a lower score."""
    growth = _growth(before.characters, after.characters)
    kept_its_words = after.recall >= before.recall
    is_wrong_now = (after.standing == _WRONG) & (before.standing != _WRONG)
    return np.asarray(((growth < -_RESIZED) | ((growth > _RESIZED) & kept_its_words)) & ~is_wrong_now)


def _turns(before: AnswerTraits, after: AnswerTraits) -> Floats:
    """With repeats, a standing is a mean, and an answer turns when it moves by more than half."""
    change = after.standing - before.standing
    return np.where(np.abs(change) > _HALF, np.sign(change), 0.0)


def _growth(before: Floats, after: Floats) -> Floats:
    return np.log((after + 1) / (before + 1))


def _trend(growth: Floats) -> int:
    changed = growth[growth != 0]
    if not len(changed) or abs(changed.mean()) < _RESIZED or not paired_test(changed).is_significant():
        return 0
    return int(np.sign(changed.mean()))
