"""Retrieval scored by quotes and by answers, the same way from every entrance."""

import io
import random

import pytest

from ragmeter.table import flat_scores
from tests.support.service import refusal
from tests.systems.harness import Endpoint

METRICS = [
    *("precision", "precision3", "recall", "recall2", "ndcg", "ndcg3", "mrr", "map", "map2", "hit1"),
    *("evidence_recall", "evidence_precision"),
]
WARRANTY = "Every device comes with a warranty that lasts for two full years."
RETURNS = "The customer pays the postage of a return unless it was damaged."
LUNCH = "Our cafeteria is closed on public holidays and serves lunch at noon."


@pytest.fixture
def system(start_service):
    """Evaluates an endpoint that gives the replies by question. Gives the handle of the ended task."""
    replies = {}
    with Endpoint(lambda body: replies[body["question"]]) as endpoint:
        client = start_service(f'[backends.own]\nkind = "http"\nurl = "{endpoint.url}"')

        def run(questions, given, passages=None, **request):
            replies.update({one["text"]: reply for one, reply in zip(questions, given, strict=True)})
            corpus = [{"id": name, "text": text} for name, text in (passages or {}).items()]
            handle = client.start(client.upload(questions, corpus).id, backend="own", **request)
            assert not handle.wait().task.error
            return handle

        run.client = client
        yield run


def numbered(*truths):
    return [{"id": str(at), "text": f"Question {at}?", **truth} for at, truth in enumerate(truths)]


def texts(chunks):
    return [{"text": chunk} for chunk in chunks]


def scores(handle):
    handle.wait()
    return [flat_scores(pair.metric) for pair in handle.pairs()]


def random_case(rng):
    """Documents in two scripts, questions with quotes from them, and chunks that are cut anywhere."""
    words = [
        *"the a fan lamp kettle costs 5 2.5 years ships free".split(),
        *"退货 期限 发票 七天 仓库".split(),
    ]
    documents = {
        f"doc{n}": " ".join(rng.choice(words) + rng.choice(["", "", "", ".", "，", "\n"]) for _ in range(150))
        for n in range(3)
    }

    def piece(least, most):
        text = rng.choice(list(documents.values()))
        start = rng.randrange(len(text) - most)
        return text[start : start + rng.randint(least, most)]

    questions = numbered(*({"quotes": [piece(8, 150) for _ in range(rng.randint(1, 3))]} for _ in range(40)))
    lists = [
        [rng.choice(["", "Guide\n"]) + piece(10, 400) for _ in range(rng.randint(0, 6))] for _ in questions
    ]
    return documents, questions, lists


@pytest.mark.parametrize("seed", range(3))
def test_run_with_or_without_a_corpus_and_score_agree(system, seed):
    documents, questions, lists = random_case(random.Random(seed))
    replies = [{"retrieved": texts(chunks)} for chunks in lists]
    recorded = [
        {"question": one, "output": {"contexts": texts(chunks)}}
        for one, chunks in zip(questions, lists, strict=True)
    ]

    expected = scores(system.client.score(recorded, metrics=METRICS))

    assert scores(system(questions, replies, documents, metrics=METRICS)) == expected
    assert scores(system(questions, [{"retrieved": chunks} for chunks in lists], metrics=METRICS)) == expected
    assert all(len(pair) == len(METRICS) and all(0 <= one <= 1 for one in pair.values()) for pair in expected)
    assert any(0 < pair["evidence_recall"] < 1 for pair in expected)
    assert {0, 1} < {pair["mrr"] for pair in expected}


def test_the_wrong_piece_of_the_right_file_is_a_miss_and_top_k_cuts_the_contexts(system):
    questions = numbered({"quotes": [WARRANTY], "relevant": {"policy": 1}})
    replies = [{"retrieved": [{"id": "policy", "text": text} for text in (LUNCH, WARRANTY)]}]
    corpus = {"policy": f"{WARRANTY}\n\n{LUNCH}"}

    assert scores(system(questions, replies, corpus))[0]["mrr"] == 0.5
    cut = system(questions, replies, corpus, params={"top_k": 1})
    [pair] = cut.pairs(include_contexts=True)
    assert [context.text for context in pair.output.contexts] == [LUNCH]
    assert (pair.metric.retrieval_metrics["evidence_recall"], list(pair.question.quotes)) == (0, [WARRANTY])
    assert cut.diagnose().stages["not_found_by_search"] == 1
    assert cut.result().signature.matcher


