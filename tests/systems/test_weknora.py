import asyncio
import time
import uuid
from contextlib import asynccontextmanager

import pytest

from evaluation_server.systems.weknora.section import WeKnoraBackend
from tests.support.model_server import CHAT, EMBEDDINGS, RERANK, Reply
from tests.support.weknora import Failure
from tests.support.weknora_workspace import streamed
from tests.systems.harness import build, failure, hosted, stages

QUESTION = "What is the capital of Norway?"
CORPUS = {
    "oslo": "The capital of Norway is Oslo.",
    "bergen": "Bergen, on the coast, gets rain.",
    "html": "Avoid javascript: links and <script>alert(1)</script> tags.",
    "库/1": "仓库周日不发货。",
}


def bridge(workspace, **settings):
    return hosted(build(WeKnoraBackend(**{"url": workspace.url, "api_key": workspace.key} | settings)))


@asynccontextmanager
async def filled(workspace, corpus=CORPUS, **settings):
    """Yields the bridge and a knowledge base's id, and checks that deleting it leaves nothing."""
    base = str(uuid.uuid4())
    async with bridge(workspace, **settings) as system:
        await system.create(base, embedding_model_id=workspace.embedding)
        assert (await system.ingest(base, corpus)).passage_count == len(corpus)
        yield system, base
        await system.empty(base)
        assert not documents(workspace, base)
        await system.delete(base)
        assert workspace.contents() == []
        assert not workspace.stand_in.sessions_with_messages


def documents(workspace, base):
    found = workspace.call("GET", f"knowledge-bases/{base}/knowledge", params={"page_size": 1000})
    return [document for document in found or [] if document["parse_status"] != "failed"]


def ids(chunk_list):
    return [chunk.passage_id for chunk in chunk_list.chunks]


def users_base(workspace, text, **settings):
    body = {"name": "Manuals", "embedding_model_id": workspace.embedding} | settings
    base = workspace.call("POST", "knowledge-bases", body)["id"]
    workspace.call("POST", f"knowledge-bases/{base}/knowledge/file", files={"file": ("a.txt", text)})
    deadline = time.monotonic() + 30
    while documents(workspace, base)[0]["parse_status"] != "completed":
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return base


async def test_both_lists_and_the_answer(weknora):
    weknora.models.chat = lambda body: streamed("In\u0085Oslo, 奥斯陆.")
    async with filled(weknora) as (system, base):
        reranked = await system.ask(QUESTION, base, weknora.chat, weknora.rerank)
        plain = await system.ask(QUESTION, base, weknora.chat)
        short = await system.ask(QUESTION, base, weknora.chat, search_top_k=1)
        searched = await system.ask("Avoid links and tags", base)
    assert (ids(reranked.search), ids(reranked.rerank)) == (["oslo", "bergen"], ["oslo"])
    assert reranked.answer.strip() == "In\u0085Oslo, 奥斯陆."
    assert (ids(plain.search), plain.HasField("rerank")) == (["oslo", "bergen"], False)
    assert ids(short.search) == ["oslo"]
    assert stages(searched) == {"search": [("html", CORPUS["html"])]}
    assert (
        "respond in the language of the question" in weknora.models.bodies(CHAT)[0]["messages"][0]["content"]
    )


async def test_finding_or_keeping_nothing_is_a_real_zero(weknora):
    async with filled(weknora) as (system, base):
        nothing = await system.ask("zebra", base, weknora.chat, weknora.rerank, fallback_answer="No idea.")
        weknora.models.relevance = lambda query, text: 0.01
        rejected = await system.ask(QUESTION, base, weknora.chat, weknora.rerank)
    assert stages(nothing) == {"search": [], "rerank": [], "answer": "No idea."}
    assert (ids(rejected.search)[0], stages(rejected)["rerank"]) == ("oslo", [])
    assert weknora.models.bodies(CHAT) == []


async def test_parameters_reach_the_models_zeros_included(weknora):
    chosen = {"prompt": "Be brief.", "context_template": "Asked: {{query}}", "max_tokens": 7}
    async with filled(weknora) as (system, base):
        reply = await system.ask(QUESTION, base, weknora.chat, temperature=0, vector_threshold=0, **chosen)
    assert set(ids(reply.search)) == set(CORPUS)
    [sent] = weknora.models.bodies(CHAT)
    assert sent["messages"][0]["content"].startswith("Be brief.")
    assert f"Asked: {QUESTION}" in sent["messages"][1]["content"]
    assert sent["max_completion_tokens"] == 7
    assert 0 <= sent["temperature"] < 1e-6


