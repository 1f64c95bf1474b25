"""Logs as one JSON object a line, on stderr."""

import json
import logging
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
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry, ensure_ascii=False, default=str)


def configure_logs(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    # Libraries stay quiet at any level: HTTP clients log the addresses they call, secrets included.
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.getLogger("evaluation_server").setLevel(level.upper())
