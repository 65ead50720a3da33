"""The report as JUnit XML, one test case for each check."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from orderguard.audit.render.wording import evidence, figure, printable
from orderguard.audit.report import Check, Report


def junit(report: Report, *, strict: bool) -> str:
    """A warning is a failure only when `strict`."""
    failing = ("fail", "warn") if strict else ("fail",)
    totals = {
        "tests": str(len(report.checks)),
        "failures": str(sum(check.status in failing for check in report.checks)),
        "errors": "0",
        "time": f"{report.duration_seconds:.3f}",
    }
    root = Element("testsuites", totals, name="orderguard audit")
    suite = SubElement(
        root,
        "testsuite",
        totals,
        name=report.model,
        skipped=str(sum(check.status == "skipped" for check in report.checks)),
        timestamp=f"{report.finished_at:%Y-%m-%dT%H:%M:%S}",
    )
    properties = SubElement(suite, "properties")
    facts = report.model_dump(include={"verdict", "digest", "seed", "command"}) | report.host.model_dump()
    for name, value in facts.items():
        SubElement(properties, "property", name=name, value=str(value))
    for check in report.checks:
        case = SubElement(suite, "testcase", classname=f"{report.model}.{check.component}", name=check.name)
        if check.status in failing:
            failure = SubElement(case, "failure", message=check.detail, type=check.status)
            failure.text = f"{_account(check)}\nRepeat with: {report.command}"
        elif check.status == "skipped":
            SubElement(case, "skipped", message=check.detail)
        else:
            SubElement(case, "system-out").text = _account(check)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{printable(tostring(root, encoding="unicode"))}\n'


def _account(check: Check) -> str:
    lines = [
        (check.status, check.detail),
        ("Value", figure(check.value)),
        ("Threshold", figure(check.threshold)),
    ]
    return "\n".join(f"{heading}: {text}" for heading, text in [*lines, *evidence(check)] if text)
