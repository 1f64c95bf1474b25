"""What the engine relies on, held to both databases."""

import asyncio
import random
from itertools import accumulate, pairwise

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from evaluation_server.domain.dataset import DatasetInfo, Passage, Question
from evaluation_server.domain.errors import Conflict, NotFound, StoreError
from evaluation_server.domain.pair import Context, Output, PairResult, Scores
from evaluation_server.domain.review import Correction
from evaluation_server.domain.store import KnowledgeBaseRecord
from evaluation_server.domain.task import Latency, Signature, Spec, Status, Task, now
from evaluation_server.store import open_store
from evaluation_server.store.schema import metadata
from tests.support.cluster import needs_cluster

AWKWARD = "北京 \0 '); DROP TABLE pairs; -- 🙂\r\n\\n"


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=needs_cluster)])
def open_shared(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else ""
    return lambda: open_store(tmp_path, url)


@pytest.fixture
async def store(open_shared):
    async with open_shared() as opened:
        yield opened


def new_task(task_id="t", tenant="a", kind="score", **fields):
    spec = Spec(kind, Signature(("mrr",)), 1, name=AWKWARD, stored_dataset_id="d")
    return Task(task_id, tenant, spec, now(), "key", "me", **fields)


def pair(position, mrr=1.0, text=AWKWARD):
    output = Output(text, ("p",), contexts=(Context(text, ("p",)),), latency_ms=position + 1.0)
    return PairResult(position, Question(f"q{position}", text), output, Scores({"mrr": mrr}))


def failure(position):
    return PairResult(position, Question(f"q{position}"), error=AWKWARD)


async def all_events(store, task_id="t"):
    events, through = [], (await store.tasks.get(task_id)).sequence
    while page := await store.pairs.events(task_id, events[-1].sequence if events else 0, through):
        events += page
    return events


async def add_dataset(store, tenant="a"):
    upload = await store.datasets.begin(tenant)
    await store.datasets.add_passages(upload, 0, [Passage(f"p{n}", AWKWARD * 20_000) for n in range(5)])
    await store.datasets.add_questions(upload, 0, [Question(f"q{n}", AWKWARD) for n in range(4)])
    sealed = await store.datasets.seal(
        upload, DatasetInfo("d", AWKWARD, "hash", 4, 5, 0, 0, created_at=now())
    )
    await store.datasets.discard(upload)
    return sealed


async def test_the_migrations_build_the_schema_that_the_code_uses(store):
    differences = await store.tasks.database.read(
        lambda db: compare_metadata(MigrationContext.configure(db), metadata)
    )

    assert differences == []


async def test_a_store_from_a_newer_release_is_refused(store, open_shared):
    await store.tasks.database.write(
        lambda db: db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    )

    with pytest.raises(StoreError, match="newer Ragmeter"):
        await open_shared().__aenter__()


@pytest.mark.parametrize("revision", ["0001", "ae1027a6acf"])
async def test_another_programs_database_is_named_as_that(store, open_shared, revision):
    def replace_tables(db):
        metadata.drop_all(db)
        db.exec_driver_sql(f"UPDATE alembic_version SET version_num = '{revision}'")

    await store.tasks.database.write(replace_tables)

    with pytest.raises(StoreError, match=r"another program's tables \(alembic_version\)"):
        await open_shared().__aenter__()


async def test_any_text_comes_back_as_it_went_in(store):
    task = await store.tasks.create(new_task())
    await store.pairs.commit("t", "me", [pair(1), pair(0), failure(2)])

    assert await store.pairs.page("t", 0, 10, True) == [pair(0), pair(1), failure(2)]
    bulk = await store.pairs.bulk_page("t", 0, True)
    assert list(bulk) == [*bulk[:2], bulk[-1]] == [pair(0), pair(1), failure(2)]
    assert (await store.tasks.get("t")).spec == task.spec


async def test_racing_writers_store_each_pair_once_under_gapless_sequences(store, open_shared):
    await store.tasks.create(new_task())
    async with open_shared() as other:
        batches = [[pair(n, mrr=1 / (n + 1)) for n in range(start, start + 20)] for start in range(0, 90, 10)]
        await asyncio.gather(
            *(each.pairs.commit("t", "me", batch) for batch in batches for each in (store, other))
        )

    events = await all_events(store)
    assert [event.sequence for event in events] == list(range(1, 102))
    assert sorted(event.pair.position for event in events[1:]) == list(range(100))
    assert events[-1].metric.retrieval_metrics["mrr"] == pytest.approx(
        sum(1 / n for n in range(1, 101)) / 100
    )
    assert await store.pairs.latency("t") == Latency(50.0, 95.0, 99.0)


async def test_events_are_the_same_however_pairs_were_grouped_and_whatever_replaced_them(store):
    rng = random.Random(4)
    results = [failure(n) if n % 17 == 5 else pair(n, mrr=rng.random()) for n in range(150)]
    for task_id, sizes in (("singly", [1] * 150), ("grouped", [3, 70, 1, 2, 74])):
        await store.tasks.create(new_task(task_id))
        for start, end in pairwise(accumulate(sizes, initial=0)):
            await store.pairs.commit(task_id, "me", results[start:end])
            await store.tasks.update(task_id, lambda task, end=end: setattr(task, "passages", end // 73))

    async def running(task_id):
        events = [one for one in await all_events(store, task_id) if one.pair]
        return [(one.progress.finished, one.progress.failed, one.metric, one.scored) for one in events]

    expected = await running("singly")
    assert await running("grouped") == expected
    whole = await all_events(store, "grouped")
    for after in (0, 4, 30, 31, 32, 75, 152):
        assert await store.pairs.events("grouped", after, after + 9) == whole[after : after + 9]

    await store.pairs.amend("grouped", "me", [pair(3, mrr=0.0), pair(100, mrr=0.0)])
    assert await running("grouped") == expected

    await store.tasks.update("grouped", lambda task: setattr(task, "retry_through", task.sequence))
    await store.pairs.commit("grouped", "me", [pair(39)])
    *earlier, retried = await running("grouped")
    assert earlier == expected[:39] + expected[40:]
    assert retried[:3] == (150, 8, (await store.tasks.get("grouped")).means())


async def test_a_text_that_was_read_for_one_task_is_still_stored_for_another(store, open_shared):
    for task_id in "tu":
        await store.tasks.create(new_task(task_id))
    await store.pairs.commit("t", "me", [pair(0)])
    await store.pairs.commit("u", "me", await store.pairs.page("t", 0, 1, True))
    await store.tasks.delete("t", lambda task: None)

    async with open_shared() as other:
        assert await other.pairs.page("u", 0, 1, True) == [pair(0)]


async def test_only_the_owner_of_an_unfinished_task_may_commit(store):
    await store.tasks.create(new_task())
    with pytest.raises(Conflict):
        await store.pairs.commit("t", "someone else", [pair(0)])
    await store.tasks.update("t", lambda task: setattr(task, "status", Status.CANCELLED))
    with pytest.raises(Conflict):
        await store.pairs.commit("t", "me", [pair(0)])

    assert await store.pairs.page("t", 0, 10, False) == []


async def test_a_failed_pair_is_replaced_only_after_a_resume(store):
    await add_dataset(store)
    task = await store.tasks.create(new_task(kind="run"))
    await store.pairs.commit("t", "me", [pair(0), failure(2)])
    await store.pairs.commit("t", "me", [pair(0, mrr=0.0), pair(2)])
    assert [one.position for one in await store.pairs.unscored(task, range(4))] == [1, 3]
    assert await store.pairs.first_failure("t") == failure(2)

    task = await store.tasks.update("t", lambda task: setattr(task, "retry_through", task.sequence))
    assert await store.pairs.to_retry(task, range(4)) == [failure(2)]
    await store.pairs.commit("t", "me", [pair(0, mrr=0.0), pair(2, mrr=0.5)])

    totals = (await store.tasks.get("t")).totals
    assert (totals.finished, totals.failed, totals.means().retrieval_metrics) == (2, 0, {"mrr": 0.75})


async def test_pages_are_capped_by_bytes(store):
    await store.tasks.create(new_task())
    await store.pairs.commit("t", "me", [pair(n, text="x" * 200_000) for n in range(7)])

    assert len(await store.pairs.page("t", 0, 100, False)) == 2
    assert len(await store.pairs.page("t", 0, 100, True)) == 1
    assert len(await all_events(store)) == 8


async def test_a_request_id_makes_one_task_for_each_tenant(store):
    racers = [store.tasks.create(new_task(f"t{n}", request_id="r")) for n in range(6)]

    assert len({task.id for task in await asyncio.gather(*racers)}) == 1
    assert (await store.tasks.create(new_task("other", "b", request_id="r"))).id == "other"
    assert len(await store.tasks.page("a", None, 10)) == 1


async def test_a_draft_is_invisible_until_it_is_created(store):
    task = new_task()
    await store.tasks.create_draft(task)
    await store.pairs.stage("t", [pair(0)])
    assert (await store.tasks.get("t"), await store.tasks.unfinished()) == (None, [])
    assert await store.tasks.abandoned() == {"t": store.presence.me}

    await store.tasks.create(task)
    await store.tasks.discard("t")

    assert await store.pairs.unscored(task, range(1)) == [pair(0)]
    assert await store.pairs.page("t", 0, 10, False) == []


async def test_a_dataset_is_stored_once_for_each_tenant_and_read_in_batches(store):
    assert [await add_dataset(store, tenant) for tenant in "aab"] == [True, False, True]
    corpus = store.datasets.corpus("a", "d")

    assert [[passage.id for passage in batch] async for batch in corpus.batches()] == [
        [f"p{n}"] for n in range(5)
    ]
    assert await corpus.texts(["p3", "absent", "\0"]) == {"p3": AWKWARD * 20_000}
    await store.datasets.delete("a", "d")
    with pytest.raises(NotFound):
        await corpus.texts(["p3"])
    assert (len(await store.datasets.page("b", None, 10)), await store.datasets.abandoned()) == (1, {})


async def test_a_knowledge_base_is_not_condemned_while_a_live_task_needs_it(store):
    await store.tasks.create(new_task())
    await store.knowledge_bases.record(KnowledgeBaseRecord("kb", "a", "backend", "there", "key", now()))

    assert not await store.knowledge_bases.condemn_unless_needed("kb", [("t", "a dead earlier owner")])
    assert len(await store.knowledge_bases.usable("key")) == 1
    assert await store.knowledge_bases.condemn_unless_needed("kb", [("t", "me")])
    assert await store.knowledge_bases.usable("key") == []


async def test_presence_ends_with_the_process(store, open_shared):
    async with open_shared() as other:
        assert await store.presence.alive(other.presence.me)
        assert await other.presence.alive(store.presence.me)

    async with asyncio.timeout(10):
        while await store.presence.alive(other.presence.me):
            await asyncio.sleep(0.01)


async def test_keys_and_verdicts_belong_to_their_tenant(store):
    key = await store.keys.create("a")
    await store.verdicts.put("a", "digest", b"first")
    await store.verdicts.put("a", "digest", b"second")
    assert [await store.verdicts.get(tenant, "digest") for tenant in "ab"] == [b"first", None]
    assert await store.keys.tenant_of(key) == "a"

    await store.keys.revoke(key)

    assert (await store.keys.tenant_of(key), await store.keys.ever_created()) == (None, True)


async def test_corrections_made_at_once_all_count_and_stay_with_their_tenant(store):
    def add(text):
        def change(earlier):
            references = earlier.question.references if earlier else ()
            return Correction(Question("问", AWKWARD, (*references, text)), now())

        return store.corrections.update("a", "hash", "问", change)

    await asyncio.gather(*(add(str(number)) for number in range(8)))
    [seen] = await store.corrections.page("a", "hash", "", 10)
    assert sorted(seen.question.references) == list("01234567")
    assert await store.corrections.page("b", "hash", "", 10) == []

    latest = await add("late")
    await store.corrections.note_applied("a", "hash", [seen], "ds-stale")
    assert await store.corrections.page("a", "hash", "", 10) == [latest]
    await store.corrections.note_applied("a", "hash", [latest], "ds-new")
    assert [one.dataset_id for one in await store.corrections.page("a", "hash", "", 10)] == ["ds-new"]
    await store.corrections.forget("a", "hash")
    assert await store.corrections.page("a", "hash", "", 10) == []
