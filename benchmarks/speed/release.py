"""The command line beside that of another checkout, whose `ragmeter` program RELEASED names."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import features, sheets
from benchmarks.speed.measuring import Row, fresh_cli, in_turns, seconds_of

# The share of the other's time that each may take.
_LARGE = {"score": 1 / 3, "rescore": 1 / 4, "compare": 1 / 3, "gate": 1 / 4, "report": 1 / 4, "export": 1 / 4}
_SMALL = {"compare": 0.7 / 1.3, "show": 0.4 / 0.6, "list": 0.4 / 0.6}


def rows() -> Iterator[Row]:
    if not (released := os.environ.get("RELEASED")):
        print(
            "Set RELEASED to another checkout's ragmeter program to time it beside this one.", file=sys.stderr
        )
        return
    yield from _beside(Path(released), 100, _SMALL, turns=5)
    yield from _beside(Path(released), 20_000, _LARGE, turns=1)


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
