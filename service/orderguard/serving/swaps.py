"""What a candidate must show before it replaces a running model."""

from dataclasses import replace
from itertools import zip_longest

from orderguard.audit.report import Report
from orderguard.audit.runner import AuditOptions, fresh_seed, run_audit
from orderguard.errors import ModelError
from orderguard.runtime.model import Model

SHOWN_LABELS = 20


def on_probes_of(running: Model, candidate: Model, options: AuditOptions) -> Report:
    """Scores a candidate on the running model's probes, so that bringing others avoids no comparison."""
    only_baseline = replace(options, min_pair_accuracy=None, require_probes=False)
    candidate = replace(candidate, probes=running.probes)
    return run_audit(candidate, only_baseline, seed=fresh_seed(), trigger="reload", only=["paired_order"])


def name_changes(
    running: Model, candidate: Model, before: Report, after: Report, *, accepted: bool
) -> list[str]:
    """What callers would notice. Raises ModelError if the scores cannot be compared, unless `accepted`."""
    changes = _label_changes(running.profile.labels, candidate.profile.labels)
    if before.probes and not before.probes.is_comparable(after.probes):
        changes.append("the running model's probes no longer fit, so the two were not compared")
        if not accepted:
            raise ModelError(f'{"; ".join(changes)}. If that is meant, send {{"accept_changes": true}}')
    return changes


def _label_changes(old: tuple[str, ...], new: tuple[str, ...]) -> list[str]:
    if old == new:
        return []
    what = "order of the labels" if set(old) == set(new) else "labels"
    # Among hundreds of labels, the ones that stayed in place would hide the change.
    if max(len(old), len(new)) > SHOWN_LABELS:
        lost, gained = set(old) - set(new), set(new) - set(old)
        moved = {label or other for label, other in zip_longest(old, new) if label != other}
        named = lost | gained or moved
        old, new = (("…", *(label for label in labels if label in named)) for labels in (old, new))
    return [f"the {what} changed from [{', '.join(old)}] to [{', '.join(new)}]"]
