"""What finding an endpoint's pace costs, through the whole service and in real time. It takes six minutes.

python -m benchmarks.overload
"""

import itertools
import math
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

from tests.judge.scripted import ScriptedJudge, row
from tests.support.model_server import ModelServer, Reply
from tests.support.overload import Bucket, SlidingWindow
from tests.support.service import running_service, start_numbered

LATENCY = 0.2


def limited(limit, says_when, usual):
    lock = threading.Lock()

    def reply(body):
        with lock:
            wait = limit(time.monotonic())
        if wait is not None:
            return Reply({}, 429, {"Retry-After": math.ceil(wait)} if says_when else {})
        time.sleep(LATENCY)
        return usual(body)

    return reply


def measure(server, toml, start, count, least):
    moments, chat = [], server.chat

    def timed(body):
        moments.append(time.monotonic())
        reply = chat(body)
        moments.append(time.monotonic())
        return reply

    server.chat = timed
    with server, tempfile.TemporaryDirectory() as folder, running_service(Path(folder), toml) as client:
        result = start(client).wait()
    seconds = max(moments) - min(moments)
    return f"{result.task.failed} | {len(server.requests) / count:.2f} | {seconds / least:.2f}"


def system(chat, least, timeout=100):
    server = ModelServer()
    server.chat = chat
    toml = f'[models.m]\ntype = "chat"\nurl = "{server.url}"\ntimeout = {timeout}'
    return measure(server, toml, lambda client: start_numbered(client, 120), 120, least)


def rate_limited_system(kind, says_when):
    limit = kind(3, 1)
    return system(limited(limit, says_when, lambda _: "Yes."), limit.least_seconds(120) + LATENCY)


def one_worker():
    with ThreadPoolExecutor(1) as worker:
        return system(lambda _: worker.submit(time.sleep, 1).result() or "Yes.", 120, timeout=3.5)


def rate_limited_judge(kind, says_when):
    limit, server = kind(15, 60), ModelServer()
    judge = ScriptedJudge(server)
    server.chat = limited(limit, says_when, judge.reply)
    rows = [row(f"q{n}", f"x {n}", references=["x"]) for n in range(60)]
    toml = judge.toml().replace("retry_delay = 0.001", "")
    least = limit.least_seconds(60) + LATENCY
    return measure(server, toml, lambda client: client.score(rows, metrics=["correctness"]), 60, least)


def main():
    limits = list(itertools.product((Bucket, SlidingWindow), (False, True)))
    print("| Endpoint | Failed | Calls a question | Time / least possible |")
    # The judges mostly wait, so they run beside the systems, which take turns.
    with ProcessPoolExecutor(len(limits)) as pool:
        judges = [pool.submit(rate_limited_judge, *limit) for limit in limits]
        time.sleep(20)
        print(f"| One worker | {one_worker()} |")
        for (kind, says_when), judge in zip(limits, judges, strict=True):
            name = f"{kind.__name__}, Retry-After: {says_when}"
            print(f"| System, {name} | {rate_limited_system(kind, says_when)} |")
            print(f"| Judge, {name} | {judge.result()} |")


if __name__ == "__main__":
    main()
