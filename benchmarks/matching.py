"""Measures the CPU time of chunk matching: `python -m benchmarks.matching [PASSAGES]`.

The corpus is made of sentences from SciFact, so every sentence recurs in many passages. It is held in an
SQLite file, so the peak memory is the matcher's own.
"""

import asyncio
import json
import random
import resource
import sqlite3
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import closing
from pathlib import Path

from evaluation_server.domain.backend import Chunk
from evaluation_server.domain.dataset import Passage
from evaluation_server.matching.passages import PassageMatcher
from tests.support.public_data import PUBLIC_DATA

SCIFACT = PUBLIC_DATA / "scifact" / "corpus.jsonl"
CHUNKS = 2000

# From a passage and another one: the chunk, and the passages that it should be credited with.
Case = Callable[[Passage, Passage], tuple[Chunk, tuple[str, ...]]]
CASES: dict[str, Case] = {
    "id": lambda p, _: (Chunk(p.id), (p.id,)),
    "id and text": lambda p, _: (Chunk(p.id, p.text), (p.id,)),
    "id and piece": lambda p, _: (Chunk(p.id, p.text[50:250]), (p.id,)),
    "text": lambda p, _: (Chunk("", p.text), (p.id,)),
    "piece": lambda p, _: (Chunk("", p.text[50:250]), (p.id,)),
    "title and piece": lambda p, _: (Chunk("", "Findings\n" + p.text[50:250]), (p.id,)),
    "two passages": lambda p, q: (Chunk("", f"{p.text[-300:]}\n{q.text[:300]}"), (p.id, q.id)),
    "near miss": lambda p, _: (Chunk("", f"{p.text[:100]} X9 {p.text[100:]}"), ()),
}


class SentenceCorpus:
    def __init__(self, db: sqlite3.Connection, size: int) -> None:
        with SCIFACT.open(encoding="utf-8") as lines:
            sentences = [sentence for line in lines for sentence in json.loads(line)["text"].split(". ")]
        rng = random.Random(0)
        rows = ((str(number), ". ".join(rng.sample(sentences, 3))) for number in range(size))
        db.execute("create table passages (id text primary key, text text)")
        db.executemany("insert into passages values (?, ?)", rows)
        self._db = db

    async def batches(self) -> AsyncIterator[Sequence[Passage]]:
        cursor = self._db.execute("select id, text from passages")
        while rows := cursor.fetchmany(2000):
            yield [Passage(*row) for row in rows]

    async def texts(self, passage_ids: Sequence[str]) -> dict[str, str]:
        query = "select id, text from passages where id in (select value from json_each(?))"
        return dict(self._db.execute(query, [json.dumps(passage_ids)]))


async def measure(corpus: SentenceCorpus, size: int) -> None:
    matcher, rng = PassageMatcher(corpus), random.Random(1)
    for stage, chunk in (("read ids", Chunk("0")), ("build index", Chunk("", "no such text"))):
        started = time.process_time()
        await matcher.match([chunk])
        print(f"{stage:16}{time.process_time() - started:9.1f} s   peak {_peak_megabytes()} MB")
    for name, case in CASES.items():
        texts = await corpus.texts([str(number) for number in rng.sample(range(size), CHUNKS + 1)])
        passages = [Passage(*item) for item in texts.items()]
        chunks, expected = zip(*map(case, passages, passages[1:]), strict=True)
        started = time.process_time()
        found = [m for at in range(0, CHUNKS, 10) for m in await matcher.match(chunks[at : at + 10])]
        each = (time.process_time() - started) / CHUNKS * 1000
        outcomes = list(zip(found, expected, strict=True))
        right = sum(match.passage_ids == ids for match, ids in outcomes)
        wrong = sum(not set(match.passage_ids) <= set(ids) for match, ids in outcomes)
        ambiguous = sum(match.ambiguous for match in found)
        print(f"{name:16}{each:9.4f} ms a chunk   {right} right, {ambiguous} ambiguous, {wrong} miscredited")
    print(f"{size:,} passages, {CHUNKS} chunks a row, peak {_peak_megabytes()} MB")


def _peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def main() -> None:
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(Path(folder, "corpus.db"))) as db:
        asyncio.run(measure(SentenceCorpus(db, size), size))


if __name__ == "__main__":
    main()
