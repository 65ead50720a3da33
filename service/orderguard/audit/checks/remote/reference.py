"""Does another server give its source's answers?"""

from functools import partial

import numpy as np

from orderguard.audit.checks.remote.truncation import Limit
from orderguard.audit.mistakes import CLOSE, QUANTISED, compare
from orderguard.audit.references import ReferenceFile
from orderguard.audit.report import Check
from orderguard.runtime.remote import RemoteModel

OUTLIER = {"embedding": 4, "classification": 10}
"""How many times as far as most answers one may be. Rounding moves every vector about as much."""
RECORD = "Record one with `orderguard reference CHECKPOINT --out FILE`, and give it with --reference."
_check = partial(Check, name="reference", component="model")


def without_reference(model: RemoteModel, *, order_is_proved: bool) -> Check:
    why, advice = "no reference was given to compare answers with", RECORD
    if model.profile.directions:
        why, advice = "translations vary with the search, so none is compared", "Audit its checkpoint."
    if order_is_proved:
        return _check(status="skipped", detail=why)
    detail = f"nothing shows that the positions are right: shuffles could not, and {why}"
    return _check(status="warn", detail=detail, advice=advice)


def reference(model: RemoteModel, recorded: ReferenceFile, limit: Limit) -> Check:
    found = compare(model, recorded, limit.words - 8)
    if not found.texts:
        return _check(status="warn", detail="could not decide: no recorded text fits the server's limit")
    longest = max(each.tokens for each in found.texts)
    detail = f"{len(found.texts)} answers, up to {longest} tokens long, differ from the source's {found}"
    check = _check(status="pass", value=min(found.distance, 1e9), threshold=QUANTISED, detail=detail)
    if np.isinf(found.distance):
        detail = f"answers differ from the source's, which have {recorded.width} values"
        return check.failing(detail, "Check which model is served, and its dimensions.", found.inputs)
    if found.is_nearer_a_mistake or found.distance > QUANTISED:
        return found.failing(check)
    usual, worst = np.median(found.distances), found.distances.max()
    if worst > max(CLOSE, OUTLIER[recorded.task] * usual):
        return check.failing(
            f"answers differ from the source's by up to {worst:.2g} on some texts, by {usual:.2g} on most",
            "None of the usual mistakes matches. See what sets the first input apart, such as its length.",
            found.inputs,
        )
    if found.distance > CLOSE:
        advice = "If the server is not quantised that far, it has other weights or another fault."
        return check.warning(f"{detail}, as 4-bit weights can. None of the usual mistakes matches", advice)
    return check
