"""The command line beside that of another checkout, whose `ragmeter` program RELEASED names."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.compare import outputs
from benchmarks.speed import features, sheets
from benchmarks.speed.measuring import Row, fresh_cli, in_turns, peak_mb, seconds_of
from tests.support.processes import Ragmeter

# The share of the other's time that each may take.
_LARGE = {"score": 1 / 3, "rescore": 1 / 4, "gate": 1 / 4, "report": 1 / 4, "export": 1 / 4}
_SMALL = {"compare": 0.7 / 1.3, "show": 0.4 / 0.6, "list": 0.4 / 0.6}


def rows() -> Iterator[Row]:
    if not (released := os.environ.get("RELEASED")):
        print(
            "Set RELEASED to another checkout's ragmeter program to time it beside this one.", file=sys.stderr
        )
        return
    yield from _beside(Path(released), 100, _SMALL, turns=5)
    yield from _beside(Path(released), 20_000, _LARGE, turns=3)
    yield _large_comparison(Path(released))


def _beside(released: Path, count: int, targets: dict[str, float], turns: int) -> Iterator[Row]:
    with fresh_cli() as ours, fresh_cli() as theirs:
        del theirs.env["PYTHONPATH"]
        files = [sheets.write(ours.folder / f"sheet-{seed}.jsonl", count, seed) for seed in (11, 12)]
        steps = features.command_line(ours, *files), features.command_line(theirs, *files, program=released)
        for (feature, new), (_, old) in zip(*steps, strict=True):
            if feature not in targets:
                if feature == "score":
                    new(), old()
                continue
            now, before = in_turns(
                turns, lambda work=new: seconds_of(work), lambda work=old: seconds_of(work)
            )
            yield _row(f"`{feature}`, {count:,} rows", now, before, "s", targets[feature])
            if feature == "report":
                sizes = ((cli.folder / "report.html").stat().st_size / 1e6 for cli in (ours, theirs))
                yield _row("That report's size", *sizes, "MB", 1 / 3)
                peaks = _report_peak(ours), _report_peak(theirs, program=released)
                yield _row("Memory while writing it", *peaks, "MB", 1 / 3)
            if feature == list(targets)[-1]:
                return


def _report_peak(cli: Ragmeter, **options: object) -> float:
    scored = [
        one["task"] for one in cli.json("list", **options)["evaluations"] if one["task"]["kind"] == "score"
    ]
    process, peak = cli.spawn("report", scored[-1]["id"], scored[0]["id"], **options), 0.0
    while process.popen.poll() is None:
        with suppress(psutil.Error, OSError):
            peak = max(peak, peak_mb(process.pid))
        time.sleep(0.05)
    process.finish()
    return peak


def _large_comparison(released: Path, count: int = 100_000) -> Row:
    def prepared(cli: Ragmeter, **options: object) -> Callable[[], float]:
        ids = [cli.json("score", file, **options)["task"]["id"] for file in files]
        return lambda: seconds_of(lambda: cli.run("compare", *ids, **options))

    with fresh_cli() as ours, fresh_cli() as theirs:
        del theirs.env["PYTHONPATH"]
        files = [ours.folder / f"outputs-{seed}.jsonl" for seed in (1, 2)]
        for seed, file in enumerate(files, 1):
            rows = (one["question"] | one["output"] for one in outputs(count, seed))
            file.write_text("".join(json.dumps({"question": row.pop("text"), **row}) + "\n" for row in rows))
        times = in_turns(3, prepared(ours), prepared(theirs, program=released))
    return _row(f"`compare`, {count:,} pairs", *times, "s", 1 / 3)


def _row(measure: str, now: float, before: float, unit: str, most: float) -> Row:
    share = now / before
    return Row(
        measure,
        f"{now:.3g} {unit}",
        f"the release: {before:.3g} {unit}",
        share,
        f"≤ {most:.2f}",
        share <= most,
    )
