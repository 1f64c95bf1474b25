"""ragmeter gate"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import ragmeter
from evaluation_server.cli import options
from evaluation_server.cli.baselines import exported_task, stored_task
from evaluation_server.cli.connection import connect
from evaluation_server.cli.failures import BAD_INPUT, DID_NOT_PASS
from evaluation_server.cli.junit import as_junit
from evaluation_server.cli.output import destination, note, print_json, say
from evaluation_server.compare.comparability import canonical
from evaluation_server.compare.gate import Check, Result, check_drop, check_minimum, overall
from evaluation_server.domain.errors import InvalidInput, RagmeterError
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.wire.values import as_fields, from_client

app = typer.Typer()

_STATUS = {Result.PASSED: 0, Result.FAILED: DID_NOT_PASS, Result.UNDECIDED: BAD_INPUT}
_STYLES = {Result.PASSED: "green", Result.FAILED: "red", Result.UNDECIDED: "yellow"}

Limits = list[tuple[str, float]]


@app.command(epilog="Exit status: 0 passed, 1 a limit was missed, 2 it cannot decide.")
def gate(
    task_id: options.TaskId,
    *,
    minimum: Annotated[
        list[str] | None, typer.Option("--min", metavar="METRIC=VALUE", help="The lowest mean. Repeatable.")
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="ID|FILE", help="A task, or its export as JSON Lines.")
    ] = None,
    max_drop: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC=VALUE", help="The most that a mean may fall below the baseline's. Repeatable."
        ),
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    server: options.Server = None,
    as_json: options.Json = False,
) -> None:
    minimums, drops = _limits("--min", minimum), _limits("--max-drop", max_drop)
    if bool(baseline) != bool(drops) or not (minimums or drops):
        raise InvalidInput("Give --min METRIC=VALUE, or --baseline ID with --max-drop METRIC=VALUE, or both.")
    try:
        with connect(server) as client:
            checks = _checks(client, task_id, minimums, baseline, drops)
    except (RagmeterError, ragmeter.RagmeterError) as error:
        # Whatever went wrong, it must not look like a miss, or leave an earlier run's XML in place.
        rules = (("min", minimums), ("max-drop", drops))
        checks = [
            Check(rule, *limit, Result.UNDECIDED, str(error)) for rule, limits in rules for limit in limits
        ]
    if junit:
        with destination(junit) as file:
            file.write(as_junit(checks))
    _print(checks, as_json)
    raise typer.Exit(_STATUS[overall(checks)])


def _limits(option: str, flags: Sequence[str] | None) -> Limits:
    limits = []
    for flag in flags or ():
        # A metric's own options have equals signs too.
        parts = re.fullmatch(r"(.+)=\s*(\d+\.?\d*(?:e-\d+)?|\.\d+)\s*", flag)
        if not parts or float(parts[2]) > 1:
            raise InvalidInput(
                f"{option} takes a metric and a number from 0 to 1, as in ndcg10=0.8, not {flag!r}."
            )
        limits.append((parts[1], float(parts[2])))
    return limits


def _checks(
    client: ragmeter.Client, task_id: str, minimums: Limits, baseline: str | None, drops: Limits
) -> list[Check]:
    handle = client.handle(task_id)
    evaluation = from_client(Evaluation, handle.result())
    known = evaluation.signature.metrics
    minimums, drops = (
        [(name, limit) for given, limit in limits for name in canonical(given, known)]
        for limits in (minimums, drops)
    )
    checks = [check_minimum(evaluation, *limit) for limit in minimums]
    if baseline:
        is_id = re.fullmatch(r"[\w-]+", baseline) and not Path(baseline).is_file()
        before = stored_task(client.handle(baseline)) if is_id else exported_task(Path(baseline))
        after = stored_task(handle)
        checks += [check_drop(before, after, *limit) for limit in drops]
    return checks


def _print(checks: Sequence[Check], as_json: bool) -> None:
    if as_json:
        print_json({"result": overall(checks), "checks": as_fields(checks)})
    for result, message in dict.fromkeys((check.result, check.message) for check in checks):
        if result is Result.UNDECIDED:
            note(f"Cannot decide: {message}", _STYLES[result])
        elif not as_json:
            say(f"{result.capitalize()}: {message}", _STYLES[result])
