"""The whole product, as real processes."""

import json
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.speed import stand_ins, texts
from benchmarks.speed.measuring import (
    Row,
    cpu_seconds,
    fresh_cli,
    in_turns,
    peak_mb,
    require_same,
    seconds_of,
    to_its_end,
)
from benchmarks.speed.trec_peer import TREC_NAMES
from ragmeter import Evaluation, Handle, Status
from tests.support.processes import Process, Ragmeter, eventually, free_address

RAGAS_PYTHON = Path(__file__).parents[2] / ".tools/ragas/bin/python"


def start_module(cli: Ragmeter, module: str, *arguments: object) -> Process:
    return cli.spawn("-m", f"benchmarks.speed.{module}", *arguments, program=sys.executable)


def output_of(process: Process) -> dict:
    return to_its_end(process).json()


def require_same_retrieval(ours: dict, theirs: dict) -> None:
    for name in TREC_NAMES:
        require_same(name, ours[name], theirs[name])


class Bench:
    """A server with a stand-in backend."""

    def __init__(self, cli: Ragmeter, latency: float) -> None:
        self.cli, self.backend_address = cli, free_address()
        backend = start_module(cli, "stand_ins", "backend", self.backend_address, latency)
        cli.configure(f'[backends.stand_in]\naddress = "{self.backend_address}"\n')
        self.server = cli.serve()
        self.client = cli.client(self.server)
        eventually(lambda: backend.stdout)
        self.run(self.upload(100))

    def upload(self, count: int) -> str:
        questions = (
            {
                "id": f"q{n}",
                "text": f"question {n}",
                "references": texts.mixed_pair(n)[1:],
                "relevant": texts.relevant(n),
            }
            for n in range(count)
        )
        return self.client.upload(
            questions, [{"id": f"p{n}", "text": text} for n, text in enumerate(stand_ins.corpus())]
        ).id

    def run(self, dataset: str, **request: int) -> Evaluation:
        return succeeded(self.client.start(dataset, **request))


@contextmanager
def bench(latency: float = 0.0) -> Iterator[Bench]:
    with fresh_cli() as cli:
        yield Bench(cli, latency)


def succeeded(handle: Handle) -> Evaluation:
    result = handle.wait()
    if result.task.status is not Status.SUCCEEDED:
        sys.exit(f"A task did not succeed: {result.task.error}")
    return result


def duration(result: Evaluation) -> float:
    return (result.task.finished_at - result.task.created_at).total_seconds()


def score_rows(count: int = 50_000) -> Iterator[Row]:
    with fresh_cli() as cli:
        with (cli.folder / "outputs.jsonl").open("w") as file:
            for n in range(count):
                answer, reference = texts.mixed_pair(n)
                row = {
                    "id": f"q{n}",
                    "answer": answer,
                    "references": [reference],
                    "relevant": texts.relevant(n),
                }
                print(
                    json.dumps(
                        row | {"retrieved": [f"p{one}" for one in texts.ranking(n)]}, ensure_ascii=False
                    ),
                    file=file,
                )
        results, scripted = [], []

        def score() -> None:
            results.append(cli.json("score", "outputs.jsonl", RAGMETER_DATA_DIR=f"data-{len(results)}"))

        def script() -> None:
            scripted.append(output_of(start_module(cli, "peers", "score", "outputs.jsonl")))

        # The script takes minutes, so it has a single turn, between the others.
        times = [seconds_of(work) for work in (score, score, script, score)]
    theirs, ours = times.pop(2), statistics.median(times)
    require_same_retrieval(results[0]["metric"]["retrieval_metrics"], scripted[0])
    beside = f"a script over sacrebleu, rouge-score and pytrec_eval: {theirs:.0f} s"
    yield Row(
        f"`ragmeter score`, {count:,} pairs",
        f"{ours:.1f} s",
        beside,
        theirs / ours,
        "≥ 18",
        theirs / ours >= 18,
    )


