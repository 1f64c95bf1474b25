"""`ragmeter score` on a TREC run, beside pytrec_eval. Both are timed as whole processes.

`python -m benchmarks.speed.trec_peer RUN QRELS` is the other side.
"""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.measuring import Row, fresh_cli, in_turns, seconds_of
from benchmarks.speed.service import output_of, require_same_retrieval, start_module

HITS = 1000
# As in MS MARCO's passage collection.
DOCUMENTS = 8_800_000


def write(run: Path, qrels: Path, topics: int, seed: int = 5) -> None:
    """Scores have four decimals, so some are tied. Half the judged documents of a topic were not found."""
    rng = random.Random(seed)
    with run.open("w") as hits, qrels.open("w") as judgments:
        for topic in range(topics):
            documents = rng.sample(range(DOCUMENTS), HITS + 5)
            scores = sorted((5 + rng.expovariate(0.5) for _ in range(HITS)), reverse=True)
            ranked = enumerate(zip(documents, scores, strict=False), 1)
            hits.writelines(f"{topic} Q0 {name} {rank} {score:.4f} bm25\n" for rank, (name, score) in ranked)
            judged = [*rng.sample(documents[:100], 5), *documents[HITS:]]
            judgments.writelines(f"{topic} 0 {name} {(at + 1) % 3}\n" for at, name in enumerate(judged))


def rows(topics: int = 5000) -> Iterator[Row]:
    with fresh_cli() as cli:
        write(cli.folder / "run.trec", cli.folder / "qrels.txt", topics)
        turns, means = itertools.count(), {}

        def score() -> None:
            result = cli.json(
                "score", "run.trec", "--qrels", "qrels.txt", RAGMETER_DATA_DIR=f"data-{next(turns)}"
            )
            means["ours"] = result["metric"]["retrieval_metrics"]

        def peer() -> None:
            means["theirs"] = output_of(start_module(cli, "trec_peer", "run.trec", "qrels.txt"))

        ours, theirs = in_turns(3, lambda: seconds_of(score), lambda: seconds_of(peer))
    require_same_retrieval(means["ours"], means["theirs"])
    measure = f"`ragmeter score`, a TREC run of {topics:,} topics by {HITS:,} hits"
    yield Row(measure, f"{ours:.1f} s", f"pytrec_eval: {theirs:.1f} s", theirs / ours, "≥ 1", theirs >= ours)