async def test_parameters_that_would_be_ignored_are_refused(weknora):
    refused = [
        {"seed": 1},
        {"search_mode": "dense"},
        {"search_top_k": 501},
        {"max_tokens": 0},
        {"prompt": ""},
        {"context_template": "{{contexts}}"},
        {"temperature": -1},
        {"rerank_threshold": 0.5},
        {"keyword_threshold": 0.5},
    ]
    async with filled(weknora) as (system, base):
        for params in refused:
            code, message = await failure(system.ask(QUESTION, base, weknora.chat, **params))
            assert code == "INVALID_ARGUMENT", message
        assert "chat model" in (await failure(system.ask(QUESTION, base, rerank=weknora.rerank)))[1]
        for settings in ({"chunk_overlap": 0}, {"chunk_overlap": 257}, {"chunk_size": 7501}):
            call = system.create("other", embedding_model_id=weknora.embedding, **settings)
            assert next(iter(settings)) in (await failure(call))[1]
        for model in ("", "gone", weknora.chat):
            assert (
                "no active embedding" in (await failure(system.create("other", embedding_model_id=model)))[1]
            )
    assert weknora.models.bodies(CHAT) == []


@pytest.mark.parametrize(
    ("path", "replies", "code", "said"),
    [
        (RERANK, [Reply({}, 500)], "UNAVAILABLE", "kept the search order"),
        (EMBEDDINGS, [Reply({}, 500)], "UNAVAILABLE", "EmbedBatch"),
        (EMBEDDINGS, [None, Reply({}, 500)], "UNAVAILABLE", "keyword alone"),
        (CHAT, [Reply({"error": {"message": "slow down"}}, 429)], "UNAVAILABLE", "slow down"),
        (CHAT, [Reply({"error": {"message": "bad key"}}, 401)], "FAILED_PRECONDITION", "bad key"),
        (CHAT, [Reply(b"", headers={"Content-Length": 99, "Connection": "close"})], "UNAVAILABLE", "EOF"),
    ],
)
async def test_a_failing_model_is_an_error(weknora, path, replies, code, said):
    async with filled(weknora) as (system, base):
        weknora.models.script(path, *replies)
        found, message = await failure(system.ask(QUESTION, base, weknora.chat, weknora.rerank))
    assert found == code
    assert said in message


async def test_an_unknown_model_is_not_replaced(weknora):
    async with filled(weknora) as (system, base):
        for models in (("gone", ""), (weknora.chat, "gone")):
            assert (await failure(system.ask(QUESTION, base, *models)))[0] == "FAILED_PRECONDITION"
    assert weknora.models.bodies(CHAT) == []


async def test_repeats_copies_and_blanks(weknora):
    corpus = {f"copy{at}": "The same words." + "\n" * (at % 2) for at in range(4)} | {"blank": " "}
    async with filled(weknora) as (system, base):
        await system.create(base, embedding_model_id=weknora.embedding)
        assert (await system.ingest(base, corpus)).passage_count == 5
        assert len(documents(weknora, base)) == 4
        assert sorted(ids((await system.ask("same words", base)).search)) == sorted(corpus)[1:]


async def test_indexing_outlasts_a_rate_limit_but_not_a_bad_key(weknora):
    async with filled(weknora, {"oslo": CORPUS["oslo"]}) as (system, base):
        weknora.models.script(EMBEDDINGS, *[Reply({}, 429)] * 5)
        await system.ingest(base, {"oslo": CORPUS["oslo"]})
        assert ids((await system.ask(QUESTION, base)).search) == ["oslo"]
        weknora.models.script(EMBEDDINGS, *[Reply({"error": "bad key"}, 401)] * 20)
        code, message = await failure(system.ingest(base, {"oslo": CORPUS["oslo"]}))
    assert code == "FAILED_PRECONDITION"
    assert "passage 'oslo'" in message


async def test_a_users_knowledge_base_is_read_and_copied_but_never_changed(weknora):
    chunking = {"chunk_size": 300, "chunk_overlap": 30, "separators": ["\n"]}
    indexes = {"vector_enabled": True, "keyword_enabled": False}
    base = users_base(weknora, CORPUS["oslo"], chunking_config=chunking, indexing_strategy=indexes)
    async with bridge(weknora) as system:
        reply = await system.ask(QUESTION, base, weknora.chat, search_mode="dense")
        template, copy = await system.get(base), str(uuid.uuid4())
        await system.create(copy, **{field.name: value for field, value in template.ListFields()[1:]})
        copied = weknora.call("GET", f"knowledge-bases/{copy}")
        await system.delete(copy)
        for call in (
            system.create(base, embedding_model_id=weknora.embedding),
            system.ingest(base, CORPUS),
            system.empty(base),
            system.delete(base),
        ):
            assert "did not make" in (await failure(call))[1]
        for missing in (copy, "..", "../agents", "a?b"):
            assert (await failure(system.get(missing)))[0] in ("NOT_FOUND", "FAILED_PRECONDITION")
    assert stages(reply)["search"] == [("", CORPUS["oslo"])]
    assert chunking.items() <= copied["chunking_config"].items()
    assert indexes.items() <= copied["indexing_strategy"].items()
    assert (weknora.contents(), len(documents(weknora, base))) == (["Manuals"], 1)


