"""The kinds of option that a metric's name can carry."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple


class Option(NamedTuple):
    """`parse` raises ValueError for a text that is not `expected`."""

    default: Any
    expected: str
    parse: Callable[[str], Any]
    show: Callable[[Any], str] = str


class Number(NamedTuple):
    """The number that may end a name, and the argument that it becomes."""

    argument: str
    highest: int
    required: bool = False


def choice(*values: str) -> Option:
    """One of the values; the first is the default."""
    return Option(values[0], " or ".join(values), lambda text: values[values.index(text)])


def _grade(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def _weights(text: str) -> tuple[float, ...]:
    weights = [abs(weight) for weight in map(float, re.split(r"[\s,:;/]+", text.strip("[]() ")))]
    if "-" in text.replace("e-", "") or len(weights) > 4 or not math.isclose(sum(weights), 1, abs_tol=0.011):
        raise ValueError(text)
    while not weights[-1]:
        weights.pop()
    return tuple(weights)


FLAG = Option(False, "true or false", lambda text: bool(("false", "true").index(text)), lambda _: "true")
GRADE = Option(1, "a whole number from 1", _grade)
WEIGHTS = Option(
    (),
    "1 to 4 numbers that add up to 1, such as 0.5:0.3:0.2",
    _weights,
    lambda weights: ":".join(repr(weight).removesuffix(".0") for weight in weights),
)
