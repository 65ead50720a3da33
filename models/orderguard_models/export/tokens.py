"""Records a source tokenizer's ids on awkward text, for the audit's `tokenizer` check."""

import json

from orderguard.inference.tasks import task_of
from orderguard.runtime.manifest import RecordedTokens
from orderguard.runtime.model import Model
from orderguard_models.readers import Checkpoint

PLAIN = "the committee met on a cold morning and talked for hours about what the town would need next year"
AWKWARD = {
    "plain text": [PLAIN, "a"],
    "case": ["A WONDERFUL, MOVING FILM", "McDonald sold iPhones in New York"],
    "accents": ["a naïve café in zürich, señor", "cafe\u0301 and nai\u0308ve, with combining marks"],
    "punctuation": ["it's 3.14 (or 1,000,000) - isn't it?! see a_b@example.org", "“quoted” — and so on…"],
    "other scripts": ["東京に行きました。你好", "привет, мир", "ｆｕｌｌ ﬁt", "good 👍🏽"],
    "spaces": ["two  spaces", "one\ttab and\na new line", "no\u00a0break"],
}
ADDED_TOKENS = 16
LIMIT = 16


def record_tokens(checkpoint: Checkpoint, model: Model) -> list[RecordedTokens]:
    """`model` supplies only its added tokens, which the source may lack."""

    def case(kind: str, text: str, pair: str | None = None, limit: int | None = None) -> RecordedTokens:
        limit = min(limit or checkpoint.profile.max_length, checkpoint.profile.max_length)
        row = checkpoint.tokenize(text, pair, limit)
        return RecordedTokens(
            kind=kind, text=text, pair=pair, limit=limit, ids=row.ids, segments=row.segments
        )

    cases = [case(kind, text) for kind, texts in AWKWARD.items() for text in texts]
    cases += [case("added tokens", f"the {token} is here") for token in _added_tokens(checkpoint, model)]
    cases.append(case("truncation", PLAIN, limit=LIMIT))
    if task_of(checkpoint.profile).takes_pairs:
        cases.insert(-1, case("pairs", "is it raining?", "it is not."))
        cases += [case("truncation", *texts, limit=LIMIT) for texts in [(PLAIN, "no"), ("why", PLAIN)]]
    return cases


def _added_tokens(checkpoint: Checkpoint, model: Model) -> list[str]:
    """The last few of each side's. A token that frames a text is left out: in a caller's text it is text."""
    stored = json.loads(checkpoint.tokenizer_files.get("tokenizer.json", "{}")).get("added_tokens", [])
    theirs = [token["content"] for token in stored if not token["special"]]
    return list(dict.fromkeys([*theirs[-ADDED_TOKENS:], *model.tokenizer.added_tokens[-ADDED_TOKENS:]]))
