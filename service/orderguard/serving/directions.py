"""Matches the languages that a caller names to those that a translator declares."""

from orderguard.errors import InvalidInputError
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Direction
from orderguard.text.languages import language_code

UNDECLARED = Direction(source="", target="")


def matching_directions(model: Model, source: str | None, target: str | None) -> list[Direction]:
    source = None if source == "auto" else source
    if not model.profile.directions:
        return [] if source or target else [UNDECLARED]
    directions = [
        direction
        for direction in model.profile.directions
        if (direction.source == "mul" or _accepts(direction.source, source))
        and _accepts(direction.target, target)
    ]
    # An exact name wins, so that pt and pt_BR stay apart.
    return [direction for direction in directions if direction.target == target] or directions


def choose_direction(model: Model, source: str | None, target: str | None) -> Direction:
    directions = matching_directions(model, source, target)
    if len({direction.prefix for direction in directions}) == 1:
        return directions[0]
    raise InvalidInputError(f"{offer(model)}: set `source` and `target` to match")


def offer(model: Model) -> str:
    pairs = ", ".join(f"{direction.source} to {direction.target}" for direction in model.profile.directions)
    return (
        f"{model.name} translates {pairs}"
        if pairs
        else f"{model.name} declares no languages, so it takes none"
    )


def _accepts(declared: str, asked: str | None) -> bool:
    """Marian joins several languages with a plus."""
    return not asked or language_code(asked) in map(language_code, declared.split("+"))
