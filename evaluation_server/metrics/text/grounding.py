"""How much of an answer's wording comes from the retrieved text."""

from operator import attrgetter

from evaluation_server.metrics.metric import Formula, Role
from evaluation_server.metrics.reading import Grounds


def grounding(grounds: Grounds) -> float:
    """The share of the answer's distinct content words that the retrieved text holds."""
    words = grounds.answer.words
    return (len(words) - len(grounds.retrieved.lacking(words))) / len(words) if words else 0.0


GROUNDING = Formula(
    name="grounding",
    role=Role.ASIDE,
    needs=("contexts", "answer"),
    function=grounding,
    form=lambda _: attrgetter("grounds"),
)
