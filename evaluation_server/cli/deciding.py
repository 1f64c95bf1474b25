"""The commands that turn scores into decisions: compare, report and gate."""

import gc
import re
from collections.abc import Sequence
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import msgspec
import typer

import ragmeter
from evaluation_server.cli import options
from evaluation_server.cli.connection import connect
from evaluation_server.cli.failures import BAD_INPUT, DID_NOT_PASS, explained
from evaluation_server.cli.options import count, option
from evaluation_server.cli.output import destination, note, print_json, print_report, say
from evaluation_server.domain.errors import InvalidInput, RagmeterError
from evaluation_server.domain.gate import Check, Result
from evaluation_server.reporting.junit import as_junit

_STATUS = {"passed": 0, "failed": DID_NOT_PASS, "undecided": BAD_INPUT}
_STYLES = {"passed": "green", "failed": "red", "undecided": "yellow"}

Metrics = Annotated[
    list[str] | None, option("Only this metric or set. Repeatable.", "METRIC", "--metric", "-m")
]


class Format(StrEnum):
    TEXT = auto()
    MARKDOWN = auto()
    JSON = auto()


def compare(
    baseline: Annotated[
        str, typer.Argument(metavar="BASELINE", help="A task's id or name, latest, or its JSON Lines export.")
    ],
    candidates: Annotated[
        list[str], typer.Argument(metavar="CANDIDATE...", help="The tasks to judge, likewise.")
    ],
    *,
    metrics: Metrics = None,
    regressions: Annotated[
        int | None, count("Questions that got worse to list. Default: 5, or all in JSON.")
    ] = None,
    chosen: Annotated[
        Format,
        option("text, markdown for a pull request, or json.", "NAME", "--format", case_sensitive=False),
    ] = Format.TEXT,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    tasks = list(map(_task_or_export, [baseline, *candidates]))
    # Pairs hold no cycles, and looking for some takes a quarter of a large comparison.
    gc.disable()
    with connect(server) as client:
        if as_json or chosen is Format.JSON:
            print_json(
                {
                    "comparisons": client.compare(
                        *tasks, metrics=metrics or (), regression_limit=regressions or 0
                    )
                }
            )
        else:
            print_report(
                client, *tasks, format=chosen.value, metrics=metrics or (), question_limit=regressions
            )


def report(
    tasks: Annotated[
        list[str],
        typer.Argument(
            metavar="ID...", help="One task, or a baseline and then its candidates. Exports do too."
        ),
    ],
    *,
    output: Annotated[
        Path, option("The file to write. Default: report.html.", "FILE", "--output", "-o")
    ] = Path("report.html"),
    metrics: Metrics = None,
    server: options.Server = None,
) -> None:
    with connect(server) as client:
        page = client.report(*map(_task_or_export, tasks), metrics=metrics or ()).encode()
    with destination(output) as file:
        file.write(page)
    note(f"Wrote {output} ({len(page) / 1e6:.1f} MB).")


def gate(
    task_id: options.TaskId,
    *,
    minimum: Annotated[
        list[str] | None, option("The lowest mean. Repeatable.", "METRIC=VALUE", "--min")
    ] = None,
    maximum: Annotated[
        list[str] | None,
        option(
            "The highest latency_p50_ms, _p95_ms, _p99_ms, cost or cost_per_question.", "NAME=VALUE", "--max"
        ),
    ] = None,
    baseline: Annotated[str | None, option("A task, or its export as JSON Lines.", "ID|FILE")] = None,
    max_drop: Annotated[
        list[str] | None,
        option("The most that a mean may fall below the baseline's. Repeatable.", "METRIC=VALUE"),
    ] = None,
    junit: Annotated[Path | None, option("Also write JUnit XML.", "FILE")] = None,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    """Pass or fail a task against thresholds or a baseline.

    For a slice, put it in brackets: --min 'mrr[language=zh]=0.8'.
    Exit status: 0 passed, 1 a limit was missed, 2 it cannot decide.
    """
    minimums, drops = _limits("--min", minimum), _limits("--max-drop", max_drop)
    maximums = _limits("--max", maximum)
    if bool(baseline) != bool(drops) or not (minimums or maximums or drops):
        raise InvalidInput(
            "Give --min METRIC=VALUE, --max NAME=VALUE, or --baseline ID with --max-drop METRIC=VALUE."
        )
    try:
        with connect(server) as client:
            before = _task_or_export(baseline) if baseline else None
            found = ragmeter.to_dict(
                client.handle(task_id).gate(minimums, maximums=maximums, baseline=before, max_drops=drops)
            )
    except (RagmeterError, ragmeter.RagmeterError, OSError) as error:
        # Whatever went wrong, it must not look like a miss, or leave an earlier run's XML in place.
        checks = [
            Check(rule=rule, metric=metric, limit=limit, result=Result.UNDECIDED, message=explained(error))
            for rule, limits in (("min", minimums), ("max", maximums), ("max-drop", drops))
            for metric, limit in limits
        ]
        found = {"result": Result.UNDECIDED, "checks": msgspec.to_builtins(checks), "junit": as_junit(checks)}
    xml = found.pop("junit")
    if junit:
        with destination(junit) as file:
            file.write(xml.encode())
    if as_json:
        print_json(found)
    for result, message in dict.fromkeys((check["result"], check["message"]) for check in found["checks"]):
        if result == Result.UNDECIDED:
            note(f"Cannot decide: {message}", _STYLES[result])
        elif not as_json:
            say(f"{result.capitalize()}: {message}", _STYLES[result])
    raise typer.Exit(_STATUS[found["result"]])


def _task_or_export(given: str) -> str | Path:
    is_file = given.lower().endswith((".jsonl", ".gz")) or (len(given) < 255 and Path(given).is_file())
    return Path(given) if is_file else given


def _limits(name: str, flags: Sequence[str] | None) -> list[tuple[str, float]]:
    limits = []
    for flag in flags or ():
        # A metric's own options have equals signs too.
        parts = re.fullmatch(r"(.+)=\s*(\d+\.?\d*(?:e-\d+)?|\.\d+)\s*", flag)
        if name == "--max" and not parts:
            raise InvalidInput(f"--max takes a name and a number, as in latency_p95_ms=2000, not {flag!r}.")
        if not parts or (float(parts[2]) > 1 and name != "--max"):
            raise InvalidInput(
                f"{name} takes a metric and a number from 0 to 1, as in ndcg10=0.8, not {flag!r}."
            )
        limits.append((parts[1], float(parts[2])))
    return limits
