"""The probes that come with orderguard. Their labels and translations were written by a language model."""

from functools import cache
from importlib.resources import files
from typing import Literal

from orderguard.audit.probes.files import parse_probes
from orderguard.audit.probes.pairs import Probes

Builtin = Literal["sentiment", "entailment", "ranking", "translation"]


@cache
def builtin_probes(name: Builtin) -> Probes:
    data = files("orderguard.audit.probes").joinpath("data", f"{name}.tsv").read_bytes()
    return parse_probes(data, f"built-in {name} probes")


def sample_sentences() -> list[str]:
    """Plain English sentences, all different, always in the same order."""
    names: list[Builtin] = ["sentiment", "entailment", "translation"]
    return list(dict.fromkeys(pair.a.text for name in names for pair in builtin_probes(name).pairs))
