"""Every error that a user is meant to read. Each message is one line that names the cause."""

from pydantic import ValidationError

ERROR_PREFIX = "error: "


class OrderguardError(Exception):
    """Base of the errors below."""


class InvalidInputError(OrderguardError):
    """A request, a setting or a user's file is wrong."""


class InvalidTextError(InvalidInputError):
    """One of a request's texts is wrong. `fault` completes a sentence that starts with its name."""

    def __init__(self, index: int, fault: str) -> None:
        super().__init__(index, fault)
        self.index, self.fault = index, fault

    def __str__(self) -> str:
        return f"text {self.index} {self.fault}"


class TextTooLongError(InvalidTextError):
    """One of a request's texts has more tokens than the model takes, and truncation was not asked for."""

    def __str__(self) -> str:
        return f"{super().__str__()}: shorten it, or set `truncate` to true"


class MalformedFileError(InvalidInputError):
    """A document is not in the format that it was said to have."""

    def __init__(self, format: str, line: int, reason: str) -> None:
        super().__init__(format, line, reason)
        self.format, self.line, self.reason = format, line, reason

    def __str__(self) -> str:
        return f"line {self.line} is not valid {self.format}: {self.reason}"


class TooLargeError(OrderguardError):
    """A request holds more bytes or texts than the server takes."""


class UnauthorizedError(OrderguardError):
    """The API key is missing or wrong."""


class UnknownModelError(OrderguardError):
    """No model is served under that name."""


class UnavailableError(OrderguardError):
    """The model is still loading, or its audit has blocked it."""


class DeviceError(UnavailableError):
    """The GPU has stopped working, which says nothing about the model or the text."""


class OverloadedError(OrderguardError):
    """The model's queue is full."""


class DeadlineError(OrderguardError):
    """The answer was not ready in time."""


class SwapRefusedError(OrderguardError):
    """A reloaded model could not be loaded or failed its audit, so the running one stays."""


class ModelError(OrderguardError):
    """A model cannot be found, read, exported or run."""


class AuditFailedError(OrderguardError):
    """A new model failed its audit, so no folder was written."""


class StoppedError(Exception):
    """The server is shutting down."""


def first_line(error: BaseException) -> str:
    """A dependency's error, short enough to quote in one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:400] if lines else type(error).__name__


def first_problem(error: ValidationError) -> str:
    """The first fault that pydantic found, after the names that lead to it."""
    problem = error.errors()[0]
    return ": ".join([*map(str, problem["loc"]), problem["msg"].removeprefix("Value error, ")])
