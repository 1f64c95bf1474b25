"""Checks, uploads, ingests and removes large corpora: `python -m benchmarks.large_corpus [PASSAGES]...`.

Every step is a real `ragmeter` process, talking to `ragmeter serve` on SQLite. The backend only notes the ids
that it is sent, so the time and memory are Ragmeter's own. It fails past 1 GB or past linear growth.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import msgspec

from tests.support.backend import ScriptedBackend
from tests.support.processes import Process, Ragmeter

QUESTIONS = 1000
MEMORY_LIMIT_MB = 1000
# How much longer a step may take for each passage in the largest corpus than in the smallest.
GROWTH_LIMIT = 1.1


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def write_files(folder: Path, size: int) -> None:
    """Passages of about 500 characters, in random order of id."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(3, 9))) for _ in range(20_000)]
    sentences = [" ".join(rng.choices(words, k=14)) + "." for _ in range(20_000)]
    with (folder / "corpus.jsonl").open("wb") as corpus:
        for position in range(size):
            # A prime stride visits every number without holding a shuffled list.
            number = position * 15_485_863 % size
            text = f"{number} " + " ".join(rng.choices(sentences, k=5))
            corpus.write(msgspec.json.encode({"id": f"p{number}", "text": text}) + b"\n")
    rows = (f"q{n},question {n},item {n} is fine,p{n}\n" for n in range(QUESTIONS))
    (folder / "questions.csv").write_text("id,question,answer,relevant\n" + "".join(rows))


def cost_of(process: Process, started: float) -> Cost:
    _, status, usage = os.wait4(process.pid, 0)
    process.popen.returncode = os.waitstatus_to_exitcode(status)
    process.finish()
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def measure(size: int) -> dict[str, Cost]:
    with ExitStack() as stack:
        cli = Ragmeter(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.callback(cli.close)
        write_files(cli.folder, size)
        backend, received = ScriptedBackend().start(), []
        stack.callback(backend.stop)
        backend.after["CreateKnowledge"] = lambda *_: received.extend(map(len, backend.knowledge.values()))
        cli.configure(backend.toml())
        costs, opened, server = {}, time.monotonic(), cli.serve()

        def step(name: str, *arguments: str) -> dict:
            started, process = (
                time.monotonic(),
                cli.spawn(*arguments, "--json", RAGMETER_SERVER=server.address),
            )
            costs[name] = cost_of(process, started)
            return process.json()

        files = ("questions.csv", "--corpus", "corpus.jsonl")
        checked = step("dataset check", "dataset", "check", *files)
        stored = step("dataset add", "dataset", "add", *files)
        task = step("run", "run", stored["id"], "--backend", "scripted")["task"]
        step("dataset remove", "dataset", "remove", stored["id"])
        costs["serve"] = cost_of(server.send(signal.SIGTERM), opened)
        counts = (checked["passages"], stored["passages"], received, task["finished"])
        if counts != (size, size, [size], QUESTIONS):
            sys.exit(f"Something was lost on the way: checked, stored, received and asked are {counts}.")
        return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passages", nargs="*", type=int, default=[100_000, 1_000_000])
    sizes = sorted(parser.parse_args().passages)
    print(f"{'passages':>10}  {'process':14}{'seconds':>9}{'CPU s':>9}{'peak MB':>9}")
    results = {}
    for size in sizes:
        results[size] = measure(size)
        for name, cost in results[size].items():
            print(
                f"{size:10,}  {name:14}{cost.seconds:9.1f}{cost.cpu_seconds:9.1f}{cost.peak_mb:9.0f}",
                flush=True,
            )
    growth = max(cost.seconds / results[sizes[0]][name].seconds for name, cost in results[sizes[-1]].items())
    print(f"{sizes[-1] / sizes[0]:.1f} times the passages took at most {growth:.1f} times as long.")
    if growth > GROWTH_LIMIT * sizes[-1] / sizes[0]:
        sys.exit("Time grew faster than the corpus.")
    if any(cost.peak_mb >= MEMORY_LIMIT_MB for costs in results.values() for cost in costs.values()):
        sys.exit(f"A process reached {MEMORY_LIMIT_MB} MB.")


if __name__ == "__main__":
    main()
