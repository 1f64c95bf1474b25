"""Checks comparisons for calibration and for speed: `python -m benchmarks.compare [PAIRS]`.

The simulation draws seeded scores with a known truth. The timing is of real `ragmeter` processes on SQLite,
with the service inside them, and fails past 10 s or 1 GB for the comparison.
"""

import argparse
import random
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.large_corpus import MEMORY_LIMIT_MB, cost_of
from tests.analysis.simulation import SHAPES, simulate
from tests.support.processes import Ragmeter

SECONDS_LIMIT = 10


def print_calibration() -> None:
    print(f"{'scores':10}{'pairs':>6}{'false alarms':>14}{'change covered':>16}{'mean covered':>14}")
    for shape in SHAPES:
        for size in (10, 60, 1000):
            rates = simulate(shape, size, trials=2000)
            print(f"{shape:10}{size:6}{rates.alarms:14.1%}{rates.change:16.1%}{rates.mean:14.1%}", flush=True)


def outputs(size: int, seed: int) -> Iterator[dict]:
    """Two languages, ten topics, ten passages and a 20-word answer. Each seed draws every score anew."""
    rng, words = random.Random(seed), [f"word{number}" for number in range(40)]
    for number in range(size):
        retrieved = [f"passage-{rng.randrange(10**6)}" for _ in range(12)]
        retrieved[min(int(rng.expovariate(0.5)), 11)] = f"gold-{number}"
        question = {
            "id": f"question-{number}",
            "text": f"第{number}号产品的保修期是多久？"
            if number % 2
            else f"How long is item {number} covered?",
            "references": [" ".join(words[:20])],
            "relevant": {f"gold-{number}": 1},
            "tags": {"topic": f"topic-{number // 2 % 10}"},
        }
        answer = " ".join(rng.choices(words, k=20))
        yield {"question": question, "output": {"answer": answer, "retrieved": retrieved[:10]}}


def print_costs(size: int) -> None:
    with tempfile.TemporaryDirectory() as folder, closing(Ragmeter(Path(folder))) as cli:
        server = cli.serve()
        ids = [cli.client(server).score(outputs(size, seed)).wait().task.id for seed in (1, 2)]
        server.send(signal.SIGTERM).finish()
        started, process = time.monotonic(), cli.spawn("compare", *ids, "--json")
        cost = cost_of(process, started)
        [found] = process.json()["comparisons"]
    print(
        f"compare --json of {found['questions']:,} pairs, {len(found['metrics'])} metrics, "
        f"{len(found['slices'])} slices and {len(found['regressions']):,} regressions: "
        f"{cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU, {cost.peak_mb:.0f} MB"
    )
    if found["questions"] != size or len(found["regressions"]) != found["regression_count"]:
        sys.exit("Pairs or regressions were lost on the way.")
    if cost.seconds >= SECONDS_LIMIT or cost.peak_mb >= MEMORY_LIMIT_MB:
        sys.exit(f"The comparison reached {SECONDS_LIMIT} s or {MEMORY_LIMIT_MB} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="?", type=int, default=100_000)
    # The timing comes first: a child's peak memory counts what this process held when it started the child.
    print_costs(parser.parse_args().pairs)
    print_calibration()


if __name__ == "__main__":
    main()
