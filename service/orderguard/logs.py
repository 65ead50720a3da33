"""Log lines, for people or as JSON. None ever holds a caller's text."""

import json
import logging
from datetime import UTC, datetime
from typing import Literal

requests_log = logging.getLogger("orderguard.requests")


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
