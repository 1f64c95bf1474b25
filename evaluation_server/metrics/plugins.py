"""Metrics from other packages. They run in scoring processes, where they cannot slow or crash the service."""

import asyncio
import functools
import inspect
import numbers
import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import InvalidInput, RagmeterError
from evaluation_server.domain.pair import Output
from evaluation_server.metrics.metric import Assessment, Batch, Metric
from evaluation_server.support.text import clip

GROUP = "ragmeter.metrics"

_SECONDS = 120
_QUOTED_CHARACTERS = 400


class _Late(BaseException):
    """Not an Exception, which the plugin might catch."""


@functools.cache
def installed() -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for entry in entry_points(group=GROUP):
        found.setdefault(re.sub(r"\W", "_", entry.name.lower()), []).append(entry)
    return found


@dataclass(frozen=True, kw_only=True)
class Plugin(Metric):
    """A function of a question and its output, which another package lists as an entry point."""

    # One pair at a time, so that a crash or a hang costs no other.
    waits_for: int | None = 1

    def signature(self, models: object) -> str:
        entries = installed()[self.name]
        packages = [f"{entry.dist.name} {entry.dist.version}" for entry in entries if entry.dist]
        if len(packages) > 1:
            raise InvalidInput(
                f"The metric {self.name} is defined by {' and by '.join(packages)}. Uninstall one."
            )
        return "".join(packages)

    async def score(self, batch: Batch) -> Sequence[Assessment]:
        assert batch.helpers
        calls = [functools.partial(_assess, self.name, pair.question, pair.output) for pair in batch.pairs]
        try:
            return await asyncio.gather(*map(batch.helpers.in_process, calls))
        except RagmeterError as error:
            return [Assessment(error=str(error))] * len(calls)


def _assess(name: str, question: Question, output: Output) -> Assessment:
    """Runs in the main thread of a scoring process."""
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_SECONDS)
    try:
        function = installed()[name][0].load()
        value = function(question, output)
        return _checked(asyncio.run(value) if inspect.iscoroutine(value) else value, function)
    except _Late:
        return Assessment(error=f"The plugin took more than {_SECONDS} s.")
    except (Exception, SystemExit) as error:
        return Assessment(error=f"The plugin raised {clip(repr(error), _QUOTED_CHARACTERS)}")
    finally:
        signal.alarm(0)


def _checked(value: Any, function: object) -> Assessment:
    if value is NotImplemented:
        return Assessment()
    if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        return Assessment(
            error=f"The plugin returned {clip(repr(value), _QUOTED_CHARACTERS)}, "
            "not a number from 0 to 1 or NotImplemented."
        )
    return Assessment(
        float(value), group="retrieval" if getattr(function, "group", "") == "retrieval" else "generation"
    )


def _give_up(*_: object) -> None:
    raise _Late
