"""Logs as one JSON object a line. Bodies, headers and query strings are never among the fields."""

import asyncio
import contextlib
import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

import msgspec

logger = logging.getLogger("saucepan")

_LINES_A_WRITE = 8


class RequestLog:
    """Writes the lines of the requests that end in one turn of the event loop together, in one system call.

    It makes no `LogRecord`, which would cost a tenth of a small round's time.
    """

    def __init__(self) -> None:
        self._lines: list[str] = []

    def add(self, level: int, fields: dict[str, Any]) -> None:
        if logger.isEnabledFor(level):
            if not self._lines:
                asyncio.get_running_loop().call_soon(self._flush)
            self._lines.append(_line(level, "request", fields))

    def _flush(self) -> None:
        lines, self._lines = self._lines, []
        # Workers share the stream, and a pipe keeps only writes of up to 4 KiB whole.
        for first in range(0, len(lines), _LINES_A_WRITE):
            _emit("".join(lines[first : first + _LINES_A_WRITE]))


def _emit(text: str) -> None:
    # A log on a full disk, or a pipe whose reader has gone, must not stop the work that it reports on.
    with contextlib.suppress(OSError):
        sys.stderr.write(text)


def _line(level: int, message: str, fields: dict[str, Any]) -> str:
    line = {"time": datetime.now(UTC), "level": logging.getLevelName(level).lower(), "message": message, **fields}
    return msgspec.json.encode(line).decode() + "\n"


def describe(error: BaseException) -> dict[str, Any]:
    """An exception's type and frames. Its text could quote a completion, so it is left out."""
    return {"error": type(error).__name__, "traceback": "".join(traceback.format_tb(error.__traceback__))}


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if logger.isEnabledFor(record.levelno):
            error = record.exc_info[1] if record.exc_info else None
            message = record.getMessage().strip().encode(errors="replace").decode()
            _emit(_line(record.levelno, message, describe(error) if error else {}))


def configure(level: str) -> None:
    logging.basicConfig(level=logging.WARNING, handlers=[_Handler()], force=True)
    logger.setLevel(level.upper())
    server = logging.getLogger("uvicorn.error")
    server.setLevel(logging.INFO)
    server.addFilter(_keep_server_line)


def _keep_server_line(record: logging.LogRecord) -> bool:
    """Keep uvicorn's warnings and errors, and raise a worker's death, which it logs as information, to an error."""
    text = str(record.msg)
    if text.startswith("Child process") and text.endswith("died"):
        record.levelno, record.msg = logging.ERROR, f"{text}, and a new worker takes its place"
    return record.levelno >= logging.WARNING
