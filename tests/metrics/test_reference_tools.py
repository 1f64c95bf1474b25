"""Every metric and option against the tool whose meaning it takes."""

import json
import math
import random
from collections import defaultdict

import pytest
import pytrec_eval
from rouge_score import rouge_scorer
from sacrebleu import BLEU

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Output
from evaluation_server.metrics import registry
from evaluation_server.metrics.text import subsequence
from tests.support.scoring import Scorer

DEPTHS = (1, 3, 10, 100)
TREC_NAMES = {"precision": "set_P", "recall": "set_recall", "mrr": "recip_rank", "map": "map"} | {
    f"{ours}{depth}": f"{theirs}_{depth}"
    for ours, theirs in {"precision": "P", "recall": "recall", "map": "map_cut", "hit": "success"}.items()
    for depth in DEPTHS
}
NDCG_NAMES = {"ndcg": "ndcg"} | {f"ndcg{depth}": f"ndcg_cut_{depth}" for depth in DEPTHS}
STATS = {"f": "fmeasure", "precision": "precision", "recall": "recall"}
ROUGE_KINDS = ["rouge1", "rouge2", "rouge3", "rouge4", "rouge5", "rougeL", "rougeLsum"]


class Spaces:
    def tokenize(self, text):
        return text.split()


def assert_close(got, expected):
    assert got == pytest.approx({registry.built_in(n).name: v for n, v in expected.items()}, abs=1e-9, rel=0)


def check(expected, answer, references):
    scores = Scorer(list(expected)).score(Question("q", references=tuple(references)), Output(answer))
    assert_close(scores.generation_metrics, expected)


def trec_eval(grades, ranking, measures, min_grade):
    evaluator = pytrec_eval.RelevanceEvaluator({"q": grades}, set(measures), relevance_level=min_grade)
    return evaluator.evaluate({"q": {id_: -float(rank) for rank, id_ in enumerate(ranking)}})["q"]


@pytest.mark.parametrize("min_grade", [1, 2])
def test_rankings_agree_with_trec_eval(min_grade):
    rng = random.Random(min_grade)
    ids = [str(number) for number in range(30)]
    names = {f"{ours}(min_grade={min_grade})": theirs for ours, theirs in TREC_NAMES.items()} | NDCG_NAMES
    for _ in range(300):
        grades = {id_: rng.randint(-1, 3) for id_ in rng.sample(ids, rng.randint(1, 15))}
        grades[rng.choice(ids)] = rng.randint(2, 4)
        ranking = rng.sample(ids, rng.randint(1, 25))
        theirs = trec_eval(grades, ranking, names.values(), min_grade)
        expected = {ours: theirs[name] for ours, name in names.items()}
        expected[f"hit(min_grade={min_grade})"] = theirs["success_100"]
        for depth in DEPTHS:
            cut = trec_eval(grades, ranking[:depth], ["recip_rank"], min_grade)
            expected[f"mrr{depth}(min_grade={min_grade})"] = cut["recip_rank"]
        scores = Scorer(list(expected)).score(
            Question("q", relevant=grades), Output(retrieved=tuple(ranking))
        )
        assert_close(scores.retrieval_metrics, expected)


def random_pairs(seed, count):
    """Small vocabularies give the repeats and ties on which implementations differ."""
    rng = random.Random(seed)

    def text(words):
        lines = [rng.choices(words, k=rng.randint(1, rng.choice([3, 14]))) for _ in range(rng.randint(1, 4))]
        return "\n".join(" ".join(line) for line in lines)

    for _ in range(count):
        words = [",", *"bcdefghijklm"[: rng.choice([1, 2, 4, 12])]]
        yield text(words), ["z " * (n % 2) + text(words) + " b" for n in range(rng.choice([1, 1, 2, 3]))]


def views(answer, references, default):
    """Each way of tokenising, with the texts as the reference tool must be given them."""
    yield "tokenizer=whitespace", answer, references
    for punctuation, mark in (("keep", ","), ("drop", "")):
        option = "" if punctuation == default else f"punctuation={punctuation}"
        yield option, answer.replace(",", mark), [text.replace(",", mark) for text in references]


@pytest.fixture(params=["short", "long"])
def either_path(request, monkeypatch):
    if request.param == "long":
        monkeypatch.setattr(subsequence, "_BITS", [1, 2, 4, 8, 16])


