"""The metrics of the text that was retrieved, beside the quotes or the reference answer."""

from operator import attrgetter

from evaluation_server.domain.pair import Evidence
from evaluation_server.metrics.metric import Formula, Role


def evidence_recall(evidence: Evidence) -> float:
    return evidence.covered_characters / evidence.quoted_characters


def evidence_precision(evidence: Evidence) -> float:
    """Quotes that overlap each other can cover more than was returned."""
    return min(1.0, evidence.covered_characters / (evidence.returned_characters or 1))


def answer_found(rank: int) -> float:
    return float(rank > 0)


OF_QUOTES = tuple(
    Formula(
        name=function.__name__,
        group="retrieval",
        role=role,
        needs=("quotes", "contexts"),
        function=function,
        form=lambda _: attrgetter("evidence"),
    )
    for function, role in ((evidence_recall, Role.OWN), (evidence_precision, Role.RANKING))
)
ANSWER_FOUND = Formula(
    name="answer_found",
    group="retrieval",
    role=Role.RANKING,
    precedence=8,
    needs=("references", "contexts"),
    function=answer_found,
    form=lambda _: attrgetter("answer_rank"),
)
