"""Looks in an answer for a reference's key words: those that the question does not hold already."""

from collections.abc import Callable, Iterable

from evaluation_server.domain.pair import KeyWords
from evaluation_server.matching import commitment
from evaluation_server.matching.rivals import has_rival
from evaluation_server.matching.terms import Terms, is_number
from evaluation_server.matching.vocabulary import UNITS

# With this many key words a reference is a passage, not a fact, and what an answer adds to it counts.
_PASSAGE = 10
# An answer may add this many words to a fact. One that adds more is only sure to mention it by chance.
_FREE_WORDS = 40
# The key words of a name or a date, and of a sentence, are fewer than these.
_NAME, _SENTENCE = 4, 25
_BARE_FACT = 0.5
# The share of a sentence's key words that its source may lack.
_REWORDED = 0.5


def agreement(found: KeyWords) -> float:
    """From 0 to 1: the share of a fact's key words that were found, or an F-measure against a passage."""
    if found.contradicted:
        return 0.0
    if found.total < _PASSAGE:
        score = found.found / found.total * min(1.0, _FREE_WORDS / max(found.other, 1))
    else:
        score = 2 * found.found / (found.found + found.total + found.other)
    # Most of such a sentence is a frame around the fact, and an answer may give the fact alone.
    return max(score, _BARE_FACT) if found.in_sentence and found.found and not found.other else score


def best_key_words(
    question: str, references: Iterable[str], answer: str, terms_of: Callable[[str], Terms]
) -> KeyWords | None:
    """The key words of the reference that the answer matches best. All three texts are visible text."""
    counts = (_key_words(question, one, answer, terms_of) for one in references)
    return max(filter(None, counts), key=lambda one: (agreement(one), not one.contradicted), default=None)


def facts_of(question: Terms, reference: str, terms_of: Callable[[str], Terms]) -> set[str]:
    """The key words to look for in a document. A bare yes, no or letter has none."""
    opening = commitment.opening_choice(reference)
    if commitment.lone_letter(reference) or (opening and opening[1]):
        return set()
    return _keys(question, terms_of(reference))


def holds_fact(chunk: Terms, keys: set[str]) -> bool:
    """A name or a date must be there in full. A sentence may be reworded, but keeps its numbers."""
    missing = chunk.lacking(keys)
    if len(keys) < _NAME:
        return not missing
    lacks_number = len(keys) < _PASSAGE and any(is_number(word) and word != "1" for word in missing)
    return len(missing) <= _REWORDED * len(keys) and not lacks_number


def _keys(question: Terms, reference: Terms) -> set[str]:
    return question.lacking(reference.words) or reference.words


def _key_words(
    question: str, reference: str, answer: str, terms_of: Callable[[str], Terms]
) -> KeyWords | None:
    if letter := commitment.lone_letter(reference):
        if letter in "YN" and (said := commitment.says_yes(answer, question, terms_of)) is not None:
            return _choice(said == (letter == "Y"))
        return _choice(commitment.chosen_letter(answer) == letter)
    if opening := commitment.opening_choice(reference):
        is_yes, is_all = opening
        if is_all and (said := commitment.says_yes(answer, question, terms_of)) is not None:
            return _choice(said == is_yes)
        if is_all and not commitment.is_verb(reference):
            return _choice(False)
        if not is_all and (outright := commitment.opening_choice(answer)) and outright[0] != is_yes:
            return _choice(False)
    return _count(*map(terms_of, (question, reference, answer)))


def _choice(is_right: bool) -> KeyWords:
    return KeyWords(total=1, found=int(is_right), contradicted=not is_right)


def _count(question: Terms, reference: Terms, answer: Terms) -> KeyWords | None:
    keys = _keys(question, reference)
    if keys:
        found = keys - answer.lacking(keys)
        if len(found) < len(keys) < _PASSAGE:
            found |= keys & reference.in_compounds_of(answer)
    elif keys := reference.all_words:
        found = keys & answer.all_words
    else:
        return None
    numbers = set(filter(is_number, keys))
    # "30" for "30 days" leaves the unit understood.
    if units := (keys & UNITS) - found:
        for number in numbers & found:
            if "" in answer.units_of(number):
                found |= reference.units_of(number) & units
    other = len(question.lacking(reference.lacking(answer.words)))
    contradicted = _has_other_number(reference, answer, numbers, keys) or (
        len(keys) < _PASSAGE
        and (
            has_rival(reference, answer)
            or (not question.has_negation and _has_other_polarity(reference, answer, found))
        )
    )
    in_sentence = _NAME <= len(keys) < min(len(reference.words), _SENTENCE)
    return KeyWords(
        total=len(keys), found=len(found), other=other, contradicted=contradicted, in_sentence=in_sentence
    )


def _has_other_number(reference: Terms, answer: Terms, numbers: set[str], keys: set[str]) -> bool:
    """Whether a number of the reference has another value or unit in the answer, or is all that it lacks."""
    if not numbers or len(keys) >= _SENTENCE:
        return False
    missing = {number for number in numbers if not _has_quantity(answer, number, reference.units_of(number))}
    # "One" and "first" are as often an article or an adverb.
    is_vague = numbers == {"1"} and keys - UNITS != numbers and not reference.units_of("1") - {""}
    if missing == numbers and len(keys) <= _NAME and not is_vague:
        return True
    places = [place for number in missing for place in reference.quantities[number]]
    before, after = ({place[side] for place in places} & reference.words for side in (0, 1))
    return any(
        place[0] in before or (place[1] in after and not is_vague)
        for number, rivals in answer.quantities.items()
        if number in missing or not reference.holds(number)
        for place in rivals
    )


def _has_quantity(answer: Terms, number: str, units: set[str]) -> bool:
    given = answer.units_of(number)
    return answer.holds(number) and (not given or "" in given | units or not units.isdisjoint(given))


def _has_other_polarity(reference: Terms, answer: Terms, found: set[str]) -> bool:
    """Whether one side denies a key word, and the other has no negation at all."""
    if reference.has_negation == answer.has_negation:
        return False
    return any(map((reference if reference.has_negation else answer).denies, found))
