"""Sentence BLEU, as sacrebleu computes it."""

from collections.abc import Sequence
from math import exp, log

from evaluation_server.metrics.options import WEIGHTS, Number, choice
from evaluation_server.metrics.text.overlap import Overlaps, add_matches
from evaluation_server.metrics.text.tokenized import TOKEN_OPTIONS, overlap_metric

SMOOTHINGS = ("add_one", "none", "exp", "add_one_all")
_HIGHEST_ORDER = 4


def bleu(overlaps: Overlaps, order: int, smoothing: str, weights: Sequence[float] = ()) -> float:
    length, shared = len(overlaps.hashes[0]), overlaps.matches[0]
    if smoothing != "add_one_all" and not shared[0]:
        return 0.0
    log_sum = weight_sum = 0.0
    halving = 1.0
    matches: float
    for n, matches in enumerate(shared[: min(order, length)], 1):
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
    closest = len(overlaps.hashes[1])
    for other in map(len, overlaps.hashes[2:]):
        if (abs(other - length), other) < (abs(closest - length), closest):
            closest = other
    return exp(1 - closest / length) if length < closest else 1.0


BLEU = overlap_metric(
    name="bleu",
    function=bleu,
    prepare=lambda batch, _: add_matches(batch, _HIGHEST_ORDER),
    options=TOKEN_OPTIONS
    | {"punctuation": choice("keep", "drop"), "smoothing": choice(*SMOOTHINGS), "weights": WEIGHTS},
    number=Number("order", _HIGHEST_ORDER),
)
