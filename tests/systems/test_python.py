import asyncio
import subprocess
import sys
import threading
import uuid
from types import SimpleNamespace

import grpc
import numpy as np
import pytest

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.systems.python import PythonBackend
from ragmeter.backend import Backend, TryAgain
from tests.systems.harness import Caller, build, failure, hosted, stages


class Shelves:
    """A store that outlives the process which serves it."""

    def __init__(self):
        self.held = {}

    def backend(self):
        return Backend(self.ask, self.ingest, self.delete)

    def ingest(self, passages, knowledge_base_id):
        self.held.setdefault(knowledge_base_id, []).extend(passage.id for passage in passages)

    async def delete(self, knowledge_base_id):
        self.held.pop(knowledge_base_id, None)

    def ask(self, question, knowledge_base_id):
        return self.held.get(knowledge_base_id, [])


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        ("Oslo", {"answer": "Oslo"}),
        ([], {"search": []}),
        ({"answer": None, "retrieved": np.array([4, 2])}, {"search": [("4", ""), ("2", "")]}),
        ([SimpleNamespace(id=None, page_content="t")], {"search": [("", "t")]}),
        ([SimpleNamespace(id=uuid.UUID(int=1), text="t")], {"search": [(str(uuid.UUID(int=1)), "t")]}),
        ({"search": ["a"], "retrieved": []}, {"search": [("a", "")], "rerank": []}),
    ],
)
async def test_what_a_function_may_return(returned, expected):
    async def ask(question):
        return returned

    for function in (ask, lambda question: returned, lambda question: ask(question)):
        async with hosted(Backend(function)) as system:
            assert stages(await system.ask()) == expected


@pytest.mark.parametrize(
    ("returned", "said"),
    [(None, "null"), ({"result": 1}, "keys result"), (("Oslo", []), "tuple"), ({"retrieved": {"a"}}, "set")],
)
async def test_anything_else_is_an_error(returned, said):
    async with hosted(Backend(lambda question: returned)) as system:
        code, message = await failure(system.ask())
    assert code == "FAILED_PRECONDITION"
    assert said in message


async def test_a_function_gets_the_arguments_it_names():
    def ask(text, top_k, seed, temperature=0.7):
        return repr((text, top_k, seed, temperature))

    async with hosted(Backend(ask)) as system:
        assert (await system.ask("a")).answer == "('a', 10, None, 0.7)"
        assert (await system.ask("a", top_k=3, search_top_k=3, temperature=0)).answer == "('a', 3, None, 0.0)"
        code, message = await failure(system.ask(prompt="Be brief."))
    assert code == "INVALID_ARGUMENT"
    assert "sets prompt, but ask() has no such argument" in message


async def test_a_first_argument_named_like_a_parameter_gets_the_question():
    async with hosted(Backend(lambda prompt, **rest: f"{prompt} {rest['seed']}")) as system:
        assert (await system.ask("Why?", seed=4)).answer == "Why? 4"


@pytest.mark.parametrize(
    ("error", "code", "said"),
    [
        (KeyError("index"), "FAILED_PRECONDITION", "ask() raised KeyError: 'index' (test_python.py, line"),
        (ValueError("bad key sk-123456789 " + "长" * 9000), "FAILED_PRECONDITION", "bad key *** 长"),
        (StopIteration(), "FAILED_PRECONDITION", "StopIteration"),
        (SystemExit(3), "FAILED_PRECONDITION", "exit(3)"),
        (ConnectionResetError("reset"), "UNAVAILABLE", "reset"),
        (TryAgain("busy"), "UNAVAILABLE", "busy"),
    ],
)
async def test_exceptions_become_statuses(monkeypatch, error, code, said):
    monkeypatch.setenv("SOME_API_KEY", "sk-123456789")

    def ask(question):
        raise error

    async with hosted(Backend(ask)) as system:
        found, message = await failure(system.ask())
    assert found == code
    assert said in message


async def test_try_again_carries_its_delay():
    async def ask(question):
        raise TryAgain(after=1.5)

    async with hosted(Backend(ask)) as system:
        with pytest.raises(grpc.aio.AioRpcError) as raised:
            await system.ask()
    assert raised.value.trailing_metadata()["grpc-retry-pushback-ms"] == "1500"


async def test_256_sync_calls_run_at_once():
    everyone = threading.Barrier(256, timeout=60)
    async with hosted(Backend(lambda question: str(everyone.wait()))) as system:
        replies = await asyncio.gather(*(system.ask() for _ in range(256)))
    assert len({reply.answer for reply in replies}) == 256


