"""The text metrics alone, tokenising included."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence

import jieba
import rjieba

from benchmarks.speed import peers, texts
from benchmarks.speed.measuring import Row, in_turns, require_same, seconds_of
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Output, PairResult
from evaluation_server.matching.tokens import Tokenizer
from evaluation_server.metrics.registry import resolve
from evaluation_server.metrics.scorer import compute

SIX = ("bleu1", "bleu2", "bleu4", "rouge1", "rouge2", "rougel")
TURNS = 9
PAIRS_PER_TURN = 300


Pairs = Sequence[tuple[str, str]]


def ours(*metrics: str) -> Callable[[Pairs], list[list[float]]]:
    """As the service does, it scores a group of pairs in one call."""
    names = resolve(metrics)

    def scores(pairs: Pairs) -> list[list[float]]:
        given = [
            PairResult(0, Question(references=(reference,)), Output(answer)) for answer, reference in pairs
        ]
        return [list(pair.metric.generation_metrics.values()) for pair in compute(names, None, given)]

    return scores


def one_by_one(scores: peers.Scores) -> Callable[[Pairs], list[list[float]]]:
    return lambda pairs: [scores(*pair) for pair in pairs]


def check_values(language: str) -> None:
    """Each tool tokenises in its own way, so they are compared on the same plain words."""
    tokenize = Tokenizer()
    spaced = [f"{name}(tokenizer=whitespace)" for name in SIX]
    all_smoothed = [
        name.replace("(", "(smoothing=add_one_all,") if "bleu" in name else name for name in spaced
    ]
    rivals = (
        ("sacrebleu and rouge-score", spaced, peers.python_six),
        ("bleuscore and rouge-score-rs", all_smoothed, peers.rust_six),
        ("rougeLsum", ["rougelsum(tokenizer=whitespace)"], peers.python_lsum),
    )
    for label, metrics, peer in rivals:
        mine, theirs = ours(*metrics), peer(True)
        for number in range(100):
            plain = [
                "\n".join(" ".join(filter(str.isalnum, sentence)) for sentence in tokenize(text).sentences())
                for text in texts.pair(language, number)
            ]
            for values in zip(mine([tuple(plain)])[0], theirs(*plain), strict=True):
                require_same(f"{label} on {language} pair {number}", *values)


def microseconds(scores: Callable[[Pairs], object], language: str) -> Callable[[], float]:
    """Every turn has new pairs, as the tools remember texts that they have seen."""
    numbers = itertools.count()
    scores([texts.pair(language, 10**6)])

    def turn() -> float:
        pairs = [texts.pair(language, next(numbers)) for _ in range(PAIRS_PER_TURN)]
        return 1e6 * seconds_of(lambda: scores(pairs), time.process_time) / len(pairs)

    return turn


def rows() -> Iterator[Row]:
    for language in ("English", "Chinese"):
        check_values(language)
        for measure, metrics, label, peer, cut, target in (
            ("Six text metrics", SIX, "sacrebleu + rouge-score", peers.python_six, jieba.cut, 24),
            ("Six text metrics", SIX, "bleuscore + rouge-score-rs", peers.rust_six, rjieba.cut, 2.2),
            ("`rougelsum`", ["rougelsum"], "rouge-score", peers.python_lsum, jieba.cut, 10),
        ):
            scores = peer(False) if language == "English" else peers.cutting(peer(True), cut)
            mine, theirs = in_turns(
                TURNS, microseconds(ours(*metrics), language), microseconds(one_by_one(scores), language)
            )
            beside = f"{label}: {theirs:,.0f} µs"
            yield Row(
                f"{measure}, {language}",
                f"{mine:.0f} µs",
                beside,
                theirs / mine,
                f"≥ {target}",
                theirs / mine >= target,
            )
