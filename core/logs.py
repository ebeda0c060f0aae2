"""JSON logs that carry the request id and nothing of a request's content."""

import asyncio
import logging
import sys
import time
import traceback
from contextvars import ContextVar
from logging.handlers import RotatingFileHandler
from typing import Any

from pydantic_core import to_json

from core.settings import MIB, Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

FLUSH_SECONDS = 0.25
_ACCESS = logging.getLogger("quartet.access")


class JsonFormatter(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        if record.name == _ACCESS.name:
            return record.getMessage()
        line: dict[str, Any] = {
            "time": round(record.created, 3),
            "level": record.levelname,
            "service": self._service,
            "logger": record.name,
            "message": record.getMessage(),
            "request_id": request_id.get(),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message often quotes the input, so only its type and place are kept.
            line["error"] = type(error).__name__
            line["traceback"] = [
                f"{frame.filename}:{frame.lineno} in {frame.name}"
                for frame in traceback.extract_tb(error.__traceback__)
            ]
        return to_json(line).decode()


class AccessLog:
    """One line a request, written in bunches: a write for each would cost more than a request."""

    def __init__(self, service: str) -> None:
        self._service = service
        self._lines: list[bytes] = []

    def record(self, **fields: Any) -> None:
        if not _ACCESS.isEnabledFor(logging.INFO):
            return
        if not self._lines:
            asyncio.get_running_loop().call_later(FLUSH_SECONDS, self.flush)
        line = {"time": round(time.time(), 3), "level": "INFO", "service": self._service, **fields}
        self._lines.append(to_json(line))

    def flush(self) -> None:
        lines, self._lines = self._lines, []
        if lines:
            _ACCESS.info(b"\n".join(lines).decode())


def configure_logging(service: str, settings: Settings) -> None:
    """Log to standard error or, with a log file, to it and only warnings to standard error."""
    handlers: list[logging.Handler] = [logging.StreamHandler(sys.stderr)]
    if settings.log_file is not None:
        handlers[0].setLevel(logging.WARNING)
        settings.log_file.parent.mkdir(parents=True, exist_ok=True)
        handlers.append(RotatingFileHandler(settings.log_file, maxBytes=20 * MIB, backupCount=2))
    for handler in handlers:
        handler.setFormatter(JsonFormatter(service))
    logging.basicConfig(level=settings.log_level, handlers=handlers, force=True)
    logging.raiseExceptions = False  # On a full disk, each line would print a traceback.
    logging.captureWarnings(True)
    # These quote pieces of a file or form that they cannot parse.
    for name in ("python_multipart", "pypdf", "bs4.dammit"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
