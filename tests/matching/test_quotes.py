import random

import pytest

from benchmarks import evidence as public
from evaluation_server.domain.dataset import Passage, Question
from evaluation_server.domain.pair import Context, Output
from evaluation_server.matching.lookup import Location, locate
from evaluation_server.matching.names import Names
from evaluation_server.matching.quotes import evidence_of
from tests.support.scoring import Scorer

WARRANTY = "The office's warranty lasts 2.5 years, and covers parts and labour."
RETURNS = "退货期限为7天，自签收之日起计算。"
BEFORE, AFTER = "We sell kettles, fans and lamps.", "The cafeteria opens at noon."


def covered(quote, *chunks):
    evidence = evidence_of([quote], chunks)
    return evidence.covered_characters / evidence.quoted_characters


def scores(quotes, chunks, *metrics, **question):
    output = Output(contexts=tuple(map(Context, chunks)))
    return Scorer(metrics).score(Question(quotes=tuple(quotes), **question), output).retrieval_metrics


@pytest.mark.parametrize(
    ("quote", "written"),
    [
        (WARRANTY, WARRANTY.upper().replace(" ", " \r\n ")),
        (WARRANTY, WARRANTY.replace("warranty", "war-\nranty").replace("labour", "la\xadbour")),
        (WARRANTY, WARRANTY.replace("ffi", "ﬃ").replace("'", "’")),
        (WARRANTY, WARRANTY.replace("warranty", "[**warranty**](https://example.com/a_(b))")),
        (WARRANTY, WARRANTY.replace("'s", "&#39;s").replace("parts", '<em class="hit">parts</em>')),
        (WARRANTY, "> " + WARRANTY.replace(" and covers ", "\n> and covers:\n- ")),
        (WARRANTY, WARRANTY.replace(" and covers", "\nPage 3 of 9\nAcme handbook\nand covers")),
        (f"“{WARRANTY}”", WARRANTY),
        ("The office's warranty lasts … covers parts and labour", WARRANTY),
        ("The office's warranty lasts 2.5 years ... labour.", WARRANTY),
        (RETURNS, "退货期限为\n７天,自签收\n之日起计算"),
        ("Gold 5 years", "| Plan | Term |\n|---|---|\n| Gold | 5 years |"),
        ("七天", "期限为七天。"),
        ("costs 5.", "Entry costs 5. 3 children are free."),
        ("$50", "Free over $50!"),
        ("वारंटी दो साल", "वारंटी दो\nसाल"),
    ],
)
def test_a_quote_is_seen_however_it_is_set(quote, written):
    document = f"{BEFORE}\n{written}\n{AFTER}"
    assert covered(quote, document) == 1
    assert locate([quote], lambda: [Passage("a", AFTER), Passage("b", document)]) == {quote: Location(("b",))}


@pytest.mark.parametrize(
    ("quote", "written"),
    [
        (WARRANTY, WARRANTY.replace("2.5", "25")),
        (WARRANTY, WARRANTY.replace("lasts", "never lasts")),
        (WARRANTY, WARRANTY.replace("office", "garage")),
        (RETURNS, RETURNS.replace("7", "17")),
        ("30 days", "It takes 130 days."),
        ("costs 5", "Entry costs 5.50 now."),
        ("over $50", "Free over €50."),
        ("art", "A part of the chart."),
        ("कि", "का"),
    ],
)
def test_a_similar_text_is_not_the_quote(quote, written):
    document = f"{BEFORE} {written} {AFTER}"
    assert covered(quote, document) == 0
    assert not locate([quote], lambda: [Passage("b", document)])[quote].passage_ids


@pytest.mark.parametrize("title", ["", "# Handbook\n", "Handbook: "])
def test_a_piece_covers_its_share_with_or_without_a_title(title):
    assert covered(WARRANTY, f"{title}2.5 years, and covers parts and labour. {AFTER}") == pytest.approx(
        0.58, abs=0.02
    )
    assert covered(WARRANTY, f"{title}{BEFORE} The office's warranty lasts") == pytest.approx(0.42, abs=0.02)


@pytest.mark.parametrize("quote", [WARRANTY, RETURNS, "two years"])
def test_the_pieces_of_any_cut_add_up(quote):
    document = f"{BEFORE} {quote} {AFTER}"
    for at in range(len(BEFORE), len(document) - len(AFTER)):
        assert covered(quote, document[at:], document[:at]) == 1, document[:at]


