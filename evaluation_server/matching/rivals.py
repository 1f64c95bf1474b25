"""Words of which one rules out the others where it stands in their place."""

import functools
from collections import defaultdict
from string import ascii_lowercase

from evaluation_server.matching.numbers import MONTHS, WEEKDAYS
from evaluation_server.matching.terms import Terms, term_of
from evaluation_server.matching.vocabulary import AS_NAME, STOP_WORDS

# The words between two bars mean the same.
_OPPOSITES = """
    increase rise rose grow grew raise | decrease fall fell drop decline reduce
    上涨 上升 增加 增长 提高 | 下跌 下降 减少 降低
    over above more exceed least 高于 大于 超过 | under below less fewer most 低于 小于 少于
    higher larger longer faster | lower smaller shorter slower
    maximum | minimum
    最高 最大 | 最低 最小
    before earlier | after later
    之前 以前 | 之后 以后
    allow permit | prohibit forbid forbidden ban
    允许 | 禁止
    enable | disable
    开启 打开 启用 | 关闭 禁用
    include | exclude
    required mandatory | optional
    positive | negative
    阳性 | 阴性
    north northern | south southern | east eastern | west western
    left | right
    upper | lower
    inside internal | outside external
    bc bce | ad ce
    hourly | daily | weekly | monthly | quarterly | annual annually yearly
    q1 | q2 | q3 | q4
"""


def has_rival(reference: Terms, answer: Terms) -> bool:
    """Whether the answer has the opposite, or another letter, month or day, in the place of a word."""
    # "Not after" is "before".
    if reference.has_negation or answer.has_negation:
        return False
    rivals = _rivals()
    for word in answer.lacking(reference.words & rivals.keys()):
        before, after = _neighbours(reference, word)
        for rival in (rivals[word] & answer.words) - reference.words:
            theirs = _neighbours(answer, rival)
            if before & theirs[0] or after & theirs[1]:
                return True
    return False


def rivals_of(word: str) -> set[str]:
    return _rivals().get(word, set())


def _neighbours(text: Terms, word: str) -> tuple[set[str], set[str]]:
    """The words before it, and those after it."""
    terms = ["", *text.sequence, ""]
    places = [at for at, term in enumerate(terms) if term == word]
    return {terms[at - 1] for at in places} & text.words, {terms[at + 1] for at in places} & text.words


@functools.cache
def _rivals() -> dict[str, set[str]]:
    letters = [letter + AS_NAME * (letter in STOP_WORDS) for letter in ascii_lowercase]
    groups = [letters, MONTHS, WEEKDAYS, *(line.split("|") for line in _OPPOSITES.strip().splitlines())]
    rivals = defaultdict[str, set[str]](set)
    for group in groups:
        sides = [set(map(term_of("en"), side.split())) for side in group]
        for side in sides:
            for term in side:
                rivals[term] |= set().union(*sides) - side
    return dict(rivals)
