"""What every form of the report says the same way."""

import re

from orderguard.audit.report import Check, Report

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Control characters would steer a terminal, and XML forbids them."""
    return _UNPRINTABLE.sub("\ufffd", text)


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:.3g}"


def percent(share: float) -> str:
    return f"{share:.1%}"


def circumstances(report: Report) -> str:
    host = report.host
    return (
        f"{host.precision} on {host.provider}, {host.cpu}, ONNX Runtime {host.runtime_version}; "
        f"{report.trigger} audit with seed {report.seed}, {report.duration_seconds:.1f} s, "
        f"finished {report.finished_at:%Y-%m-%d %H:%M:%S %Z}"
    ).strip()


def findings(report: Report) -> list[Check]:
    """Failures, then warnings."""
    return [check for status in ("fail", "warn") for check in report.checks if check.status == status]


def evidence(check: Check) -> list[tuple[str, str]]:
    """What a person needs to act on a finding, under headings."""
    start = [] if check.from_token is None else [("From token", str(check.from_token))]
    advice = [("What to do", check.advice)] if check.advice else []
    return [*start, *advice, *((f"Input {number}", text) for number, text in enumerate(check.inputs, 1))]
