"""The Python client against real servers. test_python_alone.py runs this file in clean environments too."""

import asyncio
import pickle
import signal
import sqlite3
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest

import ragmeter
from ragmeter import AsyncClient, Client, Status
from ragmeter.values import Reason
from tests.support.backend import numbered_dataset
from tests.support.docs import code
from tests.support.processes import eventually, free_address

LONG_TEXT = "word " * 180_000


@pytest.fixture
def client(served):
    with Client(served.address, api_key=served.key) as client:
        yield client


@pytest.fixture
def async_client(served):
    return AsyncClient(served.address, api_key=served.key)


@pytest.fixture
def held(served, client):
    """A task that has stored two pairs, and waits for the rest."""
    release = served.backend.hold_questions(allowed=2)
    task = start(client, 5)
    eventually(lambda: task.result().task.finished == 2)
    yield task
    release.set()
    with Client(served.address, api_key=served.key) as other:
        other.handle(task.id).wait()


def start(client, size):
    return client.start(client.upload(*numbered_dataset(size)).id, backend="scripted")


@pytest.mark.slow
def test_the_documented_samples(served, cli):
    printed = [
        cli.run("-c", sample, program=sys.executable, **served.env).stdout
        for page in ("docs/clients.md", "clients/python/README.md")
        for sample in code(page, "python")
    ]
    assert printed[:3] == ["q1 1.0\n[{'id': 'q1', 'mrr': 1.0}]\n", "worse\n", "True\n"]
    assert 0.3 < float(printed[3]) < 1


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM], ids=lambda stop: stop.name)
def test_each_pair_comes_once_across_a_restart(cli, backend, stop):
    cli.configure("drain_seconds = 0.2\n" + backend.toml())
    server, release = cli.serve(free_address()), backend.hold_questions(allowed=20)
    task = start(cli.client(server), 60)
    seen = {"blocking": [], "asyncio": []}

    def watch():
        for event in task.watch():
            seen["blocking"] += [event.pair.position] if event.pair else []

    async def watch_async():
        async with AsyncClient(server.address, api_key="") as client:
            async for event in client.handle(task.id).watch():
                seen["asyncio"] += [event.pair.position] if event.pair else []

    with ThreadPoolExecutor() as pool:
        running = [pool.submit(watch), pool.submit(asyncio.run, watch_async()), pool.submit(task.wait)]
        eventually(lambda: [len(positions) for positions in seen.values()] == [20, 20])
        server.send(stop).popen.wait()
        release.set()
        cli.serve(server.address)
        *_, result = (future.result() for future in running)

    assert Counter(seen["blocking"]) == Counter(seen["asyncio"]) == Counter(range(60))
    assert result.task.status is Status.SUCCEEDED
    assert result.metric.retrieval_metrics["mrr"] == pytest.approx((1 + 1 / 2 + 1 / 3 + 1 / 4) / 4)


@pytest.mark.parametrize("key", ["", "wrong"])
async def test_a_wrong_key_is_refused_on_every_kind_of_call(served, key):
    large = [{"id": str(n), "text": LONG_TEXT} for n in range(8)]
    async with AsyncClient(served.address, api_key=key) as other:
        with Client(served.address, api_key=key) as client:
            for call in (
                client.start,
                lambda: client.upload(large),
                lambda: next(client.handle("any").watch()),
                other.start,
                lambda: other.upload(large),
                lambda: anext(other.handle("any").watch()),
            ):
                with pytest.raises(ragmeter.UnauthenticatedError) as raised:
                    await call()
                assert raised.value.reason == Reason.UNAUTHENTICATED


def test_errors_survive_pickling(client, held):
    for call in (client.handle("missing").result, lambda: held.wait(timeout=0)):
        with pytest.raises(ragmeter.RagmeterError) as raised:
            call()
        error, copy = raised.value, pickle.loads(pickle.dumps(raised.value))
        assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
    assert isinstance(error, TimeoutError)


def test_a_traceback_with_locals_does_not_show_the_key(served, client):
    with pytest.raises(ragmeter.NotFoundError) as raised:
        client.handle("missing").result()
    frames = [entry for entry in raised.traceback if "ragmeter" in entry.path.parts[-2:]]
    assert frames
    assert not any(served.key in repr(entry.locals) for entry in frames)


def test_a_hung_server_meets_the_deadline(served):
    served.send(signal.SIGSTOP)
    try:
        time.sleep(0.1)
        with (
            Client(served.address, timeout=0.2) as client,
            pytest.raises(TimeoutError, match=f"{served.address} did not reply"),
        ):
            client.start()
    finally:
        served.send(signal.SIGCONT)


def test_a_wait_keeps_its_timeout_against_a_hung_server(served, held):
    served.send(signal.SIGSTOP)
    try:
        started = time.monotonic()
        with pytest.raises(ragmeter.DeadlineExceededError):
            held.wait(timeout=0.2)
        assert time.monotonic() - started < 5
    finally:
        served.send(signal.SIGCONT)


