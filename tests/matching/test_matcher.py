import asyncio
import json
import random
from statistics import fmean

import pytest

from evaluation_server.domain.backend import Chunk
from evaluation_server.domain.dataset import Passage, Question
from evaluation_server.domain.pair import Output
from evaluation_server.matching.passages import Match, PassageMatcher, index, passages
from evaluation_server.matching.tokens import Tokenizer
from tests.support.scoring import Scorer

KETTLE = (
    "The Zephyr X1 kettle holds 1.5 litres and boils in three minutes. "
    "Its warranty lasts 24 months. Descale it with citric acid every few weeks, then rinse it twice."
)
TRAM = "Trams leave the old market every twelve minutes. The last one runs shortly before midnight in 1995."
RETURNS = "云雀K2耳机自签收之日起7天内可以无理由退货。退货时须保留原包装和发票，运费由买家承担。"
MANUAL = "Boreal Fan\nKeep the blades clear of curtains and unplug it before cleaning.\nOil it once a year."
CORPUS = {"0": KETTLE, "1": TRAM, "2": RETURNS, "3": MANUAL, "4": "Closed.", "5": "Entry costs 5"}


class MemoryCorpus:
    def __init__(self, texts):
        self._texts = texts
        self.scans = 0
        self.reads = []

    async def batches(self):
        self.scans += 1
        everything = [Passage(*item) for item in self._texts.items()]
        for start in range(0, len(everything), 100):
            await asyncio.sleep(0)
            yield everything[start : start + 100]

    async def texts(self, passage_ids):
        self.reads.append(list(passage_ids))
        return {id_: self._texts[id_] for id_ in passage_ids}


@pytest.fixture(params=["every gram", "thinned"])
def either_index(request, monkeypatch):
    if request.param == "thinned":
        monkeypatch.setattr(index, "_GRAMS_BEFORE_THINNING", 1)


async def match(text, id_="", corpus=CORPUS):
    [found] = await PassageMatcher(MemoryCorpus(corpus)).match([Chunk(id_, text)])
    return found


async def test_ids_and_exact_texts_need_no_reads_and_no_index():
    corpus = MemoryCorpus(CORPUS)
    found = await PassageMatcher(corpus).match([Chunk("1"), Chunk("0", KETTLE), Chunk("other"), Chunk()])
    assert found == [Match(("1",)), Match(("0",)), Match(), Match()]
    assert (corpus.scans, corpus.reads) == (1, [])


async def test_pieces_with_ids_take_one_read_and_no_index():
    corpus = MemoryCorpus(CORPUS)
    matcher = PassageMatcher(corpus)
    for _ in range(2):
        found = await matcher.match([Chunk("0", KETTLE[20:50]), Chunk("1", TRAM[-3:])])
        assert found == [Match(("0",)), Match(("1",))]
    assert (corpus.scans, corpus.reads) == (1, [["0", "1"]])


async def test_a_full_cache_forgets_and_still_matches(monkeypatch):
    monkeypatch.setattr(passages, "_MOST_BYTES", 1)
    corpus = MemoryCorpus(CORPUS)
    matcher = PassageMatcher(corpus)
    for start in (20, 30):
        assert await matcher.match([Chunk("0", KETTLE[start:50])]) == [Match(("0",))]
    assert corpus.reads == [["0"], ["0"]]


async def test_without_a_corpus_ids_count_as_given():
    assert await match("anything", "doc-7", {}) == Match(("doc-7",))
    assert await match("anything", "", {}) == Match()


async def test_concurrent_pairs_build_one_index_even_if_the_first_is_cancelled():
    corpus = MemoryCorpus(CORPUS)
    matcher = PassageMatcher(corpus)
    first, *rest = [asyncio.create_task(matcher.match([Chunk("", TRAM[5:60])])) for _ in range(20)]
    await asyncio.sleep(0)
    first.cancel()
    assert await asyncio.gather(*rest) == [[Match(("1",))]] * 19
    assert corpus.scans == 3


