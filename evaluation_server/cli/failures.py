"""An error as a message and an exit status."""

import ragmeter
from evaluation_server.cli.output import note
from evaluation_server.domain.errors import RagmeterError, Reason

DID_NOT_PASS = 1
BAD_INPUT = 2

_SYSTEM_FAILED = (Reason.UNAVAILABLE, Reason.BACKEND_FAILED)
# The service speaks to every caller. These add the command line's way to its remedy.
_HINTS = {
    "There is no task": "`ragmeter list` shows the tasks.",
    "There is no dataset": "`ragmeter dataset list` and `ragmeter dataset add PATH` do that.",
    "no chat model is named": "Without a server, give --judge-url URL --judge-model NAME.",
    "no embedding model is named": "Without a server, give --judge-url URL --judge-embedding-model NAME.",
    "[judge.models]": "Without a server, give --judge-url.",
    "first turns only": "`--first-turns` does that.",
    "Watch it": "`ragmeter watch ID` follows it.",
    "Cancel it": "`ragmeter cancel ID` does that.",
    "Resume it": "`ragmeter resume ID` does that.",
    " rescore": "See `ragmeter rescore ID -m METRIC`.",
}


def explained(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.filename or 'the output'}: {error.strerror}."
    return " ".join([str(error), *(hint for words, hint in _HINTS.items() if words in str(error))])


def report(error: Exception) -> int:
    """Prints a failure and gives its exit status. Raises again what is a bug rather than a failure."""
    if not isinstance(error, RagmeterError | ragmeter.RagmeterError) and not getattr(error, "strerror", None):
        raise error
    note(f"Error: {explained(error)}", "red")
    return DID_NOT_PASS if getattr(error, "reason", None) in _SYSTEM_FAILED else BAD_INPUT
