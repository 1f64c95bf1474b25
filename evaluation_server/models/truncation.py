"""Signs, in a count of prompt tokens, that a server silently dropped part of the prompt."""

import re
from collections.abc import Iterable

# No tokenizer joins two words, or many more than two characters of Chinese or Japanese.
_AT_LEAST_A_TOKEN = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]{1,12}")
# A lower count is no context's size. Some servers leave out the tokens that they had cached.
_SMALLEST_CONTEXT = 250


def fewest_tokens(texts: Iterable[str]) -> int:
    return sum(len(_AT_LEAST_A_TOKEN.findall(text)) for text in texts)


def is_far_too_few(counted: int, fewest: int) -> bool:
    return _SMALLEST_CONTEXT <= counted < 0.6 * fewest


def is_doubtful(counted: int, fewest: int) -> bool:
    """Ollama cuts a prompt to its context, or to half of it, and contexts are mostly powers of two."""
    is_round = counted > 1000 and any(abs(counted - 2**power) <= 4 for power in range(10, 20))
    return is_round or _SMALLEST_CONTEXT <= counted < fewest