def sacrebleu(answer, references, order, method):
    order = min(order, len(answer.split())) or 1
    tool = BLEU(tokenize="none", smooth_method=method, max_ngram_order=order, effective_order=True)
    return tool.sentence_score(answer.replace("\n", " "), [text.replace("\n", " ") for text in references])


def test_bleu_agrees_with_sacrebleu():
    for raw_answer, raw_references in random_pairs(1, 120):
        expected = {}
        for option, answer, references in views(raw_answer, raw_references, "keep"):
            for order in range(1, 5):
                for ours, theirs in {"add_one": "add-k", "none": "none", "exp": "exp"}.items():
                    score = sacrebleu(answer, references, order, theirs).score / 100
                    expected[f"bleu{order}(smoothing={ours},{option})"] = score
                plain = sacrebleu(answer, references, order, "none")
                smoothed = [(c + 1) / (t + 1) for c, t in zip(plain.counts, plain.totals, strict=True)]
                mean = math.prod(smoothed) ** (1 / len(smoothed))
                expected[f"bleu{order}(smoothing=add_one_all,{option})"] = plain.bp * mean
        check(expected, raw_answer, raw_references)


@pytest.mark.parametrize("weights", [(0.5, 0.3, 0.2), (0.1, 0.2, 0.3, 0.4), (0.5, 0, 0.5)])
def test_weighted_bleu_is_the_weighted_mean_of_sacrebleus_precisions(weights):
    for answer, references in random_pairs(2, 150):
        theirs = sacrebleu(answer, references, len(weights), "add-k")
        used = weights[: len(theirs.precisions)]
        mean = math.prod((p / 100) ** (w / sum(used)) for p, w in zip(theirs.precisions, used, strict=True))
        check({f"bleu(weights={list(weights)})": theirs.bp * mean}, answer, references)


def test_rouge_agrees_with_rouge_score(either_path):
    tool = rouge_scorer.RougeScorer(ROUGE_KINDS, tokenizer=Spaces())
    for raw_answer, raw_references in random_pairs(3, 150):
        expected = {}
        for option, answer, references in views(raw_answer, raw_references, "drop"):
            theirs = [tool.score(reference, answer) for reference in references]
            for kind in ROUGE_KINDS:
                for stat, field in STATS.items():
                    expected[f"{kind}(stat={stat},{option})"] = max(getattr(s[kind], field) for s in theirs)
        check(expected, raw_answer, raw_references)


def test_exclusive_rouge_is_rouge_score_on_distinct_ngrams():
    for answer, (reference, *_) in random_pairs(4, 200):
        theirs = {}
        for order in range(1, 6):
            counts = [rouge_scorer._create_ngrams(text.split(), order) for text in (reference, answer)]
            once = [defaultdict(int, dict.fromkeys(ngrams, 1)) for ngrams in counts]
            theirs[f"rouge{order}"] = rouge_scorer._score_ngrams(*once)
        sentences = [line.split() for line in answer.split("\n")]
        hits = {t for line in reference.split("\n") for t in rouge_scorer._union_lcs(line.split(), sentences)}
        precision, recall = (len(hits) / len(set(text.split())) for text in (answer, reference))
        scoring = rouge_scorer.scoring
        theirs["rougelsum"] = scoring.Score(precision, recall, scoring.fmeasure(precision, recall))
        expected = {
            f"{kind}(exclusive=true,punctuation=keep,stat={stat})": getattr(score, field)
            for kind, score in theirs.items()
            for stat, field in STATS.items()
        }
        check(expected, answer, [reference])


def test_real_paragraphs_agree_with_rouge_score(shared_data):
    articles = json.loads((shared_data / "xquad" / "xquad.en.json").read_text("utf-8"))["data"]
    tool = rouge_scorer.RougeScorer(ROUGE_KINDS, tokenizer=Spaces())
    for article in articles:
        answer, reference = (p["context"].replace(". ", ".\n") for p in article["paragraphs"][:2])
        theirs = tool.score(reference, answer)
        check(
            {f"{kind}(tokenizer=whitespace)": s.fmeasure for kind, s in theirs.items()}, answer, [reference]
        )
