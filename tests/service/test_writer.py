import asyncio

import pytest

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Output, PairResult
from evaluation_server.run.writer import ResultWriter, result_writer


def large(position):
    """One that fills the writer by itself."""
    return [PairResult(position, Question(), Output("x" * 2**23))]


async def test_a_full_writer_waits_for_room_and_not_for_the_next_commit():
    stored, may_commit = [], asyncio.Semaphore(0)

    async def commit(pairs):
        await may_commit.acquire()
        stored.extend(pair.position for pair in pairs)

    async with result_writer(commit, keep=commit) as writer:
        await writer.put(large(0))
        await asyncio.sleep(0)
        second = asyncio.ensure_future(writer.put(large(1)))
        was_held = not (await asyncio.wait([second], timeout=0.1))[0]
        may_commit.release()
        went_on = bool((await asyncio.wait([second], timeout=5))[0])
        so_far = list(stored)
        may_commit.release()
    assert (was_held, went_on, so_far, stored) == (True, True, [0], [0, 1])


async def test_a_full_writer_raises_the_error_of_the_commit_that_it_waited_for():
    async def commit(pairs):
        await asyncio.sleep(0.01)
        raise OSError("full")

    writer = ResultWriter(commit)
    await writer.put(large(0))
    await asyncio.sleep(0)
    with pytest.raises(OSError, match="full"):
        await writer.put(large(1))
