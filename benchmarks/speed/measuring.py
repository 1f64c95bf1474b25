"""Taking turns, and printing a row."""

import math
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from tests.support.processes import Process, Ragmeter


class Row(NamedTuple):
    measure: str
    ours: str
    beside: str
    ratio: float | None
    target: str
    met: bool | None

    def __str__(self) -> str:
        ratio = "" if self.ratio is None else f"{self.ratio:.3g}"
        met = {True: "yes", False: "**no**", None: ""}[self.met]
        return f"| {self.measure} | {self.ours} | {self.beside} | {ratio} | {self.target} | {met} |"


def in_turns(turns: int, *contenders: Callable[[], float | tuple[float, ...]]) -> list:
    """The median of each contender's figure, or of each of its figures."""
    results = zip(*([contender() for contender in contenders] for _ in range(turns)), strict=True)
    return [
        tuple(map(median, zip(*one, strict=True))) if isinstance(one[0], tuple) else median(one)
        for one in results
    ]


def seconds_of(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    started = clock()
    work()
    return clock() - started


def to_its_end(process: Process) -> Process:
    """A wait with a timeout would poll, and so round the time up to 50 ms."""
    process.popen.wait()
    return process.finish()


def require_same(what: str, ours: float, theirs: float) -> None:
    if not math.isclose(ours, theirs, abs_tol=1e-9):
        sys.exit(f"{what} differs, so the times do not compare: {ours} here and {theirs} there.")


def cpu_seconds(pid: int) -> float:
    """Of a process and all its descendants, living or not."""
    root = psutil.Process(pid)
    return sum(sum(one.cpu_times()[:4]) for one in (root, *root.children(recursive=True)))


def peak_mb(pid: int) -> float:
    """The peaks of a process and of its living descendants, added up."""
    family = [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]
    peaks = (re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{one}/status").read_text()) for one in family)
    return sum(int(peak[1]) for peak in peaks if peak) * 1024 / 1e6


@contextmanager
def fresh_cli() -> Iterator[Ragmeter]:
    with tempfile.TemporaryDirectory() as root:
        cli = Ragmeter(Path(root))
        cli.env["PYTHONPATH"] = str(Path(__file__).parents[2])
        try:
            yield cli
        finally:
            cli.close()
