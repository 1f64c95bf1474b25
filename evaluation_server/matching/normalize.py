"""Removes the differences between two texts that a reader would not notice."""

import unicodedata

from evaluation_server.support.patterns import pattern, unicode_pattern

# Text without any of these is visible throughout and in NFKC already.
_UNUSUAL = pattern("[^\0-\x7f\u4e00-\u9fff。、“”‘’《》「」【】·–—°±×À-ÿ]")
_INVISIBLE = unicode_pattern(r"\p{Default_Ignorable_Code_Point}+")
# NFKC would replace these too, but it is many times faster on text that needs no change.
_COMMON_FULL_WIDTH = tuple(zip("，（）：；？！", ",():;?!", strict=True))
# NFKC takes quadratic time on a run of combining marks, and no writing stacks this many.
_MOST_MARKS = 1000
_MARK_RUN = unicode_pattern(r"[\p{M}\uff9e\uff9f]{2,}")
# NFKC would turn 10² into 102, and 1½ into 11⁄2.
_POWER = unicode_pattern(r"(?<=\d)(?=[⁻⁰¹²³⁴-⁹])")
_FRACTION = unicode_pattern(r"(?<=\d)(?=[¼-¾⅐-⅞])")


def normalize(text: str) -> str:
    """NFKC and case folding, without zero-width characters."""
    if text.isascii():
        return text.lower()
    for wide, narrow in _COMMON_FULL_WIDTH:
        text = text.replace(wide, narrow)
    if not _UNUSUAL.search(text):
        return text.casefold()
    # Invisible characters go first: one of them between a letter and its accent keeps the two apart.
    text = _INVISIBLE.sub("", text)
    if len(text) > _MOST_MARKS:
        text = _MARK_RUN.sub(lambda run: run[0][:_MOST_MARKS], text)
    if not unicodedata.is_normalized("NFKC", text):
        text = unicodedata.normalize("NFKC", _FRACTION.sub(" ", _POWER.sub("^", text)))
    # Case folding leaves the dot of a Turkish İ as a mark of its own.
    return text.casefold().replace("i\u0307", "i").replace("⁄", "/")