@pytest.mark.parametrize(
    ("id_", "text", "expected"),
    [
        ("0", TRAM, "1"),
        ("0", TRAM[10:70], "1"),
        ("0", "Something that the corpus does not hold at all.", ""),
        ("0", KETTLE.replace("X1", "X2"), ""),
        ("0", "The Zephyr X1 <em>kettle</em> holds … warranty lasts 24 months", "0"),
        ("0", " \n", "0"),
        ("1", KETTLE[-50:] + "\n" + TRAM[:50], "01"),
    ],
)
async def test_text_that_contradicts_an_id_wins(id_, text, expected):
    assert await match(text, id_) == Match(tuple(expected))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (KETTLE, "0"),
        (KETTLE[33:101], "0"),
        (KETTLE.upper().replace(" ", "\n  "), "0"),
        ("\ufeff" + KETTLE[:70].replace("X1", "**Ｘ１**"), "0"),
        ("…" + KETTLE[33:101] + "...", "0"),
        (" ".join(RETURNS[5:30]).replace("，", ","), "2"),
        ("995.", "1"),
        ("承担。", "2"),
        ("closed.", "4"),
        ("Opening hours\nClosed.", "4"),
        ("Kitchen guide " + KETTLE[:80], "0"),
        ("# Kitchen guide\n\n## Kettles\n" + KETTLE[66:], "0"),
        ("Kitchen guide: " + KETTLE[40:120], "0"),
        ("[guide.pdf] " + KETTLE[40:120], "0"),
        ("Transport - " + TRAM[-9:], "1"),
        ("售后政策：" + RETURNS[10:35], "2"),
        ("Boreal Fan\n" + MANUAL[60:], "3"),
        ("Boreal Fan " + MANUAL[60:], "3"),
        ("Boreal Fan: " + MANUAL[11:], "3"),
        (TRAM[-40:] + " " + KETTLE[:60], "10"),
        (TRAM[-40:] + RETURNS + KETTLE[:60], "120"),
        ("Guide\n" + KETTLE[-60:] + "\nGuide\n" + TRAM[:50], "01"),
        (KETTLE + "\nClosed.\n" + TRAM, "041"),
        (KETTLE[-60:] + " Tra", "0"),
        ("Unrelated words. " * 30 + TRAM + " More unrelated words." * 30, "1"),
    ],
)
async def test_excerpts_are_credited(either_index, text, expected):
    assert await match(text) == Match(tuple(expected))


@pytest.mark.parametrize(
    "text",
    [
        KETTLE.replace("Zephyr", "Aurora"),
        KETTLE.replace("The Zephyr", "Aurora"),
        KETTLE.replace("X1", "X10"),
        KETTLE.replace("X1 ", ""),
        KETTLE.replace("1.5", "15"),
        KETTLE.replace("24", "36"),
        KETTLE.replace("24", "36")[83:],
        KETTLE.replace("twice", "once"),
        "Our new urn is made of copper. " + KETTLE[66:],
        RETURNS.replace("云雀", "海燕"),
        RETURNS.replace("7", "15"),
        MANUAL.replace("Boreal Fan", "Cyclone"),
        MANUAL.replace("Boreal Fan", "Boreal Fan Pro"),
        "Boreal Fin\n" + MANUAL[60:],
        "Entry costs 50",
        "Entry costs 5.5",
        "The road is closed. Take the long way round by the harbour.",
        "Error: the old market",
        "kettle",
        "\ufeff",
    ],
)
async def test_similar_text_earns_nothing(either_index, text):
    assert (await match(text)).passage_ids == ()


async def test_changing_any_word_of_a_real_passage_loses_the_credit(shared_data):
    texts, _ = xquad(shared_data, "en")
    matcher, rng = PassageMatcher(MemoryCorpus(texts)), random.Random(1)
    for text in texts.values():
        words = text.split()
        for place in (0, 1, rng.randrange(len(words)), len(words) - 1):
            if words[place].strip(".,\"'").isalnum():
                changed = " ".join([*words[:place], "Qx7", *words[place + 1 :]])
                assert await matcher.match([Chunk("", changed)]) == [Match()], changed


async def test_copies_are_ambiguous_and_only_one_is_credited():
    corpus = {"a": KETTLE, "b": KETTLE, "c": TRAM}
    assert await match(KETTLE, corpus=corpus) == Match(("a",), ambiguous=True)
    assert await match(KETTLE[10:90], corpus=corpus) == Match(("a",), ambiguous=True)
    assert await match("Guide\n" + KETTLE, "b", corpus) == Match(("b",))


async def test_text_shared_by_different_passages_earns_nothing():
    corpus = {"x1": KETTLE, "x2": KETTLE.replace("X1", "X2")}
    matcher = PassageMatcher(MemoryCorpus(corpus))
    found = await matcher.match([Chunk("", KETTLE[:60]), Chunk("", KETTLE[60:])])
    assert found == [Match(("x1",)), Match((), ambiguous=True)]
    assert await match("Zephyr X2\n" + KETTLE[66:], corpus=corpus) == Match(("x2",))


async def test_punctuation_tells_short_tails_apart():
    corpus = {str(n): f"Notice {n} is urgent." for n in range(20)} | {"own": "It was his (a patent)."}
    assert await match("Guide\nent).", corpus=corpus) == Match(("own",))


