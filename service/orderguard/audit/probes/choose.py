"""Finds the probes for a model, and puts them in its terms.

A language model wrote the labels and translations of the built-in probes.
"""

from dataclasses import replace
from functools import cache
from importlib.resources import files
from itertools import permutations

from orderguard.audit.probes.files import ANSWER_COLUMNS, pair_flaw, parse_probes
from orderguard.audit.probes.pairs import Pair, Probes, Side
from orderguard.documents.detection import detect_language
from orderguard.inference.languages import matching_directions
from orderguard.inference.probing import probing_of
from orderguard.runtime.profile import Profile
from orderguard.tables.headers import fold

_SYNONYMS = {
    "positive": ("pos",),
    "negative": ("neg",),
    "person": ("per", "pers"),
    "location": ("loc", "gpe"),
    "entailment": ("entailed", "entails"),
    "contradiction": ("contradicts", "notentailment", "nonentailment"),
}


@cache
def builtin_probes(name: str) -> Probes:
    data = files("orderguard.audit.probes").joinpath("data", f"{name}.tsv").read_bytes()
    # Detecting an encoding would load 25 MB of tables into every server.
    return parse_probes(data, f"built-in {name} probes", encoding="utf-8")


def sample_sentences() -> list[str]:
    """Plain English sentences, all different, always in the same order."""
    names = "sentiment", "entailment", "translation"
    return list(dict.fromkeys(pair.a.text for name in names for pair in builtin_probes(name).pairs))


def choose_probes(profile: Profile, given: Probes | None = None, own: bytes | None = None) -> Probes:
    """The user's probes, else the folder's own, else built-in ones. With no pairs, `left_out` says why."""
    if given is None and own is not None:
        given = parse_probes(own, "the model's own probes")
    return _builtin(profile) if given is None else _fit(given, profile)


def _fit(probes: Probes, profile: Profile) -> Probes:
    probing = probing_of(profile)
    if probes.kind != probing.kind:
        have, need = (" and ".join(ANSWER_COLUMNS[each]) for each in (probes.kind, probing.kind))
        return replace(probes, pairs=(), left_out=(f"they have {have}, and this model needs {need}",))
    if probes.kind == "translation":
        probes = _with_languages(probes, profile) if profile.languages and probes.pairs else probes
        return probes.sift(lambda pair: _directed(pair, profile))
    return probes.sift(lambda pair: _labelled(pair, probing.labels)) if probes.kind == "labels" else probes


def _builtin(profile: Profile) -> Probes:
    probing = probing_of(profile)
    for name in probing.builtin:
        fitted = _fit(builtin_probes(name), profile)
        if fitted.kind == "translation":
            pairs = fitted.pairs or _fit(_from_translations(name), profile).pairs
            fitted = replace(fitted, pairs=_one_direction_each(pairs), left_out=())
        if fitted.pairs:
            return fitted
    labels = f", and its labels are {_list(probing.labels)}" if probing.labels else ""
    return Probes("built-in probes", probing.kind, (), (f"they are for {probing.builtin_scope}{labels}",))


@cache
def _from_translations(name: str) -> Probes:
    """The built-in probes in every other direction, where a pair's two translations share their words."""
    probes, pairs = builtin_probes(name), []
    for group in _by_meaning(probes.pairs):
        english = group[0]
        versions = {english.source_language: [side.text for side in english.sides]}
        versions |= {pair.target_language: [side.expected for side in pair.sides] for pair in group}
        for source, target in permutations(versions, 2):
            a, b = map(Side, versions[source], versions[target])
            pairs.append(replace(english, a=a, b=b, source_language=source, target_language=target))
    return replace(probes, pairs=tuple(pair for pair in pairs if not pair_flaw(pair)))


def _by_meaning(pairs: tuple[Pair, ...]) -> list[list[Pair]]:
    """The versions of each pair, which share its text or, among those made from it, its line."""
    groups: dict[str | int, list[Pair]] = {}
    for pair in pairs:
        groups.setdefault(pair.a.text if pair.source_language == "en" else pair.line, []).append(pair)
    return list(groups.values())


def _one_direction_each(pairs: tuple[Pair, ...]) -> tuple[Pair, ...]:
    """Deals the sentences out among the directions, so that more of those do not make an audit longer."""
    return tuple(group[turn % len(group)] for turn, group in enumerate(_by_meaning(pairs)))


def _with_languages(probes: Probes, profile: Profile) -> Probes:
    """Detects the languages that a file leaves out, of which a multilingual model has too many to try."""
    codes = tuple(token.code for token in profile.languages)
    texts, targets = zip(*((side.text, side.expected) for side in probes.sides), strict=True)
    detect = cache(lambda column: detect_language(" ".join(column), codes).language)
    return probes.sift(
        lambda pair: replace(
            pair,
            source_language=pair.source_language or detect(texts),
            target_language=pair.target_language or detect(targets),
        )
    )


def find_label(written: str, labels: tuple[str, ...]) -> str | None:
    """The model's label that a file means, by its name, a synonym or its number."""
    names = {fold(label): label for label in labels}
    if not any(name.isdigit() for name in names):
        names |= {str(index): label for index, label in enumerate(labels)}
    spellings = (fold(written), *_SYNONYMS.get(fold(written), ()))
    return next((names[spelling] for spelling in spellings if spelling in names), None)


def _labelled(pair: Pair, labels: tuple[str, ...]) -> Pair | str:
    sides = []
    for side in pair.sides:
        if (label := find_label(side.expected, labels)) is None:
            return f"has the label {side.expected!r}, and the model's are {_list(labels)}"
        sides.append(replace(side, expected=label, written=fold(side.expected)))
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
    if not (profile.directions or profile.languages) or any(
        d.prefix and pair.a.text.startswith(d.prefix) for d in profile.directions
    ):
        return [""]
    directions = matching_directions(profile, pair.source_language, pair.target_language)
    return list(dict.fromkeys(direction.prefix for direction in directions))


def _list(labels: tuple[str, ...]) -> str:
    return ", ".join(labels[:8]) + (" …" if len(labels) > 8 else "")
