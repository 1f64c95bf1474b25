"""What a gate finds. Field names match the API's."""

from collections.abc import Sequence
from enum import StrEnum, auto

from msgspec import Struct


class Result(StrEnum):
    PASSED = auto()
    FAILED = auto()
    UNDECIDED = auto()


class Limit(Struct, frozen=True):
    metric: str = ""
    value: float = 0.0


class Check(Struct, frozen=True, omit_defaults=True, kw_only=True):
    rule: str
    metric: str
    limit: float
    result: Result
    message: str
    value: float | None = None
    baseline: float | None = None


def overall(checks: Sequence[Check]) -> Result:
    """The result of a whole gate. A limit that cannot be decided outweighs one that was missed."""
    results = {check.result for check in checks}
    return next(one for one in (Result.UNDECIDED, Result.FAILED, Result.PASSED) if one in results)
