"""Metrics from other packages. They run in scoring processes, where they cannot slow or crash the service."""

import asyncio
import functools
import inspect
import numbers
import os
import re
import signal
import sys
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.judge import Assessment
from evaluation_server.domain.pair import Output
from evaluation_server.metrics import catalog

GROUP = "ragmeter.metrics"

_SECONDS = 120
_QUOTED_CHARACTERS = 400


class _Late(BaseException):
    """Not an Exception, which the plugin might catch."""


@functools.cache
def installed() -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for entry in entry_points(group=GROUP):
        if catalog.is_free(name := re.sub(r"\W", "_", entry.name.lower())):
            found.setdefault(name, []).append(entry)
    return found


def signature(name: str) -> str:
    packages = [f"{entry.dist.name} {entry.dist.version}" for entry in installed()[name] if entry.dist]
    if len(packages) > 1:
        raise InvalidInput(f"The metric {name} is defined by {' and by '.join(packages)}. Uninstall one.")
    return "".join(packages)


def assess(name: str, question: Question, output: Output) -> Assessment:
    """Runs in the main thread of a scoring process."""
    # What a plugin prints must not end up among a command's results.
    os.dup2(sys.stderr.fileno(), 1)
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_SECONDS)
    try:
        function = installed()[name][0].load()
        value = function(question, output)
        return _checked(asyncio.run(value) if inspect.iscoroutine(value) else value, function)
    except _Late:
        return Assessment(error=f"The plugin took more than {_SECONDS} s.")
    except (Exception, SystemExit) as error:
        return Assessment(error=f"The plugin raised {error!r:.{_QUOTED_CHARACTERS}}")
    finally:
        signal.alarm(0)


def _checked(value: Any, function: object) -> Assessment:
    if value is NotImplemented:
        return Assessment()
    if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        return Assessment(
            error=f"The plugin returned {value!r:.{_QUOTED_CHARACTERS}}, "
            "not a number from 0 to 1 or NotImplemented."
        )
    return Assessment(
        float(value), "retrieval" if getattr(function, "group", "") == "retrieval" else "generation"
    )


def _give_up(*_: object) -> None:
    raise _Late