def cpu_rows() -> Iterator[Row]:
    with bench() as running:
        dataset = running.upload(10_000)
        expected = running.run(dataset, limit=1000).metric.retrieval_metrics

        def serve() -> float:
            return (
                seconds_of(lambda: running.run(dataset), lambda: cpu_seconds(running.server.pid))
                * 1e6
                / 10_000
            )

        def loop() -> float:
            means = output_of(start_module(running.cli, "peers", "ask", running.backend_address, 1000))
            require_same_retrieval(expected, means)
            return means["cpu_seconds"] * 1e6 / 1000

        ours, theirs = in_turns(3, serve, loop)
    beside = f"a serial loop over the same tools: {theirs:,.0f} µs"
    yield Row(
        "Server CPU a pair, instant backend",
        f"{ours:,.0f} µs",
        beside,
        theirs / ours,
        "≥ 6",
        theirs / ours >= 6,
    )


def rate_rows(latency: float = 0.05) -> Iterator[Row]:
    with bench(latency) as running:
        dataset = running.upload(6400)

        def rate(concurrency: int) -> float:
            return (
                100
                * concurrency
                / duration(running.run(dataset, concurrency=concurrency, limit=100 * concurrency))
            )

        rates = in_turns(3, lambda: rate(16), lambda: rate(64))
    for concurrency, ours, target in zip((16, 64), rates, (0.92, 0.85), strict=True):
        ideal = concurrency / latency
        measure, beside = (
            f"Pairs a second, 50 ms backend, concurrency {concurrency}",
            f"concurrency / latency: {ideal:,.0f}",
        )
        yield Row(measure, f"{ours:,.0f}", beside, ours / ideal, f"≥ {target}", ours / ideal >= target)


def growth_rows() -> Iterator[Row]:
    def cost(count: int) -> tuple[float, float]:
        with bench() as running:
            return duration(running.run(running.upload(count))), peak_mb(running.server.pid)

    small, large = in_turns(3, lambda: cost(10_000), lambda: cost(100_000))
    for what, unit, few, many, most in zip(
        ("time", "peak memory"), ("s", "MB"), small, large, (11, 1.5), strict=True
    ):
        beside = f"10,000 pairs: {few:.3g} {unit}"
        yield Row(
            f"100,000 pairs, {what}",
            f"{many:.3g} {unit}",
            beside,
            many / few,
            f"≤ {most}",
            many / few <= most,
        )


def watcher_rows() -> Iterator[Row]:
    with bench() as running:
        task = running.client.start(running.upload(100_000))
        watchers = start_module(running.cli, "stand_ins", "watchers", running.server.address, task.id, 100)
        eventually(lambda: watchers.stdout)
        first, pauses, started = task.result().task.finished, [], time.monotonic()
        while len(pauses) < 500:
            pauses.append(1000 * seconds_of(task.result))
            time.sleep(0.005)
        progress = task.result().task
        if progress.finished_at or watchers.popen.poll() is not None:
            sys.exit("The run or its watchers ended before the calls did.")
        rate = (progress.finished - first) / (time.monotonic() - started)
    p99 = statistics.quantiles(pauses, n=100)[98]
    beside = f"median {statistics.median(pauses):.0f} ms; the run went at {rate:,.0f} pairs a second"
    yield Row("EvaluationResult with 100 watchers, p99", f"{p99:.0f} ms", beside, None, "< 100 ms", p99 < 100)


def start_rows() -> Iterator[Row]:
    def first_run() -> float:
        with fresh_cli() as cli:
            return seconds_of(lambda: cli.spawn("run").popen.wait() and sys.exit("The run failed."))

    with fresh_cli() as cli:
        usage, sample, ragas = in_turns(
            5,
            lambda: seconds_of(lambda: cli.run("--help")),
            first_run,
            lambda: seconds_of(
                lambda: cli.run("-c", "import ragas", program=RAGAS_PYTHON, RAGAS_DO_NOT_TRACK="true")
            ),
        )
    for measure, ours, most in (("`ragmeter --help`", usage, 0.4), ("`ragmeter run`, the sample", sample, 3)):
        yield Row(
            measure,
            f"{ours:.2f} s",
            f"`import ragas`: {ragas:.1f} s",
            ragas / ours,
            f"< {most} s",
            ours < most,
        )
