"""Two orders of a sentence that suit a model, for the page's box to start with."""

from orderguard.audit.probes.choose import choose_probes
from orderguard.errors import OrderguardError
from orderguard.runtime.model import Model

ANY_MODEL = {"a": "The dog bit the man.", "b": "The man bit the dog.", "pair": ""}

_by_digest: dict[str, dict[str, str]] = {}
"""Not by model, which would keep one that has been swapped out in memory."""


def example(model: Model) -> dict[str, str]:
    if model.digest not in _by_digest:
        _by_digest[model.digest] = _first_probe(model)
    return _by_digest[model.digest]


def _first_probe(model: Model) -> dict[str, str]:
    try:
        pairs = choose_probes(model.profile, own=model.probes).pairs
    except OrderguardError:
        return ANY_MODEL
    fitting = (
        {"a": pair.a.text, "b": pair.b.text, "pair": pair.a.pair or ""}
        for pair in pairs
        if pair.a.pair == pair.b.pair
    )
    return next(fitting, ANY_MODEL)
