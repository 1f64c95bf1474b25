"""`ragmeter run` against an HTTP endpoint that returns texts, and against the built-in backend.

`python -m benchmarks.speed.runs ADDRESS SECONDS` is the endpoint.
"""

import asyncio
import json
import os
import random
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.request import urlopen

import uvloop
from aiohttp import ClientSession, web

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
    moments: list[float] = []

    async def ask(request: web.Request) -> web.Response:
        moments.append(time.perf_counter())
        number = int((await request.json())["question"].split()[-1])
        if latency:
            await asyncio.sleep(latency)
        moments.append(time.perf_counter())
        return web.Response(body=replies[number], content_type="application/json")

    async def span(request: web.Request) -> web.Response:
        """The seconds from the first question to the last reply, since this was last asked."""
        seconds = moments[-1] - moments[0]
        moments.clear()
        return web.json_response(seconds)

    app = web.Application()
    app.add_routes([web.post("/ask", ask), web.get("/span", span)])
    host, port = address.split(":")
    announce = partial(print, flush=True)
    web.run_app(app, host=host, port=int(port), print=announce, access_log=None, loop=uvloop.new_event_loop())


@contextmanager
def endpoint(latency: float) -> Iterator[tuple[Ragmeter, str]]:
    """The command, in a folder with the dataset, and the endpoint's address."""
    with fresh_cli() as cli:
        address = free_address()
        serving = start_module(cli, "runs", address, latency)
        write_dataset(cli.folder)
        eventually(lambda: serving.stdout)
        yield cli, f"http://{address}"


def run(cli: Ragmeter, *arguments: object, **options: object) -> tuple[float, float]:
    """The seconds and the CPU seconds of the whole command, with its children."""

    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, before = time.perf_counter(), spent()
    cli.run("run", *arguments, RAGMETER_DATA_DIR=f"data-{time.monotonic_ns()}", **options)
    return time.perf_counter() - started, spent() - before


def ask(cli: Ragmeter, url: str, labels: str, count: int, concurrency: int = 16) -> float:
    """The CPU seconds of a run against the endpoint."""
    flags = "--corpus", "corpus.jsonl", "--url", f"{url}/ask", "--limit", count, "--concurrency", concurrency
    return run(cli, f"{labels}.jsonl", *flags)[1]


def url_rate_rows(latency: float = 0.05) -> Iterator[Row]:
    """From the first question to the last reply, as the endpoint sees them, beside a loop that only asks."""
    with endpoint(latency) as (cli, url):

        def busy(count: int, concurrency: int) -> float:
            with urlopen(f"{url}/span") as reply:
                return count * latency / concurrency / json.load(reply)

        for concurrency, count, target in ((16, 4000, 0.90), (64, QUESTIONS, 0.75)):
            ask(cli, url, "ids", count, concurrency)
            ours = busy(count, concurrency)
            uvloop.run(only_ask(url, count // 4, concurrency))
            yield Row(
                f"`--url`, 50 ms system, ten chunks as text: share of {concurrency} slots kept busy",
                f"{ours:.2f}",
                f"a bare aiohttp loop: {busy(count // 4, concurrency):.2f}",
                None,
                f"≥ {target:.2f}",
                ours >= target,
            )


async def only_ask(url: str, count: int, concurrency: int) -> None:
    numbers = iter(range(count))

    async def work() -> None:
        for number in numbers:
            async with session.post(f"{url}/ask", json={"question": str(number)}) as reply:
                await reply.json()

    async with ClientSession() as session:
        await asyncio.gather(*(work() for _ in range(concurrency)))


def url_cpu_rows() -> Iterator[Row]:
    """What a run of 100 questions takes counts as start-up, and is left out."""
    with endpoint(0.0) as (cli, url):
        for labels in ("ids", "quotes"):
            few, many = (ask(cli, url, labels, count) for count in (100, QUESTIONS))
            ours = 1000 * (many - few) / (QUESTIONS - 100)
            measure = f"`--url`, instant system, {labels} as labels: CPU a pair"
            yield Row(measure, f"{ours:.2f} ms", f"start-up: {few:.1f} s", None, "≤ 1.2 ms", ours <= 1.2)


def builtin_rows() -> Iterator[Row]:
    """Beside the `ragmeter` program that RELEASED names, if any."""
    measure, dataset = (
        "The built-in backend on CMRC 2018, whole run",
        texts.DATA / "cmrc2018/cmrc2018_dev.json",
    )
    with fresh_cli() as ours, fresh_cli() as theirs:
        del theirs.env["PYTHONPATH"]
        contenders = [partial(run, ours, dataset)]
        if released := os.environ.get("RELEASED"):
            contenders.append(partial(run, theirs, dataset, program=released))
        (now, cpu), *others = in_turns(2, *contenders)
    shown = f"{now:.1f} s, {cpu:.1f} s of CPU"
    if not others:
        yield Row(measure, shown, "", None, "", None)
    for before, cpu in others:
        beside = f"the release: {before:.1f} s, {cpu:.1f} s of CPU"
        yield Row(measure, shown, beside, now / before, "≤ 0.50", now <= before / 2)


if __name__ == "__main__":
    serve(sys.argv[1], float(sys.argv[2]))
