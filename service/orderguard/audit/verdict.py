"""The verdict of a list of checks, and the diagnosis that explains it."""

from collections.abc import Sequence
from functools import partial

from orderguard.audit.report import Check, CheckName, Verdict
from orderguard.runtime.model import Model
from orderguard.runtime.remote import RemoteModel

# One fault trips several checks. The one that names its cause comes before those that see its effects:
# positions along the batch axis also make a model order-blind, and a lost causal mask also upsets the cache.
CAUSES_FIRST: tuple[CheckName, ...] = (
    "integrity",
    "tokenizer",
    "truncation",
    "batch",
    "causality",
    "cache",
    "length",
    "permutation",
    "padding",
    "reference",
    "paired_order",
    "order_sensitivity",
)
SHOWN_CHARACTERS = 80


def verdict(checks: Sequence[Check]) -> Verdict:
    statuses = {check.status for check in checks}
    return "fail" if "fail" in statuses else "warn" if "warn" in statuses else "pass"


def unchecked(model: Model | RemoteModel, *, has_reference: bool) -> list[str]:
    """The faults that an audit of this kind of model could not have found."""
    if has_reference or (isinstance(model, Model) and model.reference):
        return []
    if isinstance(model, RemoteModel) and model.profile.directions:
        return ["the decoder's positions and cache", "positions that are distinct but wrong, or lost far on"]
    faults = [
        "positions that are distinct but wrong",
        "wrong pooling, segment ids, prompt, tokenizer or weights",
    ]
    if isinstance(model, RemoteModel):
        faults += [
            "positions that wrap at no power of two",
            "a causal model's positions, if nothing shows that it is one",
        ]
    elif model.traits.has_decoder or model.traits.stacks > 1:
        faults.append("a decoder's later layers, and its cache past 136 steps")
    return faults


def causes_first(checks: Sequence[Check]) -> list[Check]:
    """The checks that gave a verdict other than `pass`, starting with the likeliest cause."""
    worst = verdict(checks)
    findings = [check for check in checks if check.status == worst != "pass"]
    return sorted(findings, key=partial(_precedence, findings))


def diagnose(checks: Sequence[Check], command: str) -> str | None:
    """One paragraph on the likeliest cause, or None. The seed that ends `command` becomes that check's."""
    worst = verdict(checks)
    if worst == "pass":
        return None
    cause, *others = causes_first(checks)
    sentences = [f"{cause.detail.rstrip('.')}.", cause.advice]
    if cause.inputs:
        sentences.append(f"Compare {' with '.join(_quoted(text) for text in cause.inputs)}.")
    if others:
        names = ", ".join(f"{check.name} ({check.component})" for check in others)
        sentences.append(f"Also {'failing' if worst == 'fail' else 'warning'}: {names}.")
    if cause.seed is not None:
        command = f"{command.rpartition(' ')[0]} {cause.seed}"
    sentences.append(f"Repeat with: {command}")
    return " ".join(sentence for sentence in sentences if sentence)


def _precedence(findings: Sequence[Check], check: Check) -> tuple[bool, int]:
    could_not_run = check.value is None
    return could_not_run or _is_symptom(check, findings), CAUSES_FIRST.index(check.name)


def _is_symptom(check: Check, findings: Sequence[Check]) -> bool:
    """Whether a cache fault has another cause: the first token has no past, or long rows lose positions."""
    if check.name != "cache" or check.from_token is None:
        return False
    lengths = [other for other in findings if (other.name, other.component) == ("length", "decoder")]
    return check.from_token == 1 or any((length.from_token or 0) > check.from_token for length in lengths)


def _quoted(text: str) -> str:
    if len(text) > SHOWN_CHARACTERS:
        half = SHOWN_CHARACTERS // 2
        text = f"{text[:half].rpartition(' ')[0]} … {text[-half:].partition(' ')[2]}"
    return f'"{text}"'
