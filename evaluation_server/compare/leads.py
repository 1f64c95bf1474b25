"""The few metrics that decide a verdict. Among a dozen, one would differ by chance all too often."""

from collections.abc import Collection

from evaluation_server.domain.evaluation import Evaluation

_FEW = 3
_RANKING_ORDER = ("ndcg10", "ndcg", "map", "mrr", "recall")
_ANSWER_ORDER = ("correctness", "rougel", "rouge1", "rouge")


def lead_metrics(evaluation: Evaluation, among: Collection[str]) -> tuple[str, ...]:
    """One for the ranking, one for the answer, and each model-based one. Three or fewer all lead."""
    means, judges = evaluation.metric, evaluation.signature.judges
    names = [name for name in evaluation.signature.metrics if name in among] or list(among)
    if len(names) <= _FEW:
        return tuple(names)
    ranking = [name for name in names if name in means.retrieval_metrics and name not in judges]
    answer = [name for name in names if name in means.generation_metrics]
    chosen = (
        *_preferred(ranking, _RANKING_ORDER),
        *_preferred(answer, _ANSWER_ORDER),
        *(name for name in names if name in judges),
    )
    return tuple(dict.fromkeys(chosen))


def _preferred(names: list[str], order: tuple[str, ...]) -> list[str]:
    for stem in order:
        if family := [name for name in names if name.startswith(stem)]:
            return [stem if stem in family else family[0]]
    return names[:1]