async def test_a_new_process_goes_on_asking_and_deletes_only_what_is_finished(weknora):
    base, soon = str(uuid.uuid4()), int(time.time()) + 100
    async with bridge(weknora) as system:
        await system.create(base, embedding_model_id=weknora.embedding)
        await system.ingest(base, CORPUS)
    stay = ["ragmeter-temporary notes", f"ragmeter-temporary live 0000aaaa {soon}"]
    for name in [*stay, f"ragmeter-temporary {base} 0000aaaa {soon}", "ragmeter-temporary old 0000aaaa 1"]:
        weknora.call("POST", "agents", {"name": name, "config": {}})
        weknora.call("POST", "sessions", {"title": name})
    async with bridge(weknora) as system:
        assert ids((await system.ask(QUESTION, base, weknora.chat)).search)[0] == "oslo"
        await system.delete(base)
        assert (await failure(system.delete(base)))[0] == "NOT_FOUND"
    assert weknora.contents() == sorted(stay * 2)


async def test_a_cancelled_question_leaves_nothing(weknora):
    base = users_base(weknora, CORPUS["oslo"])
    weknora.models.script(CHAT, Reply({}, delay=30))
    async with bridge(weknora) as system, asyncio.timeout(30):
        call = system.ask(QUESTION, base, weknora.chat)
        while not weknora.models.bodies(CHAT):
            await asyncio.sleep(0.01)
        call.cancel()
    assert weknora.contents() == ["Manuals"]


async def test_models_are_listed_oldest_first_and_a_bad_key_is_named(weknora):
    newer = weknora.add_model("KnowledgeQA")
    async with bridge(weknora, url=weknora.url + "/api/v1/") as system:
        offer = await system.offer()
    assert [model.id for model in offer.models] == [weknora.embedding, weknora.chat, weknora.rerank, newer]
    assert offer.models[0].revision == "Embedding"
    async with bridge(weknora, api_key="wrong") as system:
        code, message = await failure(system.offer())
    assert code == "FAILED_PRECONDITION"
    assert "invalid API key" in message


async def test_a_lost_reply_duplicates_and_leaks_nothing(faulty_weknora):
    losses = ["/api/v1/agents", "/api/v1/sessions", "/file"]

    def lose(method, path):
        lost = [end for end in losses if method == "POST" and path.endswith(end)]
        return [losses.remove(end) for end in lost]

    faulty_weknora.stand_in.after = lose
    async with filled(faulty_weknora, ingest_concurrency=1) as (system, base):
        assert len(documents(faulty_weknora, base)) == len(CORPUS)
        for _ in range(2):
            assert (await failure(system.ask(QUESTION, base, faulty_weknora.chat)))[0] == "UNAVAILABLE"
    assert losses == []


async def test_a_vanished_agent_is_noticed(faulty_weknora):
    stand_in = faulty_weknora.stand_in
    stand_in.before = lambda method, path: "knowledge-chat" in path and stand_in.agents.clear()
    async with filled(faulty_weknora) as (system, base):
        assert "agent was deleted" in (await failure(system.ask(QUESTION, base, faulty_weknora.chat)))[1]


async def test_a_failed_delete_is_reported_and_works_when_repeated(faulty_weknora):
    def refuse(method, path):
        if method == "DELETE" and "sessions" in path:
            raise Failure(500, "database is locked")

    async with filled(faulty_weknora) as (system, base):
        faulty_weknora.stand_in.before = refuse
        await system.ask(QUESTION, base, faulty_weknora.chat)
        assert (await failure(system.delete(base)))[0] == "UNAVAILABLE"
        faulty_weknora.stand_in.before = lambda method, path: None


async def test_generation_is_stopped_when_the_answer_is_not_wanted(faulty_weknora):
    async with filled(faulty_weknora) as (system, base):
        faulty_weknora.models.script(RERANK, Reply({}, 500))
        await failure(system.ask(QUESTION, base, faulty_weknora.chat, faulty_weknora.rerank))
    assert len(faulty_weknora.stand_in.stopped) == 1


async def test_indexing_that_never_ends_is_an_error(faulty_weknora):
    async with filled(faulty_weknora, {"a": "Some words."}, timeout=1) as (system, base):
        faulty_weknora.call("DELETE", f"models/{faulty_weknora.embedding}")
        assert "within 1 s" in (await failure(system.ingest(base, CORPUS)))[1]


async def test_a_404_from_something_else_does_not_count_as_deleted(faulty_weknora):
    async with bridge(faulty_weknora, url=faulty_weknora.url + "/wrong") as system:
        assert (await failure(system.delete("base")))[0] == "FAILED_PRECONDITION"