def test_a_blocking_iterator_outlives_the_loop_that_it_began_in(client):
    task = start(client, 4)
    task.wait()
    pairs = task.pairs()

    async def first():
        return next(pairs)

    assert [pair.position for pair in (asyncio.run(first()), *pairs)] == [0, 1, 2, 3]


def test_no_server_and_bad_addresses():
    with Client(free_address(), retry_for=0.2) as client, pytest.raises(ragmeter.UnavailableError) as raised:
        client.start()
    assert (raised.value.code, raised.value.reason) == (grpc.StatusCode.UNAVAILABLE, "")
    with pytest.raises(ValueError, match="HOST:PORT"):
        Client("http://127.0.0.1:1")


@pytest.mark.parametrize("failure", [OSError("the disk failed"), KeyboardInterrupt()], ids=repr)
def test_a_failing_source_stores_nothing(client, async_client, failure):
    def questions():
        yield from ({"id": str(n), "text": LONG_TEXT} for n in range(4))
        time.sleep(0.1)
        raise failure

    before = list(client.datasets())
    with pytest.raises(type(failure)):
        client.upload(questions())
    with pytest.raises(type(failure)):
        asyncio.run(async_client.upload(questions()))
    time.sleep(0.3)
    assert list(client.datasets()) == before


def test_a_source_is_read_on_the_callers_thread(client):
    with closing(sqlite3.connect(":memory:")) as database:
        rows = database.execute("VALUES ('a', 'One?'), ('b', 'Two?')")
        assert client.upload({"id": id_, "text": text} for id_, text in rows).questions == 2


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ({"question": {"id": 7}}, "In item 2, Question.id cannot take this int"),
        ({"question": {"id": "q", "relevant": ["p"]}}, "Question.relevant cannot take this list"),
        ({"id": "q"}, "RecordedOutput has no field 'id'. It has: question, output"),
        ("q", "RecordedOutput must be a dict or a dataclass, not str"),
        ({"output": {"retrieved": {"a", "b"}}}, "Output.retrieved cannot take this set: it gives no rank"),
        ({"output": {"retrieved": {"a": 0.1, "b": 0.9}}}, "it gives no rank order"),
    ],
)
def test_a_bad_row_is_named(client, row, problem):
    with pytest.raises(ragmeter.InvalidArgumentError, match=problem):
        client.score([{"question": {"id": "good"}}, row])


def test_a_pair_over_4_mib(client):
    output = {"retrieved": ["p"], "contexts": [{"text": LONG_TEXT}] * 6}
    task = client.score([{"question": {"id": "q", "relevant": {"p": 1}}, "output": output}], metrics="mrr")
    assert task.wait().metric.retrieval_metrics == {"mrr": 1.0}
    assert task.to_arrow(include_contexts=True)["contexts"].to_pylist() == [[LONG_TEXT] * 6]


def test_threads_share_a_client(client):
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda size: start(client, size).wait(), range(4, 8))
        assert [result.task.finished for result in results] == [4, 5, 6, 7]


def test_an_async_client_outlives_a_loop(async_client):
    assert [asyncio.run(async_client.dataset("default")).questions for _ in range(2)] == [60, 60]
    asyncio.run(async_client.close())


@pytest.mark.slow
async def test_leaving_a_watch_frees_its_place(cli, backend):
    cli.configure("[limits]\nwatchers = 1\n" + backend.toml())
    server, _ = cli.serve(), backend.hold_questions()
    task = start(cli.client(server), 4)
    async with AsyncClient(server.address, api_key="") as client:
        for _ in range(2):
            for event in task.watch():
                assert event.sequence == 1
                break
            await asyncio.sleep(0.3)
            async for event in client.handle(task.id).watch():
                assert event.sequence == 1
                break
            await asyncio.sleep(0.3)
    task.cancel()


async def test_closing_ends_watches_with_a_clear_error(client, async_client, held):
    async def watch():
        return [event async for event in async_client.handle(held.id).watch()]

    watching = asyncio.create_task(watch())
    await asyncio.sleep(0.2)
    await async_client.close()
    threading.Timer(0.2, client.close).start()
    for call in (lambda: watching, async_client.start, lambda: list(held.watch()), client.start):
        with pytest.raises(ragmeter.RagmeterError, match="The client is closed"):
            await call()


@pytest.mark.parametrize("call", ["wait()", "watch()"])
def test_ctrl_c_interrupts_at_once(served, cli, held, call):
    script = f"""
import signal, ragmeter
signal.signal(signal.SIGINT, signal.default_int_handler)
with ragmeter.Client() as client:
    try:
        print("ready", flush=True)
        list(client.handle("{held.id}").{call})
    except KeyboardInterrupt:
        print(client.handle("{held.id}").result().task.finished)
"""
    process = cli.spawn("-c", script, program=sys.executable, **served.env)
    eventually(lambda: process.stdout)
    time.sleep(0.2)
    assert process.send(signal.SIGINT).popen.wait(10) == 0
    assert (process.stdout, process.stderr) == ("ready\n2\n", "")
