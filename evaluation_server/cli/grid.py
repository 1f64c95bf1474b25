"""Reads `--vary NAME=A,B` into the settings of a sweep."""

import csv
import math
from collections.abc import Sequence
from itertools import product
from typing import Any

from evaluation_server.cli.params import parse_param
from evaluation_server.domain.backend import Params
from evaluation_server.domain.comparison import MOST_CANDIDATES
from evaluation_server.domain.errors import InvalidInput

Setting = dict[str, Any]

# What may vary besides the parameters, and its field in a request.
REQUEST_FIELDS = {
    "chat_model": "chat_model_id",
    "rerank_model": "rerank_model_id",
    "embedding_model": "embedding_model_id",
    "knowledge_base": "knowledge_base_id",
}


def parse_grid(flags: Sequence[str]) -> list[Setting]:
    """Every combination. The first has the first value of each name."""
    axes: dict[str, list[Any]] = {}
    for flag in flags:
        name, _, listed = flag.partition("=")
        name = name.strip().replace("-", "_").removesuffix("_id")
        if name not in (known := (*REQUEST_FIELDS, *Params.__struct_fields__)):
            raise InvalidInput(f"{name!r} cannot vary. Use --vary NAME=A,B with: {', '.join(known)}.")
        values = [
            value if name in REQUEST_FIELDS else parse_param(name, value)[1] for value in _split(name, listed)
        ]
        axes[name] = list(dict.fromkeys([*axes.get(name, ()), *values]))
    size = math.prod(map(len, axes.values()))
    if not 2 <= size <= MOST_CANDIDATES + 1:
        raise InvalidInput(
            f"A sweep takes from 2 to {MOST_CANDIDATES + 1} settings, and this grid has {size:,}. "
            "List the values to try, as in --vary top_k=3,10."
        )
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _split(name: str, listed: str) -> list[str]:
    try:
        values = [value.strip() for value in next(csv.reader([listed], skipinitialspace=True, strict=True))]
    except csv.Error:
        values = []
    if not values or not all(values):
        raise InvalidInput(
            f"--vary {name} needs values with commas between them. "
            "Put one that has a comma or a line break in double quotes."
        )
    return values
