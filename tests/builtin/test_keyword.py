import math
import random

import pytest

from evaluation_server.matching.dictionary import UserDictionary
from evaluation_server.systems.builtin.chunking import split
from tests.builtin.hosting import hosted, refusal
from tests.support.service import running_service

PASSAGES = {
    "en": "The ferries were running late. Dr. Okafor repaired the engine in 3.5 hours! Nobody complained.",
    "zh": "仓库周日不发货。退货需要三天，运费由买家承担。",
    "mixed": "新款X200路由器支持WiFi和蓝牙。",
    "ru": "Москва стоит на реке.",
    "ja": "あたらしいカメラをかいました。",
    "ko": "서울은 한국의 수도입니다.",
    "th": "กรุงเทพเป็นเมืองหลวง",
    "hi": "दिल्ली भारत की राजधानी है।",
    "fr": "Un café près de l’hôtel.",
    "odd": "  \ufeffzero\u200bwidth\r\n\x00 𠮷 ",
    "blank": "",
}


@pytest.fixture
async def backend(tmp_path):
    async with hosted(tmp_path) as backend:
        await backend.fill(PASSAGES)
        yield backend


async def test_each_script_finds_its_passage_with_exactly_its_text(backend):
    questions = {
        "Which FERRY runs?": "en",
        "退货的运费谁出": "zh",
        "ｘ２００": "mixed",
        "wifi": "mixed",
        "路由器": "mixed",
        "МОСКВА?": "ru",
        "カメラ": "ja",
        "서울": "ko",
        "เมือง": "th",
        "दिल्ली": "hi",
        "cafe hotel": "fr",
        "zerowidth": "odd",
        "𠮷": "odd",
    }
    for question, expected in questions.items():
        chunks = (await backend.ask(question)).search.chunks
        assert [(c.passage_id, c.text) for c in chunks] == [(expected, PASSAGES[expected])], question


async def test_a_question_is_never_query_syntax(backend):
    for question in ['"engine', "-engine", "NOT engine", "title:engine^9 AND (", "engine~2 [* TO *] \\"]:
        assert await backend.found(question) == ["en"]
    for question in ["", "  ", "*", "the of and", "？！"]:
        reply = await backend.ask(question, chat="extractive")
        assert (reply.HasField("search"), reply.HasField("answer")) == (True, True)
        assert (list(reply.search.chunks), reply.answer) == ([], "")


async def test_a_very_long_question_works_or_names_the_limit(backend):
    assert await backend.found("engine " * 4096) == ["en"]
    assert "keyword search takes 4096" in await refusal(backend.ask("engine " * 4097))


async def test_the_answer_is_the_best_sentence(backend):
    reply = await backend.ask("Who repaired the ferry's engine?", chat="extractive")
    assert reply.answer == "Dr. Okafor repaired the engine in 3.5 hours!"
    assert set(reply.stage_latency_ms) == {"search", "answer"}
    assert not reply.HasField("rerank")
    assert not reply.HasField("usage")
    assert (await backend.ask("退货需要几天？", chat="extractive")).answer == "退货需要三天，运费由买家承担。"
    assert (await backend.ask("unheard", chat="extractive", fallback_answer="No idea")).answer == "No idea"
    assert not (await backend.ask("engine")).HasField("answer")


async def test_scores_are_bm25_and_the_threshold_keeps_its_own_value(tmp_path):
    async with hosted(tmp_path) as backend:
        await backend.fill({"twice": "fox fox dog", "once": "fox cat owl elk", "never": "cat dog"})
        twice, once = (await backend.ask("fox")).search.chunks
        assert twice.score == pytest.approx(math.log(1 + 1.5 / 2.5) * 2 * 2.2 / (2 + 1.2))
        assert await backend.found("fox", keyword_threshold=once.score) == ["twice", "once"]
        assert await backend.found("fox", keyword_threshold=once.score + 1e-6) == ["twice"]


async def test_ties_fall_the_same_way_in_any_order_and_at_any_depth(tmp_path):
    passages = [(f"p{number}", "same words") for number in range(700)]
    async with hosted(tmp_path) as backend:
        await backend.fill(dict(passages))
        await backend.fill(dict(passages[::-1]), "reversed")
        everything = await backend.found("words", search_top_k=2**31 - 1)
        assert len(everything) == 700
        assert await backend.found("words") == await backend.found("words", "reversed") == everything[:10]
        assert await backend.found("words", search_top_k=30, top_k=3) == everything[:3]


