"""Whether an answer gives the reference's key words, in whatever style."""

from operator import attrgetter

from evaluation_server.matching.key_words import agreement
from evaluation_server.metrics.metric import Formula, Role

ANSWER_MATCH = Formula(
    name="answer_match",
    role=Role.ANSWER,
    precedence=1,
    bad_below=0.3,
    matches_words=True,
    function=agreement,
    form=lambda _: attrgetter("key_words"),
)
