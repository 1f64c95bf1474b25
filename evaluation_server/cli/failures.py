"""An error as a message and an exit status."""

import ragmeter
from evaluation_server.cli.output import note
from evaluation_server.domain.errors import RagmeterError, Reason

DID_NOT_PASS = 1
BAD_INPUT = 2

_SYSTEM_FAILED = (Reason.UNAVAILABLE, Reason.BACKEND_FAILED)


def report(error: Exception) -> int:
    """Raises again what is a bug rather than a failure."""
    if isinstance(error, OSError) and error.strerror:
        note(f"Error: {error.filename or 'the output'}: {error.strerror}.", "red")
        return BAD_INPUT
    if not isinstance(error, RagmeterError | ragmeter.RagmeterError):
        raise error
    note(f"Error: {error}", "red")
    return DID_NOT_PASS if error.reason in _SYSTEM_FAILED else BAD_INPUT
