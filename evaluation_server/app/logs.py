"""Logs as one JSON object a line, on stderr."""

import json
import logging
import traceback
from datetime import UTC, datetime

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **{
                name: value
                for name, value in vars(record).items()
                if name not in _STANDARD_FIELDS and value != ""
            },
        }
        if record.exc_info:
            entry["traceback"] = _without_messages(record.exc_info[1])
        return json.dumps(entry, ensure_ascii=False, default=str)


def _without_messages(error: BaseException | None) -> str:
    """Where an error and its causes were raised. Their messages may quote users' text."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else None
        error = inner or error.__cause__ or error.__context__
    return "\n".join(
        "".join([*traceback.format_tb(one.__traceback__), type(one).__name__]) for one in reversed(chain)
    )


def configure_logs(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    # Libraries stay quiet at any level: HTTP clients log the addresses they call, secrets included.
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.getLogger("evaluation_server").setLevel(level.upper())
