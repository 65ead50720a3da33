"""Reads the audit of a model with random weights."""


def doubts(report):
    """The checks that failed or warned, but for the warning that random weights earn: no pair is right."""
    checks = (report if isinstance(report, dict) else report.model_dump())["checks"]
    return [
        check["name"]
        for check in checks
        if check["status"] == "fail" or (check["status"] == "warn" and check["name"] != "paired_order")
    ]
