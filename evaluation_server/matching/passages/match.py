from msgspec import Struct


class Match(Struct, frozen=True, gc=False):
    """The passages that a chunk came from, in reading order; none when it is unmatched.

    `ambiguous` means that some of its text stands in several passages, and nothing tells which was meant.
    """

    passage_ids: tuple[str, ...] = ()
    ambiguous: bool = False
