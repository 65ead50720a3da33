"""Matches the languages that a caller or a probe names to those that a translator declares."""

from orderguard.errors import InvalidInputError
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Direction, Profile
from orderguard.text.languages import language_code, language_distance

UNDECLARED = Direction(source="", target="")


def matching_directions(profile: Profile, source: str | None, target: str | None) -> list[Direction]:
    """The directions that fit best. A language that is left out fits any."""
    source = None if source == "auto" else source
    if not profile.directions:
        return [] if source or target else [UNDECLARED]
    fitting = [
        direction
        for direction in profile.directions
        if (direction.source == "mul" or _accepts(direction.source, source))
        and _accepts(direction.target, target)
    ]
    if not target or len(fitting) < 2:
        return fitting
    # The exact name wins, so that pt and pt_BR stay apart, and then the nearest script and region.
    distances = [(each.target != target, language_distance(target, each.target)) for each in fitting]
    return [each for each, distance in zip(fitting, distances, strict=True) if distance == min(distances)]


def choose_direction(model: Model, source: str | None, target: str | None) -> Direction:
    directions = matching_directions(model.profile, source, target)
    if len({direction.prefix for direction in directions}) == 1:
        return directions[0]
    raise InvalidInputError(f"{describe_directions(model)}: set `source` and `target` to match")


def describe_directions(model: Model) -> str:
    if pairs := ", ".join(f"{each.source} to {each.target}" for each in model.profile.directions):
        return f"{model.name} translates {pairs}"
    return f"{model.name} declares no languages, so it takes none"


def _accepts(declared: str, asked: str | None) -> bool:
    """Whether a declared language, or one of several that Marian joins with a plus, is the one asked for."""
    return not asked or language_code(asked) in map(language_code, declared.split("+"))
