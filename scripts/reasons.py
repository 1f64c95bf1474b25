"""Writes the server's error reasons as constants of each client."""

from evaluation_server.domain.errors import Reason

_GO_HEADER = """// Code generated from evaluation_server/domain/errors.py by `make generate`. DO NOT EDIT.

package ragmeter

// The reasons that a server gives. A newer server may give others.
const (
"""


def python() -> str:
    members = "".join(f'    {reason} = "{reason}"\n' for reason in Reason)
    return f'class Reason(StrEnum):\n    """{Reason.__doc__}"""\n\n{members}'


def go() -> str:
    names = {reason: _go_name(reason) for reason in Reason}
    width = max(map(len, names.values()))
    constants = "".join(f'\t{name:{width}} Reason = "{reason}"\n' for reason, name in names.items())
    return f"{_GO_HEADER}{constants})\n"


def _go_name(reason: Reason) -> str:
    return "Reason" + "".join("ID" if word == "ID" else word.title() for word in reason.split("_"))