async def test_a_title_that_one_passage_merely_mentions_decides_nothing():
    corpus = {"x1": KETTLE, "x2": KETTLE.replace("X1 kettle", "X2 kettle, see the guide,")}
    assert await match("Guide\n" + KETTLE[66:], corpus=corpus) == Match((), ambiguous=True)


async def test_a_corpus_of_blank_and_tiny_passages():
    corpus = {"blank": " ", "yes": "Yes", "no": "不"}
    assert await match("YES", corpus=corpus) == Match(("yes",))
    assert await match("Reply: 不", "blank", corpus) == Match(("no",))
    assert await match(TRAM, "blank", corpus) == Match()


async def test_one_shared_sentence_does_not_make_a_match():
    notice = "All prices include tax and may change without notice."
    corpus = {"opens": f"{notice} {TRAM}", "closes": f"{TRAM} {notice}"}
    assert await match(f"{KETTLE} {notice}", corpus=corpus) == Match()
    assert await match(f"{notice} {KETTLE}", corpus=corpus) == Match()


async def test_a_whole_passage_beats_those_that_quote_it():
    corpus = {str(n): f"Notice {n}. {TRAM}" for n in range(50)} | {"own": TRAM}
    assert await match(TRAM, corpus=corpus) == Match(("own",))


async def test_passages_from_one_template_are_told_apart(either_index):
    corpus = {
        f"{model}/{months}": KETTLE.replace("24", str(months)).replace("X1", f"X{model}")
        for model in range(60)
        for months in range(60)
    }
    matcher = PassageMatcher(MemoryCorpus(corpus))
    for id_ in random.Random(2).sample(sorted(corpus), 100):
        assert await matcher.match([Chunk("", "Guide\n" + corpus[id_][4:130])]) == [Match((id_,))]


async def test_a_whole_document_gives_its_passages_in_order(shared_data):
    texts, _ = xquad(shared_data, "en")
    assert await match("\n\n".join(texts.values()), corpus=texts) == Match(tuple(texts))


def xquad(shared_data, language):
    articles = json.loads((shared_data / "xquad" / f"xquad.{language}.json").read_text("utf-8"))["data"]
    paragraphs = {f"{a['title']}#{n}": p for a in articles for n, p in enumerate(a["paragraphs"])}
    questions = [
        Question(qa["id"], qa["question"], relevant={id_: 1})
        for id_, p in paragraphs.items()
        for qa in p["qas"]
    ]
    return {id_: paragraph["context"] for id_, paragraph in paragraphs.items()}, questions


def pieces_of(texts):
    return [Chunk(id_, text[at : at + 200]) for id_, text in texts.items() for at in range(0, len(text), 200)]


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("title", ["", "{}\n", "{}: "])
async def test_xquad_pieces_find_their_own_passage(shared_data, either_index, language, title):
    texts, _ = xquad(shared_data, language)
    pieces = pieces_of(texts)
    chunks = [Chunk("", title.format(piece.passage_id.split("#")[0]) + piece.text) for piece in pieces]
    found = await PassageMatcher(MemoryCorpus(texts)).match(chunks)
    lost = [(p, m) for p, m in zip(pieces, found, strict=True) if m.passage_ids != (p.passage_id,)]
    assert [piece for piece, match in lost if match.passage_ids] == []
    assert len(lost) <= len(pieces) * (0.005 if title else 0), lost


@pytest.mark.parametrize("language", ["en", "zh"])
async def test_xquad_scores_the_same_by_text_as_by_id(shared_data, language):
    texts, questions = xquad(shared_data, language)
    pieces = [(piece, set(Tokenizer()(piece.text).tokens)) for piece in pieces_of(texts)]
    matcher, scorer = PassageMatcher(MemoryCorpus(texts)), Scorer(["ndcg10"])
    differences = []
    for question in questions[::8]:
        words = set(Tokenizer()(question.text).tokens)
        # Dividing by length favours short tails, the hardest pieces to place.
        best = sorted(pieces, key=lambda piece: -len(words & piece[1]) / (len(piece[1]) + 1) ** 0.5)[:10]
        found = await matcher.match([Chunk("", piece.text) for piece, _ in best])
        by_text = tuple(id_ for rank, m in enumerate(found) for id_ in m.passage_ids or [f"miss {rank}"])
        by_id = tuple(piece.passage_id for piece, _ in best)
        one, other = (scorer.score(question, Output(retrieved=ids)) for ids in (by_text, by_id))
        differences.append(abs(one.retrieval_metrics["ndcg10"] - other.retrieval_metrics["ndcg10"]))
    assert fmean(differences) < 0.01
