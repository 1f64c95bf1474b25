import pytest

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import InvalidInput, Reason
from evaluation_server.domain.pair import Output, PairResult
from evaluation_server.metrics import registry
from evaluation_server.metrics.metric import Metric
from evaluation_server.metrics.registry import resolve
from evaluation_server.metrics.scorer import compute


@pytest.mark.parametrize(
    ("given", "canonical"),
    [
        ("NDCG@10", "ndcg10"),
        ("rouge-l", "rougel"),
        (" ROUGE-Lsum ", "rougelsum"),
        ("Exact-Match", "exact_match"),
        ("bleu", "bleu4"),
        ("map(min_grade=1)", "map"),
        ("recall@100 ( min_grade = 2 )", "recall100(min_grade=2)"),
        ("rouge2(stat=recall, exclusive=True, punctuation=drop)", "rouge2(exclusive=true,stat=recall)"),
        ("bleu(weights=[0.50, 0.3, .2],smoothing=exp)", "bleu3(smoothing=exp,weights=0.5:0.3:0.2)"),
        ("bleu4(weights=0.5,0.5,0,0)", "bleu2"),
        ("bleu(weights=0:1)", "bleu2(weights=0:1)"),
    ],
)
def test_every_spelling_becomes_one_name(given, canonical):
    assert resolve([given, canonical]) == (canonical,)


def test_sets_expand_in_place():
    assert resolve([]) == resolve(["default"])
    assert resolve(["map", "hit5", "Default"])[:4] == ("map", "hit5", "precision", "recall")
    assert resolve(["weknora"])[5:] == (
        "map",
        "bleu1(smoothing=add_one_all)",
        "bleu2(smoothing=add_one_all)",
        "bleu4(smoothing=add_one_all)",
        "rouge1(exclusive=true,punctuation=keep)",
        "rouge2(exclusive=true,punctuation=keep)",
        "rougelsum(exclusive=true,punctuation=keep)",
    )


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        *(
            (name, "ndcgK")
            for name in ("meteor", "", "ndcg0", "rouge", "rougel2", "map(", "ndcg" + "9" * 5000)
        ),
        ("bleu5", "bleu1 to bleu4"),
        ("rouge1(stem=true)", "exclusive, punctuation, stat, tokenizer"),
        ("ndcg10(min_grade=2)", "Known options: none"),
        ("rouge1(stat=mean)", "f or precision or recall"),
        ("rouge1(exclusive)", "true or false"),
        ("rouge1(stat=f,stat=recall)", "twice"),
        ("map(min_grade=0)", "from 1"),
        *((f"bleu(weights={w})", "add up to 1") for w in ("", "1:1", "nan", "2:-1", "-1", ".2:.2:.2:.2:.2")),
        ("bleu1(weights=0.7:0.3)", "Use bleu2"),
        ("bleu1(tokenizer=whitespace,punctuation=drop)", "Leave out punctuation"),
    ],
    ids=lambda value: value[:40],
)
def test_a_wrong_name_is_told_what_is_right(name, hint):
    with pytest.raises(InvalidInput, match=hint) as error:
        resolve([name])
    assert error.value.reason == Reason.UNKNOWN_METRIC


def test_a_new_batched_metric_is_one_class_and_one_line(monkeypatch):
    class ShareOfLongest(Metric):
        async def score(self, batch):
            return [len(pair.answer) / max(len(one.answer) for one in batch.pairs) for pair in batch.pairs]

    monkeypatch.setattr(registry, "METRICS", (*registry.METRICS, ShareOfLongest(name="share_of_longest")))
    pairs = [PairResult(0, Question("q"), Output(answer)) for answer in ("**ab**", "abcd")]

    scored = compute(resolve(["Share-of-longest"]), None, pairs)

    assert [pair.metric.generation_metrics for pair in scored] == [{"share_of_longest": x} for x in (0.5, 1)]
