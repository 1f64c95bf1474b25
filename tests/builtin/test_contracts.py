import asyncio
import stat
import subprocess
import sys
from pathlib import Path

import grpc
import pytest

from evaluation_server.domain.errors import InvalidInput
from ragmeter.backend.v1.model_pb2 import ModelType
from tests.builtin.hosting import Caller, hosted, part, refusal

FRUIT = {"a": "Apples grow in orchards.", "b": "Bananas ripen in crates."}
ROOT = Path(__file__).parents[2]
CHAT = {"type": "chat", "url": "http://127.0.0.1:1/v1"}


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)


def indexes(folder):
    return [path for path in folder.glob("*/*") if path.is_dir()]


async def listed(folder, models):
    async with hosted(folder, models) as backend:
        offer = await backend.offer()
    return [(m.id, ModelType.Name(m.type), m.is_default) for m in offer.models], offer.capabilities.rerank


async def test_the_extractive_answerer_is_the_default_only_without_a_chat_model(tmp_path):
    assert await listed(tmp_path, {}) == ([("extractive", "MODEL_TYPE_CHAT", True)], False)
    models = {
        "c": CHAT | {"api_key": "${NOT_SET_UNTIL_USED}"},
        "r": CHAT | {"type": "rerank", "default": True},
    }
    assert await listed(tmp_path, models) == (
        [
            ("c", "MODEL_TYPE_CHAT", False),
            ("r", "MODEL_TYPE_RERANK", True),
            ("extractive", "MODEL_TYPE_CHAT", False),
        ],
        True,
    )


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"none": CHAT}, '"none" is reserved'),
        ({"extractive": CHAT}, '"extractive" is reserved'),
        (dict.fromkeys("ab", CHAT | {"default": True}), "a and b each have default"),
    ],
)
async def test_ambiguous_models_are_refused(tmp_path, models, message):
    with pytest.raises(InvalidInput, match=message):
        await listed(tmp_path, models)


async def test_a_repeated_create_keeps_the_content_and_the_settings(tmp_path):
    async with hosted(tmp_path) as backend:
        await backend.fill(FRUIT, name="fruit", chunk_size=100)
        await backend.create(name="fruit", chunk_size=100)
        assert (await refusal(backend.create(chunk_size=5))).startswith("ALREADY_EXISTS")
        base = await backend.get()
        assert (base.name, base.chunk_size, base.HasField("chunk_overlap")) == ("fruit", 100, False)
        assert await backend.found("apples") == ["a"]


async def test_a_repeated_ingest_replaces_only_its_own_knowledge(tmp_path):
    async with hosted(tmp_path) as backend:
        await backend.fill(FRUIT)
        await backend.ingest({"d": "Dates and apples."}, knowledge="other")
        assert set(await backend.found("apples bananas")) == {"a", "b", "d"}
        assert await backend.ingest({"c": "Cherries and apples."}) == 1
        assert set(await backend.found("apples bananas")) == {"c", "d"}
        assert len(indexes(tmp_path)) == 2
        await backend.delete_knowledge(knowledge="other")
        assert await backend.found("apples bananas") == ["c"]


async def test_deleting_leaves_nothing(tmp_path):
    async with hosted(tmp_path) as backend:
        await backend.fill(FRUIT)
        await backend.found("apples")
        await backend.delete_knowledge()
        assert "no complete knowledge" in await refusal(backend.ask("apples"))
        await backend.delete()
        assert list(tmp_path.iterdir()) == []
        for call in (
            backend.get,
            backend.delete,
            lambda: backend.ask("apples"),
            lambda: backend.ingest(FRUIT),
        ):
            assert (await refusal(call())).startswith("NOT_FOUND")
        await backend.delete_knowledge()
        assert list(tmp_path.iterdir()) == []


async def test_tenants_do_not_see_each_other(tmp_path):
    async with hosted(tmp_path) as acme:
        other = Caller(acme.channel, "other")
        await acme.fill(FRUIT)
        for call in (other.get(), other.ask("apples"), other.ingest(FRUIT), other.delete()):
            assert (await refusal(call)).startswith("NOT_FOUND")
        await other.delete_knowledge()
        await other.fill({"x": "Apples again."})
        assert (await acme.found("apples"), await other.found("apples")) == (["a"], ["x"])


@pytest.mark.parametrize("name", ["../outside", "a/b", ".", "*", "x" * 1000])
async def test_ids_and_tenants_are_not_paths(tmp_path, name):
    folder = tmp_path / "backend"
    async with hosted(folder) as backend:
        caller = Caller(backend.channel, name)
        await caller.create(name)
        await caller.ingest(FRUIT, name, name)
        assert await caller.found("apples", name) == ["a"]
        assert list(tmp_path.iterdir()) == [folder]
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        await caller.delete(name)
        assert list(folder.iterdir()) == []


