"""Does the tokenizer give its source's ids? They are as much a part of the model as its weights."""

from collections.abc import Sequence
from functools import partial

from orderguard.audit.report import Check
from orderguard.errors import InvalidInputError
from orderguard.runtime.engine import Encoding
from orderguard.runtime.manifest import RecordedTokens, Reference
from orderguard.runtime.model import Model

SHOWN_TOKENS = 4
CAUSES = {
    "plain text": "The tokenizer's files belong to another model, or the reference does.",
    "case": "Look at do_lower_case in tokenizer_config.json.",
    "accents": "Look at strip_accents in tokenizer_config.json, and at the normalizer in tokenizer.json.",
    "added tokens": "Look at added_tokens.json, and at added_tokens in tokenizer.json.",
    "pairs": "Look at the post_processor in tokenizer.json.",
    "truncation": "Look at truncation_side in tokenizer_config.json.",
}
"""Where to look, for the first kind of text that differs. A fault in one kind can show in later ones."""
_check = partial(Check, name="tokenizer", component="model")


def tokenizer(model: Model, given: Reference | None) -> Check:
    if not (recorded := given or model.reference):
        detail = "this folder records no token ids: give --reference CHECKPOINT to compare with the source"
        return _check(status="skipped", detail=detail)
    # Format version 1 has only the texts whose answers it recorded.
    cases = recorded.tokens or [
        RecordedTokens(kind="plain text", **answer.model_dump(include={"text", "pair", "ids", "segments"}))
        for answer in recorded.answers
    ]
    source = "the source checkpoint's" if given else "those recorded at export"
    wrong = [(case, difference) for case in cases if (difference := _difference(model, case))]
    kinds = ", ".join(dict.fromkeys(case.kind for case in cases))
    detail = f"token ids match {source} on {len(cases)} texts ({kinds})"
    check = _check(status="pass", value=len(wrong), threshold=0, detail=detail)
    if not wrong:
        return check
    first, difference = wrong[0]
    kinds = ", ".join(dict.fromkeys(case.kind for case, _ in wrong))
    other = wrong[1][0] if len(wrong) > 1 else cases[first is cases[0]]
    return check.failing(
        f"the tokenizer's ids differ from {source} on {len(wrong)} of {len(cases)} texts ({kinds}): "
        + difference,
        f"{CAUSES.get(first.kind, '')} Copy all the tokenizer's files from the checkpoint.".strip(),
        [" | ".join(filter(None, [case.text, case.pair])) for case in (first, other)],
    )


def _difference(model: Model, case: RecordedTokens) -> str | None:
    try:
        found = model.tokenizer.encode(case.text, case.pair, limit=case.limit)
    except InvalidInputError as error:
        return str(error)
    if list(found.ids) != list(case.ids):
        return _contrast("ids", found.ids, case.ids)
    if case.segments is not None and list(case.segments) != _segments(found):
        return _contrast("segment ids", _segments(found), case.segments)
    return None


def _segments(encoding: Encoding) -> list[int]:
    return list(encoding.segments or [0] * len(encoding.ids))


def _contrast(what: str, ours: Sequence[int], theirs: Sequence[int]) -> str:
    common = min(len(ours), len(theirs))
    start = next((at for at in range(common) if ours[at] != theirs[at]), common)
    found, expected = (list(ids[start : start + SHOWN_TOKENS]) for ids in (ours, theirs))
    return f"from token {start + 1} it gives the {what} {found}, not {expected}"
