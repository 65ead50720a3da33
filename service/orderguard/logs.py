"""Log lines, for people or as JSON. None ever holds a caller's text."""

import json
import logging
import os
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Literal

requests_log = logging.getLogger("orderguard.requests")

WAITING_LINES = 10_000
FLUSH_SECONDS = 2


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def configure_logs(style: Literal["text", "json"] = "text") -> None:
    """Sends logs to standard error. The JSON style adds a line for each request."""
    handler = logging.StreamHandler()
    as_text = logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    handler.setFormatter(JsonFormatter() if style == "json" else as_text)
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("orderguard").setLevel(logging.INFO)
    requests_log.setLevel(logging.INFO if style == "json" else logging.WARNING)


class BackgroundHandler(logging.Handler):
    """Writes to standard error from a thread of its own, and drops lines when too many are waiting."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._dropped = 0
        self._writer = threading.Thread(target=self._write, name="logs", daemon=True)
        self._writer.start()

    def emit(self, record: logging.LogRecord) -> None:
        if self._lines.qsize() >= WAITING_LINES:
            self._dropped += 1
            return
        if self._dropped:
            message = f"{self._dropped} log lines were dropped, since nothing read them"
            self._dropped = 0
            self.emit(logging.LogRecord("orderguard", logging.WARNING, __file__, 0, message, None, None))
        try:
            self._lines.put(self.format(record))
        except Exception:
            self.handleError(record)

    def finish(self) -> None:
        self._lines.put(None)
        self._writer.join(FLUSH_SECONDS)

    def _write(self) -> None:
        encoding = os.device_encoding(2) or "utf-8"
        while (line := self._lines.get()) is not None:
            rest = f"{line}\n".encode(encoding, "backslashreplace")
            # Not through sys.stderr, whose lock Python would wait for at exit.
            with suppress(OSError):
                while rest:
                    rest = rest[os.write(2, rest) :]


@contextmanager
def logs_in_background() -> Iterator[None]:
    """Keeps a pipe that nobody reads from stopping whoever logs."""
    root, handler = logging.getLogger(), BackgroundHandler()
    before, root.handlers = root.handlers, [handler]
    handler.setFormatter(before[0].formatter)
    logging.captureWarnings(True)
    try:
        yield
    finally:
        logging.captureWarnings(False)
        root.handlers = before
        handler.finish()