async def test_a_template_can_be_copied_and_not_changed(tmp_path):
    templates = {"small": {"embedding_model": "e", "chunk_size": 200, "chunk_overlap": 20}}
    async with hosted(tmp_path, {"e": CHAT | {"type": "embedding"}}, templates) as backend:
        for call in (backend.delete("small"), backend.create("small"), backend.ask("apples", "small")):
            assert "is a template" in await refusal(call)
        base = await backend.get("small")
        assert (base.embedding_model_id, base.chunk_size, base.chunk_overlap) == ("e", 200, 20)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"chunk_size": 0}, "chunk_size is 0"),
        ({"chunk_size": 5, "chunk_overlap": 5}, "chunk_overlap is 5"),
        ({"chunk_size": 5, "chunk_overlap": -1}, "chunk_overlap is -1"),
        ({"chunk_overlap": 5}, "chunk_overlap is 5"),
        ({"embedding_model_id": "extractive"}, 'no embedding model "extractive"'),
        ({"settings": {"graph": "on"}}, 'no setting "graph"'),
        ({"base": ""}, "give a knowledge base id"),
    ],
)
async def test_bad_settings_create_nothing(tmp_path, settings, message):
    async with hosted(tmp_path) as backend:
        error = await refusal(backend.create(**settings))
    assert error.startswith("INVALID_ARGUMENT")
    assert message in error
    assert list(tmp_path.iterdir()) == []


async def test_a_malformed_stream_indexes_nothing(tmp_path):
    async with hosted(tmp_path) as backend:
        await backend.create()
        assert "at least one message" in await refusal(backend.stream(iter([])))
        mixed = iter([part(FRUIT), part(FRUIT, knowledge="another")])
        assert "the same two ids" in await refusal(backend.stream(mixed))
        assert indexes(tmp_path) == []


async def test_a_cancelled_ingest_is_never_searchable(tmp_path):
    async with hosted(tmp_path) as backend:
        await backend.create()
        for _ in range(10):
            call = backend.stream()
            await call.write(part(FRUIT))
            await until(lambda: indexes(tmp_path))
            assert "no complete knowledge" in await refusal(backend.ask("apples"))
            call.cancel()
            await until(lambda: not indexes(tmp_path))
            assert "no complete knowledge" in await refusal(backend.ask("apples"))


async def test_deleting_during_an_ingest_leaves_nothing(tmp_path):
    async with hosted(tmp_path) as backend:
        await backend.create()
        call = backend.stream()
        await call.write(part(FRUIT))
        await until(lambda: indexes(tmp_path))
        await backend.delete()
        await call.done_writing()
        assert (await refusal(call)).startswith("FAILED_PRECONDITION")
        assert list(tmp_path.iterdir()) == []


async def test_an_overtaken_ingest_does_not_replace_its_retry(tmp_path):
    async with hosted(tmp_path) as backend:
        await backend.create()
        overtaken = backend.stream()
        await overtaken.write(part({"old": "Apples of old."}))
        await until(lambda: indexes(tmp_path))
        await backend.ingest(FRUIT)
        await overtaken.done_writing()
        await refusal(overtaken)
        assert await backend.found("apples") == ["a"]
        assert len(indexes(tmp_path)) == 1


async def test_another_process_goes_on_after_a_kill(tmp_path):
    command = [sys.executable, "-m", "tests.builtin.hosting", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
        try:
            async with grpc.aio.insecure_channel(process.stdout.readline().strip()) as channel:
                doomed = Caller(channel)
                await doomed.fill(FRUIT, "whole")
                await doomed.create("half")
                call = doomed.stream()
                await call.write(part(FRUIT, "half"))
                await until(lambda: len(list(tmp_path.glob("*/*/meta.json"))) == 2)
                process.kill()
                process.wait()
        finally:
            process.kill()
    async with hosted(tmp_path) as backend:
        assert await backend.found("apples", "whole") == ["a"]
        assert "no complete knowledge" in await refusal(backend.ask("apples", "half"))
        await backend.ingest(FRUIT, "half")
        assert await backend.found("bananas", "half") == ["b"]
        assert len(indexes(tmp_path)) == 2
        await backend.delete("whole")
        await backend.delete("half")
    assert list(tmp_path.iterdir()) == []


async def test_backends_that_share_a_folder_see_each_others_changes(tmp_path):
    async with hosted(tmp_path) as first, hosted(tmp_path) as second:
        await first.fill(FRUIT)
        assert await second.found("apples") == ["a"]
        await first.ingest({"c": "Cider apples."})
        assert await second.found("apples") == ["c"]
        await first.delete()
        assert (await refusal(second.ask("apples"))).startswith("NOT_FOUND")


async def test_an_unusable_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    async with hosted(tmp_path / "file") as backend:
        assert f"cannot use its files in {tmp_path / 'file'}" in await refusal(backend.create())


def test_constructing_the_backend_loads_nothing_heavy(tmp_path):
    code = (
        "import sys, pathlib; from evaluation_server.systems.builtin.backend import BuiltinBackend;"
        "BuiltinBackend(pathlib.Path(sys.argv[1]), {}, {}, None);"
        "print(sorted({'tantivy', 'numpy', 'httpx', 'jieba', 'rjieba', 'fastembed'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True) == "[]\n"
