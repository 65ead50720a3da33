"""Finds the probes for a model, and puts them in its terms."""

from dataclasses import replace

from orderguard.audit.probes.builtin import builtin_probes
from orderguard.audit.probes.files import ANSWER_COLUMNS, parse_probes
from orderguard.audit.probes.pairs import Kind, Pair, Probes
from orderguard.runtime.profile import Profile
from orderguard.text.languages import language_code
from orderguard.text.tables import fold

_SYNONYMS = {
    "positive": ("pos",),
    "negative": ("neg",),
    "entailment": ("entailed", "entails"),
    "contradiction": ("contradicts", "notentailment", "nonentailment"),
}


def choose_probes(profile: Profile, given: Probes | None = None, own: bytes | None = None) -> Probes:
    """The user's probes, else the folder's own, else built-in ones. With no pairs, `left_out` says why."""
    if given is None and own is not None:
        given = parse_probes(own, "the model's own probes")
    return _builtin(profile) if given is None else _fit(given, profile)


def kind_for(profile: Profile) -> Kind:
    if profile.task == "translation":
        return "translation"
    return "labels" if len(profile.labels) > 1 else "ranking"


def _fit(probes: Probes, profile: Profile) -> Probes:
    kind = kind_for(profile)
    if probes.kind != kind:
        have, need = (" and ".join(ANSWER_COLUMNS[each]) for each in (probes.kind, kind))
        reason = f"they have {have}, and this model needs {need}"
        return replace(probes, pairs=(), left_out=(reason,))
    if kind == "translation":
        return probes.sift(lambda pair: _directed(pair, profile))
    return probes.sift(lambda pair: _labelled(pair, profile.labels)) if kind == "labels" else probes


def _builtin(profile: Profile) -> Probes:
    kind = kind_for(profile)
    if kind == "ranking":
        return builtin_probes("ranking")
    if kind == "labels":
        for probes in (builtin_probes("sentiment"), builtin_probes("entailment")):
            if (fitted := _fit(probes, profile)).pairs:
                return fitted
        reason = f"they are for sentiment and entailment, and its labels are {_list(profile.labels)}"
    elif profile.directions and (fitted := _fit(builtin_probes("translation"), profile)).pairs:
        return replace(fitted, pairs=_one_language_each(fitted.pairs), left_out=())
    else:
        reason = "they are for models that declare English to German, French or Spanish"
    return Probes("built-in probes", kind, (), (reason,))


def _one_language_each(pairs: tuple[Pair, ...]) -> tuple[Pair, ...]:
    """Deals the sentences out among the languages, so that more languages do not make an audit longer."""
    versions: dict[str, list[Pair]] = {}
    for pair in pairs:
        versions.setdefault(pair.a.text, []).append(pair)
    return tuple(group[turn % len(group)] for turn, group in enumerate(versions.values()))


def _labelled(pair: Pair, labels: tuple[str, ...]) -> Pair | str:
    names = {fold(label): label for label in labels}
    if not any(name.isdigit() for name in names):
        names |= {str(index): label for index, label in enumerate(labels)}
    sides = []
    for side in pair.sides:
        spellings = (fold(side.expected), *_SYNONYMS.get(fold(side.expected), ()))
        label = next((names[spelling] for spelling in spellings if spelling in names), None)
        if label is None:
            return f"has the label {side.expected!r}, and the model's are {_list(labels)}"
        sides.append(replace(side, expected=label))
    if sides[0].expected == sides[1].expected:
        return f"has the same answer on both sides, {sides[0].expected!r}"
    return replace(pair, a=sides[0], b=sides[1])


def _directed(pair: Pair, profile: Profile) -> Pair | str:
    """Sets the prefix where the pair's languages leave the model one choice."""
    prefixes = candidate_prefixes(pair, profile)
    if not prefixes:
        languages = f"{pair.source_language or 'any language'} to {pair.target_language or 'any language'}"
        return f"is from {languages}, which the model does not translate"
    return pair.with_prefix(prefixes[0]) if len(prefixes) == 1 else pair


def candidate_prefixes(pair: Pair, profile: Profile) -> list[str]:
    """The prefixes that could ask for this pair's translations."""
    if not profile.directions or any(
        d.prefix and pair.a.text.startswith(d.prefix) for d in profile.directions
    ):
        return [""]
    return list(
        dict.fromkeys(
            direction.prefix
            for direction in profile.directions
            if pair.source_language in ("", language_code(direction.source))
            and pair.target_language in ("", language_code(direction.target))
        )
    )


def _list(labels: tuple[str, ...]) -> str:
    return ", ".join(labels[:8]) + (" …" if len(labels) > 8 else "")
