"""Removes the differences between two texts that a reader would not notice."""

import unicodedata

import regex

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}+")
# NFKC would replace these too, but it is many times faster on text that needs no change.
_COMMON_FULL_WIDTH = tuple(zip("，（）：；？！", ",():;?!", strict=True))
# NFKC takes quadratic time on a run of combining marks, and no writing stacks this many.
_MOST_MARKS = 1000
_MARK_RUN = regex.compile(r"[\p{M}\uff9e\uff9f]{2,}")


def normalize(text: str) -> str:
    """NFKC and case folding, without zero-width characters."""
    if text.isascii():
        return text.lower()
    for wide, narrow in _COMMON_FULL_WIDTH:
        text = text.replace(wide, narrow)
    # Invisible characters go first: one of them between a letter and its accent keeps the two apart.
    text = _INVISIBLE.sub("", text)
    if len(text) > _MOST_MARKS:
        text = _MARK_RUN.sub(lambda run: run[0][:_MOST_MARKS], text)
    return unicodedata.normalize("NFKC", text).casefold()
