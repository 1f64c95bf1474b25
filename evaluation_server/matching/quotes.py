"""How much of a question's quotes a list of chunks covers, and how early."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial

from evaluation_server.domain.pair import Evidence
from evaluation_server.matching.excerpts import ELLIPSIS, ends_page, excerpts, is_interrupted
from evaluation_server.matching.folding import POINT, Folded, fold
from evaluation_server.support.caching import SizedMemo

# The least of a quote that counts, in bytes: about three English words or six Han characters.
LEAST = 16

_REMEMBERED_CHARACTERS = 8_000_000

# From where to where in a quote, and the rank of the chunk that holds it.
Span = tuple[int, int, int]

# Chunks recur from question to question.
_FOLDED = SizedMemo(Folded, lambda one: len(one.original) + 200, _REMEMBERED_CHARACTERS)


def parts_of(quote: str) -> list[Folded]:
    """The quote or, where an ellipsis marks an omission, those of its pieces that can stand alone."""
    parts = [part for part in map(Folded, ELLIPSIS.split(quote)) if part.text]
    return parts if len(parts) < 2 else [part for part in parts if len(part.text) >= LEAST] or [Folded(quote)]


def is_quotable(text: str) -> bool:
    """Whether it has a letter or a digit. Its first character mostly tells, and is quicker to fold."""
    return bool(fold(text[:1]) or fold(text))


def evidence_of(quotes: Sequence[str], texts: Sequence[str]) -> Evidence:
    """`texts` are the chunks in rank order."""
    chunks = [_FOLDED[text] for text in texts]
    ranks, covering, quoted, covered = [], set[int](), 0, 0
    for quote in quotes:
        parts = [(part, _spans(part, chunks)) for part in parts_of(quote)]
        size = sum([part.characters for part, _ in parts])
        held, found = _held_by(len(chunks), parts), 0
        if held and 2 * held >= size:
            steps = sorted({rank for _, spans in parts for *_, rank in spans})
            found = steps[bisect_left(steps, size / 2, hi=len(steps) - 1, key=partial(_held_by, parts=parts))]
        for part, spans in parts:
            runs = _runs(part, spans)
            covering.update(rank for at, _, rank in spans if any(start <= at < end for start, end in runs))
        ranks.append(found)
        quoted, covered = quoted + size, covered + held
    return Evidence(
        ranks=tuple(ranks),
        covering=tuple(sorted(covering)),
        chunks=len(chunks),
        quoted_characters=quoted,
        covered_characters=covered,
        returned_characters=sum([chunk.characters for chunk in chunks]),
    )


def _spans(quote: Folded, chunks: Sequence[Folded]) -> list[Span]:
    spans, length = list[Span](), len(quote.text)
    for rank, chunk in enumerate(chunks, 1):
        # A few bytes that both end with tell nothing, unless they are all of one of them.
        for one in excerpts(chunk, quote, LEAST):
            if one.size >= min(LEAST, length, len(chunk.text)):
                spans.append((one.source_end - one.size, one.source_end, rank))
        if "\n" in chunk.original and (0, length, rank) not in spans[-1:] and is_interrupted(chunk, quote):
            spans.append((0, length, rank))
    if (spans or length < 2 * LEAST) and _runs(quote, spans) != [(0, length)]:
        spans += _slivers(quote.text, chunks, spans)
    return spans


def _slivers(quote: bytes, chunks: Sequence[Folded], spans: Sequence[Span]) -> Iterator[Span]:
    """The first and last few bytes of a quote that was cut. They count only where they join the rest."""
    length = len(quote)
    sizes = range(min(LEAST, length) - 1, 0, -1)
    heads = () if any(start == 0 for start, _, _ in spans) else tuple(quote[:size] for size in sizes)
    tails = () if any(end == length for _, end, _ in spans) else tuple(quote[-size:] for size in sizes)
    # Up to a page break, it is followed by the page's footer and not by the end of the chunk.
    gap = quote[: min((start for start, end, _ in spans if end == length), default=0)]
    found: list[Span] = []
    for rank, chunk in enumerate(chunks, 1):
        if heads and len(gap) >= LEAST // 2 and ends_page(chunk, gap):
            found.append((0, len(gap), rank))
        if chunk.text.endswith(heads):
            found.append((0, len(next(filter(chunk.text.endswith, heads))), rank))
        for start in (0, chunk.line_ends[0]):
            if chunk.text.startswith(tails, start):
                tail = next(tail for tail in tails if chunk.text.startswith(tail, start))
                found.append((length - len(tail), length, rank))
    # Of several that fit, the longest is the least likely to be chance.
    for side in ([span for span in found if span[0] == 0], [span for span in found if span[0]]):
        if side:
            yield max(side, key=lambda span: span[1] - span[0])


def _runs(quote: Folded, spans: Sequence[Span]) -> list[tuple[int, int]]:
    """The stretches that the spans cover together, without those that are short enough to be chance."""
    runs: list[tuple[int, int]] = []
    for start, end, _ in sorted(spans):
        # A cut within a number loses its point.
        if runs and not quote.text[runs[-1][1] : start].strip(POINT):
            runs[-1] = (runs[-1][0], max(runs[-1][1], end))
        else:
            runs.append((start, end))
    return [(start, end) for start, end in runs if end - start >= min(LEAST, len(quote.text))]


def _held_by(rank: int, parts: Sequence[tuple[Folded, list[Span]]]) -> int:
    return sum([_held(part, [span for span in spans if span[2] <= rank]) for part, spans in parts])


def _held(quote: Folded, spans: Sequence[Span]) -> int:
    """Characters of the quote as written, in proportion to its letters and digits that are covered."""
    covered = b"".join([quote.text[start:end] for start, end in _runs(quote, spans)])
    return round(quote.characters * len(covered.decode(errors="ignore")) / len(quote.text.decode()))
