"""The metrics of a ranked list of passages or quotes. `retrieval` has their arithmetic."""

import functools
from operator import methodcaller

from evaluation_server.metrics import retrieval
from evaluation_server.metrics.metric import Formula, Role
from evaluation_server.metrics.options import GRADE, Number

DEPTH = Number("depth", 1_000_000)

_ranked = functools.partial(
    Formula,
    group="retrieval",
    role=Role.RANKING,
    needs=("ranking",),
    options={"min_grade": GRADE},
    number=DEPTH,
    form=lambda arguments: methodcaller("ranking", arguments.pop("min_grade", 1)),
)

METRICS = (
    _ranked(name="precision", function=retrieval.precision),
    _ranked(name="recall", function=retrieval.recall, precedence=3),
    _ranked(name="ndcg", function=retrieval.ndcg, precedence=0, usual="ndcg10", options={}),
    _ranked(name="mrr", function=retrieval.reciprocal_rank, precedence=2),
    _ranked(name="map", function=retrieval.average_precision, precedence=1),
    _ranked(name="hit", function=retrieval.hit),
)