def test_a_cut_at_a_page_break_loses_nothing():
    pages = [f"{BEFORE} {WARRANTY[:27]}\nPage 3 of 9", f"Acme handbook\n{WARRANTY[27:]} {AFTER}"]
    assert covered(WARRANTY, *pages) == 1


def test_a_few_shared_letters_count_for_nothing():
    assert evidence_of([WARRANTY], [f"{BEFORE} The", f"labour. {AFTER}", "and"]).covering == ()


def test_a_quote_is_found_once_half_is_covered_and_every_chunk_takes_a_rank():
    chunks = [AFTER, AFTER, WARRANTY[:27], BEFORE, WARRANTY[27:]]
    assert scores(
        [WARRANTY], chunks, "mrr", "hit4", "precision", "evidence_recall", "evidence_precision"
    ) == {
        "mrr": 1 / 5,
        "hit4": 0,
        "precision": 2 / 5,
        "evidence_recall": 1,
        "evidence_precision": pytest.approx(len(WARRANTY) / sum(map(len, chunks)), abs=0.01),
    }


def test_quotes_in_one_chunk_share_its_rank():
    both = f"{WARRANTY} {RETURNS}"
    metrics = ("recall1", "precision1", "ndcg1", "ndcg10", "map")
    assert scores([WARRANTY, RETURNS], [both, AFTER], *metrics) == dict.fromkeys(metrics, 1)
    assert scores([WARRANTY, RETURNS], [AFTER, both], "mrr", "map") == {
        "mrr": 0.5,
        "map": (1 / 2 + 2 / 2) / 2,
    }


def test_a_missing_quote_comes_with_the_closest_text():
    rng = random.Random(0)
    filler = " ".join(rng.choices([BEFORE, AFTER, "The warranty card is blue."], k=400))
    wrong = WARRANTY.replace("2.5", "3")
    passages = [Passage("other", filler), Passage("terms", f"{filler} {WARRANTY} {filler}")]
    assert locate([wrong, "完全无关的一句话"], lambda: passages) == {
        wrong: Location(closest=Passage("terms", WARRANTY)),
        "完全无关的一句话": Location(),
    }


def test_a_quote_may_span_two_passages():
    passages = [Passage("1", f"{BEFORE} {WARRANTY[:33]}"), Passage("2", f"{WARRANTY[33:]} {AFTER}")]
    assert sorted(locate([WARRANTY], lambda: passages)[WARRANTY].passage_ids) == ["1", "2"]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("Handbook", "hr/Handbook.pdf"),
        ("handbook.PDF", "hr/Handbook.pdf"),
        (r"C:\docs\hr\Handbook.pdf", "hr/Handbook.pdf"),
        ("old/Handbook.pdf", None),
        ("Handbook.docx", None),
        ("faq", None),
        ("zh/faq", "zh/faq.md"),
        ("v1.2", "v1.2.md"),
    ],
)
def test_a_name_means_a_document_where_only_one_fits(name, meant):
    assert Names(["hr/Handbook.pdf", "en/faq.md", "zh/faq.md", "v1.2.md"]).resolve(name) == meant


@pytest.mark.parametrize(
    ("reference", "chunk", "found"),
    [
        ("Two years", "The war-\nranty lasts 2 years.", 1),
        ("Two years", "The warranty lasts three years.", 0),
        ("Two years", "Two lamps.", 0),
        (
            "Sure! The warranty runs for **24 months** from delivery.",
            "Warranty: 24 months after delivery.",
            1,
        ),
        (
            "Sure! The warranty runs for **24 months** from delivery.",
            "Warranty: 12 months after delivery.",
            0,
        ),
        ("七天无理由", "支持7天无理\n由退货。", 1),
        ("Yes", "Yes, we do.", None),
    ],
)
def test_answer_found(reference, chunk, found):
    given = scores(
        [], [AFTER, chunk], "answer_found", text="How long is the warranty?", references=(reference,)
    )
    assert given.get("answer_found") == found


@pytest.mark.slow
@pytest.mark.parametrize("size", public.SIZES)
def test_evidence_by_text_is_close_to_evidence_by_offsets(shared_data, size):
    figures = public.chunking(size)
    assert figures.recall == pytest.approx(figures.recall_by_offsets, abs=0.04)
    assert figures.precision == pytest.approx(figures.precision_by_offsets, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "zh"])
def test_answer_found_agrees_with_the_labels_of_xquad(shared_data, language):
    results = public.xquad(language)
    assert sum(hit == found for hit, found in results) >= 0.95 * len(results)
    # Always saying yes would agree on over 90%.
    assert results.count((0, 0)) >= 4 * results.count((0, 1))
