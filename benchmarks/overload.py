"""What finding an endpoint's pace costs, through the whole service and in real time. It takes four minutes.

python -m benchmarks.overload
"""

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
    with ProcessPoolExecutor(9) as pool:
        rows = {"One worker": pool.submit(one_worker)}
        for run in (rate_limited_system, rate_limited_judge):
            for kind in (Bucket, SlidingWindow):
                for says_when in (False, True):
                    name = f"{run.__name__}, {kind.__name__}, Retry-After: {says_when}"
                    rows[name] = pool.submit(run, kind, says_when)
                    time.sleep(3)
        print("| Endpoint | Failed | Calls a question | Time / least possible |")
        for name, outcome in rows.items():
            print(f"| {name} | {outcome.result()} |")


if __name__ == "__main__":
    main()
