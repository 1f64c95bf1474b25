"""The few metrics that decide a verdict. Among a dozen, one would differ by chance all too often."""

from collections.abc import Iterable, Sequence

from evaluation_server.domain.pair import ABSTENTION
from evaluation_server.metrics.metric import Role
from evaluation_server.metrics.registry import described

_FEW = 3


def lead_metrics(names: Sequence[str]) -> tuple[str, ...]:
    """One for the ranking, one for the answer, and each that measures a thing of its own.

    Of three names or fewer, each was chosen on purpose and leads if it can.
    """
    if len(names) <= _FEW:
        return tuple(name for name in names if described(name).role is not Role.ASIDE)
    # Where every question should be declined, shared words say nothing that abstention does not.
    answer_roles = (Role.ANSWER,) if ABSTENTION in names else (Role.ANSWER, Role.OVERLAP)
    return (
        *first_with_role(names, Role.RANKING),
        *first_with_role(names, *answer_roles),
        *(name for name in names if described(name).role is Role.OWN),
    )


def first_with_role(names: Iterable[str], *roles: Role) -> list[str]:
    """The one name that goes before the others with these roles, if there is any."""
    able = (name for name in names if described(name).role in roles)
    return sorted(able, key=lambda name: (described(name).precedence, name != described(name).usual))[:1]