async def test_an_empty_corpus_finds_nothing(tmp_path):
    async with hosted(tmp_path) as backend:
        await backend.fill({})
        assert await backend.found("anything") == []


async def test_the_user_dictionary_keeps_a_word_whole_and_cannot_change_unnoticed(tmp_path):
    (tmp_path / "words.txt").write_text("星河云盘\n", encoding="utf-8")
    passages = {"product": "星河云盘可以备份照片", "sky": "星河在夜里很亮"}
    async with hosted(tmp_path / "kb", dictionary=UserDictionary.load(tmp_path / "words.txt")) as backend:
        await backend.fill(passages)
        assert await backend.found("星河云盘") == ["product"]
    async with hosted(tmp_path / "kb") as backend:
        assert "dictionary has changed" in await refusal(backend.ask("星河云盘"))
        await backend.ingest(passages)
        assert await backend.found("星河云盘") == ["product", "sky"]


async def test_chunks_carry_the_id_of_their_passage(tmp_path):
    async with hosted(tmp_path) as backend:
        await backend.fill({"p": "alpha beta gamma delta epsilon"}, chunk_size=18, chunk_overlap=6)
        chunks = (await backend.ask("gamma", chunk_size=18, chunk_overlap=6)).search.chunks
    assert {(c.passage_id, c.text) for c in chunks} == {("p", "alpha beta gamma "), ("p", "gamma delta ")}


def test_chunks_keep_their_size_share_their_overlap_and_lose_nothing():
    rng = random.Random(7)
    for _ in range(2000):
        text = "".join(rng.choices("abcdefg 。\n字", k=rng.randrange(120)))
        size = rng.randint(1, 40)
        overlap = rng.randrange(size)
        first, *rest = chunks = list(split(text, size, overlap))
        assert max(map(len, chunks)) <= size
        assert all(len(chunk) > overlap for chunk in rest)
        assert first + "".join(chunk[overlap:] for chunk in rest) == text


async def test_a_parameter_that_cannot_be_honoured_is_an_error(backend):
    cases = [
        ({"search_mode": "fuzzy"}, "use one of keyword, dense, hybrid"),
        ({"search_mode": "dense"}, "needs an embedding model"),
        ({"search_mode": "hybrid"}, "needs an embedding model"),
        ({"vector_threshold": 0}, "vector_threshold has no effect"),
        ({"keyword_threshold": math.nan}, "give a finite number"),
        ({"rerank_threshold": 0.5}, "rerank_threshold has no effect"),
        ({"rerank_top_k": 5}, "rerank_top_k has no effect"),
        ({"search_top_k": 0}, "search_top_k is 0; give at least 1"),
        ({"chunk_size": 100}, "chunk_size differs"),
        ({"fallback_answer": "?"}, "fallback_answer has no effect"),
        ({"chat": "extractive", "prompt": "Be brief."}, "prompt has no effect"),
        ({"chat": "extractive", "temperature": 0.7}, "temperature has no effect"),
        ({"chat": "extractive", "max_tokens": 5}, "max_tokens has no effect"),
        ({"context_template": "{contexts} {{question}}"}, "It has {{question}}."),
        ({"chat": "gpt"}, 'no chat model "gpt"; it has extractive'),
        ({"rerank": "extractive"}, 'no rerank model "extractive"'),
    ]
    for params, message in cases:
        error = await refusal(backend.ask("engine", **params))
        assert error.startswith("INVALID_ARGUMENT")
        assert message in error
    assert await backend.found("engine", chat="extractive", temperature=0, seed=1, chunk_overlap=0) == ["en"]


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("부산에 대해 알려줘", "부산은 남쪽의 항구 도시입니다."),
        ("izmir", "İzmir bir liman kentidir."),
        ("退貨運費", "退货的运费由商家承担。"),
        ("北京", "总部位于北京市。"),
        ("16GB", "It has 16 GB."),
        ("1577", "It cost $1,577."),
        ("three", "Pier 3"),
        ("елка", "ёлка"),
    ],
)
def test_search_folds_words_as_answer_match_does(tmp_path, question, text):
    passages = [{"id": "wanted", "text": text}, {"id": "other", "text": "Busan is a southern port."}]
    with running_service(tmp_path) as client:
        dataset = client.upload([{"id": "q", "text": question, "relevant": {"wanted": 1}}], passages)
        assert client.start(dataset.id).wait().metric.retrieval_metrics["mrr"] == 1