@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet", "xlsx"])
def test_passages_share_a_rank_and_an_export_scores_the_same_again(system, tmp_path, format):
    corpus = {"lunch": LUNCH, "returns": RETURNS, "warranty": WARRANTY}
    questions = numbered({"relevant": {"warranty": 1}}, {"quotes": [WARRANTY]}, {"quotes": [LUNCH, RETURNS]})
    both = f"{RETURNS}\n{WARRANTY}"
    replies = [{"search": texts([LUNCH, both]), "retrieved": texts([both])}] * 3
    handle = system(questions, replies, corpus, metrics=["mrr", "precision", "evidence_recall"])

    expected = scores(handle)
    assert [(one["mrr"], one["precision"], one["search.mrr"]) for one in expected] == [(1, 1, 0.5)] * 2 + [
        (1, 1, 1)
    ]
    assert expected[2]["search.evidence_recall"] == 1 > expected[2]["evidence_recall"]
    handle.export(file := io.BytesIO(), format)
    (path := tmp_path / f"export.{format}").write_bytes(file.getvalue())
    assert scores(system.client.score_file(path, metrics=["mrr", "precision", "evidence_recall"])) == expected


def test_documents_are_known_by_any_name_that_leaves_no_doubt(system):
    labels = ["Handbook.pdf", "docs/Handbook", "en/faq.md", "zh/faq.md", "a/7"]
    given = ["docs/Handbook.pdf", "Handbook.pdf", "faq.md", "/srv/zh/faq.md", "b/7"]
    questions = numbered(*({"relevant": {label: 1}} for label in labels))
    replies = [{"retrieved": [name]} for name in given]
    recorded = [{"question": one, "output": reply} for one, reply in zip(questions, replies, strict=True)]
    known = numbered(*({"relevant": {label: 1}} for label in ["Handbook", "Handbook", *labels[2:]]))
    corpus = {"Handbook": WARRANTY, "en/faq.md": RETURNS, "zh/faq.md": LUNCH, "a/7": "Seven"}

    for handle in (system(questions, replies), system.client.score(recorded), system(known, replies, corpus)):
        assert [one["recall"] for one in scores(handle)] == [1, 1, 0, 1, 0]


def test_with_answers_alone_the_diagnosis_tells_retrieval_from_answering(system):
    questions = numbered(*[{"references": ["two years"]}] * 5)
    replies = [
        {"answer": "Two years.", "retrieved": [WARRANTY]},
        {"answer": "A month.", "retrieved": [LUNCH, WARRANTY]},
        {"answer": "At noon.", "retrieved": [LUNCH]},
        {"answer": "At noon.", "search": [WARRANTY, LUNCH], "retrieved": [LUNCH]},
        {"answer": "No idea.", "retrieved": []},
    ]
    handle = system(questions, replies)

    assert [one["answer_found"] for one in scores(handle)] == [1, 1, 0, 0, 0]
    stages = {name: count for name, count in handle.diagnose().stages.items() if count}
    assert stages == {"ok": 1, "answered_badly": 1, "not_found_by_search": 2, "dropped_by_reranker": 1}
    assert handle.result().summary.warnings == ()


def test_a_system_that_shows_only_ids_gets_no_score_for_its_texts(system):
    questions = numbered(*[{"quotes": [WARRANTY], "relevant": {"Handbook.pdf": 1}}] * 2)
    handle = system(
        questions,
        [{"retrieved": ["My files/Handbook.pdf"]}, {"retrieved": []}],
        metrics=["mrr", "evidence_recall"],
    )
    assert scores(handle) == [{"mrr": 1}, {"mrr": 0}]


def test_smaller_chunks_that_lose_the_quotes_are_worse(system):
    questions = numbered(*[{"quotes": [WARRANTY]}] * 30)
    corpus = {"policy": f"{LUNCH} {WARRANTY}"}
    large = system(questions, [{"retrieved": texts(corpus.values())}] * 30, corpus)
    small = system(
        questions, [{"retrieved": [LUNCH if at % 3 == 0 else WARRANTY]} for at in range(30)], corpus
    )

    [comparison] = system.client.compare(large.id, small.id)

    assert (comparison.verdict, comparison.regression_stages["not_found_by_search"]) == ("worse", 10)
    amounts = comparison.baseline.retrieved_characters, comparison.candidate.retrieved_characters
    assert amounts == (len(corpus["policy"]), round((len(LUNCH) + 2 * len(WARRANTY)) / 3))
    assert "Mean characters retrieved: 134 in the baseline" in system.client.report(
        large.id, small.id, format="text"
    )


@pytest.mark.parametrize(
    ("question", "output", "cause"),
    [
        ({"quotes": ["…"]}, {}, "no letter or digit"),
        ({}, {"retrieved": ["a", "b"], "retrieved_ranks": [1]}, "ranks that do not fit"),
        ({"quotes": ["a"]}, {"search_evidence": {"ranks": [3]}}, "search_evidence"),
    ],
)
def test_evidence_that_cannot_be_scored_is_refused(client, question, output, cause):
    assert cause in str(refusal(client.score, [{"question": {"id": "q", **question}, "output": output}]))
