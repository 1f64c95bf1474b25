"""Sentence BLEU, as sacrebleu computes it."""

from collections.abc import Sequence
from math import exp, log

from evaluation_server.metrics.options import WEIGHTS, Number, choice
from evaluation_server.metrics.text.overlap import Overlaps
from evaluation_server.metrics.text.tokenized import TOKEN_OPTIONS, overlap_metric

SMOOTHINGS = ("add_one", "none", "exp", "add_one_all")


def bleu(overlaps: Overlaps, order: int, smoothing: str, weights: Sequence[float] = ()) -> float:
    length = len(overlaps.answer.tokens)
    if smoothing != "add_one_all" and not overlaps.matches(1):
        return 0.0
    log_sum = weight_sum = 0.0
    halving = 1.0
    for n in range(1, min(order, length) + 1):
        matches: float = overlaps.matches(n)
        total = length - n + 1
        if smoothing == "add_one_all" or (smoothing == "add_one" and n > 1):
            matches += 1
            total += 1
        elif smoothing == "exp" and not matches:
            matches = halving = halving / 2
        weight = weights[n - 1] if weights else 1.0
        if weight:
            if not matches:
                return 0.0
            log_sum += weight * log(matches / total)
            weight_sum += weight
    return exp(log_sum / weight_sum) * _brevity_penalty(overlaps, length) if weight_sum else 0.0


def _brevity_penalty(overlaps: Overlaps, length: int) -> float:
    closest = len(overlaps.references[0].tokens)
    for reference in overlaps.references[1:]:
        other = len(reference.tokens)
        if (abs(other - length), other) < (abs(closest - length), closest):
            closest = other
    return exp(1 - closest / length) if length < closest else 1.0


BLEU = overlap_metric(
    name="bleu",
    function=bleu,
    options=TOKEN_OPTIONS
    | {"punctuation": choice("keep", "drop"), "smoothing": choice(*SMOOTHINGS), "weights": WEIGHTS},
    number=Number("order", 4),
)