async def test_repeats_duplicate_nothing_and_clean_up_leaves_nothing():
    shelves = Shelves()
    async with hosted(shelves.backend()) as system:
        for _ in range(2):
            await system.create("one")
            assert (await system.ingest("one", {"a": "x", "b": "y"})).passage_count == 2
        assert stages(await system.ask(base="one")) == {"search": [("a", ""), ("b", "")]}
        await system.empty("one")
        await system.delete("one")
        assert (await failure(system.get("one")))[0] == "NOT_FOUND"
    assert shelves.held == {}


async def test_a_new_process_scores_no_lost_index_and_cleans_up_the_old_one():
    shelves = Shelves()
    async with hosted(shelves.backend()) as system:
        await system.create("one")
        await system.ingest("one", {"a": "x"})
    async with hosted(shelves.backend()) as system:
        assert (await failure(system.ask(base="one")))[0] == "NOT_FOUND"
        await system.delete("one")
    assert shelves.held == {}


async def test_a_single_index_serves_one_evaluation_at_a_time():
    index = []
    backend = Backend(lambda question: [], lambda passages: index.extend(passages), lambda: index.clear())
    async with hosted(backend) as system:
        await system.create("one")
        await system.ingest("one", {"a": "x"})
        assert "only index" in (await failure(system.create("two")))[1]
        assert (await failure(system.delete("two")))[0] == "NOT_FOUND"
        assert len(index) == 1
        await system.delete("one")
        await system.create("two")
        assert "chunk_size" in (await failure(system.create("two", chunk_size=100)))[1]
    assert index == []


async def test_clean_up_waits_for_a_cancelled_ingest():
    index, started, go_on = [], threading.Event(), threading.Event()

    def ingest(passages):
        started.set()
        go_on.wait(30)
        index.extend(passages)

    async with hosted(Backend(lambda question: [], ingest, lambda: index.clear())) as system:
        await system.create("one")
        call = system.ingest("one", {"a": "x"})
        await asyncio.to_thread(started.wait, 30)
        call.cancel()
        deletion = asyncio.ensure_future(system.delete("one"))
        await asyncio.sleep(0.1)
        assert not deletion.done()
        go_on.set()
        await deletion
    assert index == []


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(source):
        name = f"rag_{uuid.uuid4().hex}"
        (tmp_path / f"{name}.py").write_text(source)
        return name

    return write


@pytest.mark.parametrize("form", ["{}:ask", "{}:Rag.ask", "./{}.py:ask"])
async def test_a_bare_function_loads_from_the_current_folder(module, form):
    name = module("def ask(question): return question.upper()\nclass Rag: ask = ask")
    async with hosted(build(PythonBackend(target=form.format(name)))) as system:
        assert (await system.ask("why")).answer == "WHY"


@pytest.mark.parametrize(
    ("source", "form", "said"),
    [
        ("", "{}", "module:object"),
        ("", "{}_missing:ask", "No module named"),
        ("", "{}:ask", "no object named ask"),
        ("ask = 3", "{}:ask", "must be a function"),
        ("def ask(question, index): pass", "{}:ask", "'index'"),
        ("def ask(): pass", "{}:ask", "too many positional"),
        ("\n1 / 0", "{}:ask", "ZeroDivisionError: division by zero (rag_"),
        ("def ask(", "{}:ask", "line 1"),
        ("raise SystemExit(2)", "{}:ask", "SystemExit"),
    ],
)
def test_an_unloadable_target_is_refused(module, source, form, said):
    with pytest.raises(InvalidInput) as raised:
        build(PythonBackend(target=form.format(module(source))))
    assert said in str(raised.value)


async def test_a_backend_serves_itself_without_the_server_package():
    source = (
        "import sys; sys.modules.update(evaluation_server=None, pydantic=None, msgspec=None, httpx=None)\n"
        "from ragmeter.backend import Backend; Backend(lambda question: question * 2).serve(sys.argv[1])"
    )
    command = [sys.executable, "-c", source]
    with subprocess.Popen([*command, "127.0.0.1:0"], stderr=subprocess.PIPE, text=True) as first:
        try:
            address = first.stderr.readline().split()[-1]
            async with grpc.aio.insecure_channel(address) as channel:
                assert (await Caller(channel).ask("ab")).answer == "abab"
            second = subprocess.run([*command, address], capture_output=True, text=True, timeout=60)
        finally:
            first.terminate()
    assert second.returncode == 1
    assert "in use" in second.stderr
