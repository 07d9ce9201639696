"""Logs as one JSON object a line. Bodies, headers and query strings are never among the fields."""

import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

import msgspec

logger = logging.getLogger("saucepan")


def write(level: int, message: str, fields: dict[str, Any]) -> None:
    """Write a line without a `LogRecord`, which would cost a tenth of a small round's time."""
    if logger.isEnabledFor(level):
        line = {"time": datetime.now(UTC), "level": logging.getLevelName(level).lower()}
        sys.stderr.write(msgspec.json.encode(line | {"message": message} | fields).decode() + "\n")


def describe(error: BaseException) -> dict[str, Any]:
    """An exception's type and frames. Its text could quote a completion, so it is left out."""
    return {"error": type(error).__name__, "traceback": "".join(traceback.format_tb(error.__traceback__))}


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        message = record.getMessage().strip().encode(errors="replace").decode()
        write(record.levelno, message, describe(error) if error else {})


def configure(level: str) -> None:
    logging.basicConfig(level=logging.WARNING, handlers=[_Handler()], force=True)
    logger.setLevel(level.upper())
