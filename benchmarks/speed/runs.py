"""`ragmeter run` against an HTTP endpoint that returns texts, and against the built-in backend.

`python -m benchmarks.speed.runs ADDRESS SECONDS` is the endpoint.
"""

import asyncio
import json
import random
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import uvloop
from aiohttp import web

from benchmarks.speed import texts
from benchmarks.speed.measuring import Row, fresh_cli, in_turns
from benchmarks.speed.service import start_module
from tests.support.processes import Ragmeter, eventually, free_address

CHUNK = 500
QUESTIONS = 10_000


def corpus() -> list[str]:
    return [text for text in texts.passages("English") if len(text) >= 2 * CHUNK][: texts.PASSAGES]


def case(passages: list[str], number: int) -> tuple[dict, dict]:
    """A question, and its reply: ten of 4,000 chunks, without ids. Five in six hold the quote."""
    chance = random.Random(number)
    chosen = chance.sample(range(len(passages)), 12)
    chunks = [passages[at][start : start + CHUNK] for at in chosen for start in [chance.choice((0, CHUNK))]]
    wanted = chance.randrange(12)
    words = chunks[wanted].split()[chance.randrange(1, 20) :]
    question = {
        "id": f"q{number}",
        "question": f"What follows {' '.join(words[:8])}? {number}",
        "reference": " ".join(words[12:16]),
        "ids": [f"p{chosen[wanted]}"],
        "quotes": [" ".join(words[5:25])],
    }
    return question, {"answer": " ".join(words[8:33]), "retrieved": [{"text": one} for one in chunks[:10]]}


def write_dataset(folder: Path) -> None:
    passages = corpus()
    with (folder / "corpus.jsonl").open("w") as file:
        file.writelines(json.dumps({"id": f"p{n}", "text": text}) + "\n" for n, text in enumerate(passages))
    questions = [case(passages, number)[0] for number in range(QUESTIONS)]
    for labels, column in (("ids", "relevant"), ("quotes", "quotes")):
        with (folder / f"{labels}.jsonl").open("w") as file:
            for one in questions:
                row = {name: one[name] for name in ("id", "question", "reference")}
                print(json.dumps(row | {column: one[labels]}), file=file)


def serve(address: str, latency: float) -> None:
    passages = corpus()
    replies = [json.dumps(case(passages, number)[1]).encode() for number in range(QUESTIONS)]

    async def ask(request: web.Request) -> web.Response:
        number = int((await request.json())["question"].split()[-1])
        if latency:
            await asyncio.sleep(latency)
        return web.Response(body=replies[number], content_type="application/json")

    app = web.Application()
    app.router.add_post("/ask", ask)
    host, port = address.split(":")
    ready = lambda _: print("ready", flush=True)  # noqa: E731
    web.run_app(app, host=host, port=int(port), print=ready, access_log=None, loop=uvloop.new_event_loop())


@contextmanager
def endpoint(latency: float) -> Iterator[tuple[Ragmeter, tuple[str, ...]]]:
    """The command, in a folder with the dataset, and the flags that name the endpoint and the corpus."""
    with fresh_cli() as cli:
        address = free_address()
        serving = start_module(cli, "runs", address, latency)
        write_dataset(cli.folder)
        eventually(lambda: serving.stdout)
        yield cli, ("--corpus", "corpus.jsonl", "--url", f"http://{address}/ask")


def run(cli: Ragmeter, *arguments: object) -> tuple[dict, float, float]:
    """The task, and the seconds and CPU seconds of the whole command with its children."""

    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, before = time.perf_counter(), spent()
    task = cli.json("run", *arguments, RAGMETER_DATA_DIR=f"data-{time.monotonic_ns()}")["task"]
    if task["failed"]:
        sys.exit(f"{task['failed']} questions failed.")
    return task, time.perf_counter() - started, spent() - before


def url_rate_rows(latency: float = 0.05) -> Iterator[Row]:
    with endpoint(latency) as (cli, flags):

        def rate(concurrency: int) -> float:
            count = 100 * concurrency
            task = run(cli, "ids.jsonl", *flags, "--concurrency", concurrency, "--limit", count)[0]
            started, finished = (datetime.fromisoformat(task[name]) for name in ("started_at", "finished_at"))
            return count / (finished - started).total_seconds()

        rates = in_turns(3, lambda: rate(16), lambda: rate(64))
    for concurrency, ours, target in zip((16, 64), rates, (0.90, 0.75), strict=True):
        ideal = concurrency / latency
        yield Row(
            f"`--url`, pairs a second, 50 ms system, ten chunks as text, concurrency {concurrency}",
            f"{ours:,.0f}",
            f"concurrency / latency: {ideal:,.0f}",
            ours / ideal,
            f"≥ {target:.2f}",
            ours / ideal >= target,
        )


def url_cpu_rows() -> Iterator[Row]:
    """What a run of 100 questions takes is start-up, and is left out."""
    with endpoint(0.0) as (cli, flags):
        for labels in ("ids", "quotes"):
            few, many = (run(cli, f"{labels}.jsonl", *flags, "--limit", n)[2] for n in (100, QUESTIONS))
            ours = 1000 * (many - few) / (QUESTIONS - 100)
            measure = f"`--url`, CPU a pair, instant system, {labels} as labels"
            yield Row(measure, f"{ours:.2f} ms", f"start-up: {few:.1f} s", None, "≤ 1.2 ms", ours <= 1.2)


def builtin_rows() -> Iterator[Row]:
    with fresh_cli() as cli:
        [(seconds, cpu)] = in_turns(3, lambda: run(cli, texts.DATA / "cmrc2018/cmrc2018_dev.json")[1:])
    measure = "The built-in backend on CMRC 2018, whole run"
    yield Row(measure, f"{seconds:.1f} s", f"CPU: {cpu:.1f} s", None, "≤ 5.5 s", seconds <= 5.5)


if __name__ == "__main__":
    serve(sys.argv[1], float(sys.argv[2]))
