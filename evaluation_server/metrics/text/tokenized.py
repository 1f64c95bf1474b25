"""What BLEU, ROUGE, exact_match and contains share: their role, and the options that choose their tokens."""

import functools
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from evaluation_server.metrics.metric import Formula, Role
from evaluation_server.metrics.options import choice
from evaluation_server.metrics.reading import Reading

TOKEN_OPTIONS = {"punctuation": choice("drop", "keep"), "tokenizer": choice("default", "whitespace")}


def chosen_tokens(arguments: dict[str, Any]) -> Callable[[Reading], Any]:
    """The form of a pair that these options ask for."""
    punctuation, tokenizer = arguments.pop("punctuation"), arguments.pop("tokenizer")
    if tokenizer == "whitespace":
        return attrgetter("split_on_spaces")
    return attrgetter("with_punctuation" if punctuation == "keep" else "without_punctuation")


overlap_metric = functools.partial(
    Formula, role=Role.OVERLAP, matches_words=True, options=TOKEN_OPTIONS, form=chosen_tokens
)
