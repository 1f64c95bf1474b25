"""Measures how the cluster scales, and what a pair costs: `python -m benchmarks.cluster`.

It needs `initdb` and `temporal` on PATH. Every part is a real process on loopback. It fails unless
four workers reach 3.2 times the rate of one.
"""

import asyncio
import shutil
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

import psutil
import psycopg

from benchmarks.speed.measuring import cpu_seconds
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Context, Output, PairResult, Scores
from evaluation_server.domain.task import Signature, Spec, Task, now
from evaluation_server.store import open_store
from ragmeter import Status
from tests.support.backend import ScriptedBackend
from tests.support.cluster import Postgres, Temporal
from tests.support.processes import Ragmeter
from tests.support.service import start_numbered

LATENCY_SECONDS = 0.2
SLOTS = 16
PAIRS_PER_WORKER = 2048
LEAST_SPEED_UP = 3.2


def measure(workers: int, postgres: Postgres, temporal: Temporal) -> float:
    """Prints the costs, and returns pairs per second over the whole task, from accepted to ended."""
    with ExitStack() as stack:
        cli = Ragmeter(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        backend, database = ScriptedBackend().start(), postgres.new_database()
        stack.callback(backend.stop)
        stack.callback(cli.close)
        cluster = f'temporal = "{temporal.address}"\ntask_queue = "{uuid.uuid4()}"\nworker_slots = {SLOTS}'
        cli.configure(f'database = "{database}"\n{backend.toml()}[cluster]\n{cluster}\n')
        replica, processes = cli.serve(), [cli.spawn("worker") for _ in range(workers)]
        for process in processes:
            process.wait_for_log("working")
        client = cli.client(replica)
        start_numbered(client, 256, concurrency=SLOTS * workers).wait()

        parts = {
            "workers": [process.pid for process in processes],
            "replica": [replica.pid],
            "PostgreSQL": [postgres.pid],
            "Temporal": [temporal.pid],
        }
        before = {name: sum(map(cpu_seconds, pids)) for name, pids in parts.items()}
        backend.delay, pairs = LATENCY_SECONDS, PAIRS_PER_WORKER * workers
        task = start_numbered(client, pairs, concurrency=SLOTS * workers).wait().task
        if task.status is not Status.SUCCEEDED:
            sys.exit(f"The task did not succeed: {task.error}")
        rate = pairs / (task.finished_at - task.created_at).total_seconds()
        costs = [
            f"{name} {1000 * (sum(map(cpu_seconds, pids)) - before[name]) / pairs:.2f}"
            for name, pids in parts.items()
        ]
        with psycopg.connect(database) as db:
            [(size,)] = db.execute(
                "SELECT pg_total_relation_size('pairs') + pg_total_relation_size('context_texts')"
            )
        memory = max(psutil.Process(process.pid).memory_info().rss for process in processes)
        print(f"{workers} workers: {rate:.0f} pairs/s of an ideal {SLOTS * workers / LATENCY_SECONDS:.0f}")
        print(f"  CPU ms a pair: {', '.join(costs)}")
        print(f"  {size / (pairs + 256):,.0f} bytes stored a pair; {memory / 1e6:.0f} MB a worker")
        return rate


async def commit_milliseconds(database: str, size: int) -> float:
    """A task's commits take turns on its row, so this bounds the rate of one task."""
    scores = Scores(dict.fromkeys("abcdef", 1 / 3), dict.fromkeys("ghijklmn", 1 / 7))
    ranking = tuple(map(str, range(10)))
    output = Output("word " * 100, ranking, contexts=tuple(Context(one * 1000, (one,)) for one in ranking))
    async with open_store(Path(), database) as store:
        await store.tasks.create(Task("t", "tenant", Spec("run", Signature(), 1), now(), "t", "owner"))
        started = time.perf_counter()
        for start in range(0, 200 * size, size):
            pairs = [PairResult(at, Question(str(at)), output, scores) for at in range(start, start + size)]
            await store.pairs.commit("t", "owner", pairs)
        return 1000 * (time.perf_counter() - started) / 200


def main() -> None:
    initdb, temporal_program = (
        shutil.which(name) or sys.exit(f"{name} is not on PATH") for name in ("initdb", "temporal")
    )
    with ExitStack() as stack:
        postgres = Postgres(initdb).start()
        stack.callback(postgres.remove)
        temporal = Temporal(temporal_program)
        stack.callback(temporal.stop)
        one, four = (measure(workers, postgres, temporal) for workers in (1, 4))
        for size in (1, 32):
            took = asyncio.run(commit_milliseconds(postgres.new_database(), size))
            print(f"A commit of {size} pairs: {took:.1f} ms")
    print(f"Four workers reach {four / one:.2f} times the rate of one.")
    if four / one < LEAST_SPEED_UP:
        sys.exit(f"That is under {LEAST_SPEED_UP}.")


if __name__ == "__main__":
    main()
