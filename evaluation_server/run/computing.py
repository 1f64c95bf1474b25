"""What a scoring process does. It imports the metrics alone, and so starts quickly."""

from collections.abc import Sequence

from msgspec import msgpack
from msgspec.structs import replace

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import PairResult
from evaluation_server.matching.dictionary import UserDictionary
from evaluation_server.metrics import scorer

# Several times faster than pickle.
pack, unpack = msgpack.encode, msgpack.Decoder(list[PairResult]).decode

_NO_QUESTION = Question()


def compute_packed(
    names: Sequence[str], dictionary: UserDictionary | None, pairs: bytes, refusals: tuple[str, ...]
) -> bytes:
    """As `scorer.compute`. Only the scores travel back."""
    scored = scorer.compute(names, dictionary, unpack(pairs), refusals)
    return pack([replace(pair, question=_NO_QUESTION) for pair in scored])
