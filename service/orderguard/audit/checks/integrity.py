"""Checks that the loaded files are the ones that the folder was built with."""

from orderguard.audit.report import Check
from orderguard.runtime.model import Model


def integrity(model: Model) -> Check:
    if model.kind == "foreign":
        detail = "a foreign folder records no hashes; the report's digest identifies its files"
        return Check(name="integrity", component="model", status="skipped", detail=detail)
    altered = model.altered_files
    detail = "every file matched its recorded hash when it was loaded"
    check = Check(
        name="integrity", component="model", status="pass", value=len(altered), threshold=0, detail=detail
    )
    if not altered:
        return check
    return check.failing(
        f"{', '.join(altered)} did not match the hash recorded at export",
        "The folder was edited, or copied only in part. Copy or export it again.",
    )
