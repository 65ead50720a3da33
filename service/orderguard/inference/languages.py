"""The languages that a translator declares, and which of them a caller or a probe means."""

import re
from collections import defaultdict
from collections.abc import Iterable

from orderguard.errors import InvalidInputError, ModelError
from orderguard.languages import ANY, COMMON, closest_language, language_tag, members, same_language
from orderguard.runtime.config import Config
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Direction, LanguageToken, Profile
from orderguard.runtime.tokenizer import MarianTokenizer, Tokenizer

UNDECLARED = Direction(source="", target="")
MULTILINGUAL_FAMILIES = {"m2m_100", "mbart", "nllb-moe"}
# NLLB's deu_Latn, M2M100's __de__ and mBART's de_DE, whose second part is not always a region.
LANGUAGE_TOKEN = re.compile(r"([a-z]{3}_[A-Z][a-z]{3})|__([a-z]{2,3})__|([a-z]{2})_[A-Z]{2}")
# The names of mBART-50's and WMT21's checkpoints.
FROM_ENGLISH, INTO_ENGLISH = re.compile("one-to-many|wide-en-x"), re.compile("many-to-one|wide-x-en")
LONGEST_TAG = 64
MOST_NAMED = 12


def read_directions(config: Config, tokenizer: Tokenizer) -> tuple[Direction, ...]:
    """The languages that T5's prompts, Marian's tags or the tokenizer's settings declare."""
    if config.family in MULTILINGUAL_FAMILIES:
        return _one_way_directions(config, tokenizer)
    tasks = config.values.get("task_specific_params") or {}
    if prompted := [match for task in tasks if (match := re.fullmatch(r"translation_(\w+)_to_(\w+)", task))]:
        return tuple(
            Direction(source=task[1], target=task[2], prefix=tasks[task[0]].get("prefix", ""))
            for task in prompted
        )
    source, target = config.tokenizer.get("source_lang"), config.tokenizer.get("target_lang")
    if isinstance(tokenizer, MarianTokenizer):
        tags = [tag for piece in tokenizer.vocabulary() if (tag := tokenizer.LANGUAGE.fullmatch(piece))]
        if tags:
            return tuple(Direction(source=source or ANY, target=tag[1], prefix=f"{tag[0]} ") for tag in tags)
    return (Direction(source=source, target=target),) if source and target else ()


def _one_way_directions(config: Config, tokenizer: Tokenizer) -> tuple[Direction, ...]:
    """The directions of a multilingual model that was trained only from English, or only into it.

    Its files are those of a many-to-many model. Only its name tells, or the name that it was saved under.
    """
    saved_as = config.values.get("_name_or_path"), config.tokenizer.get("name_or_path")
    names = " ".join(map(str, [*config.files.folder.parts[-3:], *saved_as])).lower()
    codes = [token.code for token in read_language_tokens(config, tokenizer)]
    if FROM_ENGLISH.search(names):
        # A fine-tuned model's tokenizer names the language that it was tuned on.
        source = closest_language(config.tokenizer.get("src_lang") or "en", codes)
        return tuple(Direction(source=source, target=code) for code in codes if source and code != source)
    if INTO_ENGLISH.search(names):
        target = closest_language(config.tokenizer.get("tgt_lang") or "en", codes)
        return tuple(Direction(source=code, target=target) for code in codes if target and code != target)
    return ()


def read_language_tokens(config: Config, tokenizer: Tokenizer) -> tuple[LanguageToken, ...]:
    """The tokens that name a multilingual model's languages."""
    if config.family not in MULTILINGUAL_FAMILIES:
        return ()
    tokens = [
        LanguageToken(code="zh_Hans" if piece == "zh_CN" else match[match.lastindex or 0], id=token)
        for piece, token in tokenizer.vocabulary().items()
        if (match := LANGUAGE_TOKEN.fullmatch(piece))
    ]
    if not {token.id for token in tokens} & set(tokenizer.encode("").ids):
        raise ModelError(
            f"this {config.family} model would not know its languages: its tokenizer must be "
            "NLLB's, M2M100's or mBART's, which adds a language's token to each text"
        )
    return tuple(sorted(tokens, key=lambda token: token.id))


def matching_directions(profile: Profile, source: str | None, target: str | None) -> list[Direction]:
    """The directions that fit best. A language that is left out fits any.

    A multilingual model has one, in which a language that is left out is empty.
    """
    source = None if source == "auto" else source
    if any(len(tag) > LONGEST_TAG or not tag.isprintable() for tag in (source, target) if tag):
        return []
    if profile.languages:
        return _between_languages(profile, source, target)
    if not profile.directions:
        return [] if source or target else [UNDECLARED]
    fitting = [each for each in profile.directions if not source or _reads(each, source)]
    if not target:
        return fitting
    offered = (member for each in fitting for member in members(each.target))
    chosen = closest_language(target, offered, to_write=True)
    return [each for each in fitting if chosen in members(each.target)]


def choose_direction(model: Model, source: str | None, target: str | None) -> Direction:
    directions = matching_directions(model.profile, source, target)
    is_open = model.profile.languages and not all(direction.target for direction in directions)
    if len({direction.prefix for direction in directions}) == 1 and not is_open:
        return directions[0]
    raise InvalidInputError(f"{describe_directions(model)}: set `source` and `target` to match")


def source_languages(profile: Profile, target: str | None) -> list[str]:
    """The codes of the languages that the model translates into `target`."""
    directions = matching_directions(profile, None, target)
    if profile.languages and directions:
        return _sides(profile)[0]
    return list(dict.fromkeys(code for each in directions if each.source for code in members(each.source)))


def only_target(profiles: Iterable[Profile], source: str | None, target: str | None) -> str:
    """The target that was asked for, else the only one that fits, else an empty string."""
    fitting = {each.target for profile in profiles for each in matching_directions(profile, source, target)}
    return target or (fitting.pop() if len(fitting) == 1 else "")


def needs_no_translation(profile: Profile, source: str | None, target: str | None) -> bool:
    """Whether both name the same one of the model's languages, which it was not trained to rewrite."""
    if not (source and target and same_language(source, target)):
        return False
    rewrites = any(same_language(each.source, each.target) for each in profile.directions)
    return not rewrites and closest_language(source, language_pairs([profile])) is not None


def language_pairs(profiles: Iterable[Profile]) -> dict[str, set[str]]:
    """The tag of every language that the models read or write, and the tags that it is translated into."""
    targets: defaultdict[str, set[str]] = defaultdict(set)
    for profile in profiles:
        each_way = [(members(each.source), members(each.target)) for each in profile.directions]
        sides = [_sides(profile)] if profile.languages else each_way
        for sources, written in (map(_tags, side) for side in sides):
            for source in sources:
                targets[source] |= written - {source}
    return {tag: targets[tag] for tag in sorted(set(targets).union(*targets.values()))}


def offered_directions(profile: Profile) -> list[tuple[str, str]]:
    """A source and a target for each way to ask the model. The source is `auto` where it has several."""
    if profile.languages:
        return [("auto", tag) for tag in sorted(_tags(_sides(profile)[1]))]
    return [
        (each.source if members(each.source) == (each.source,) != (ANY,) else "auto", members(each.target)[0])
        for each in profile.directions
    ]


def describe_directions(model: Model) -> str:
    profile = model.profile
    if profile.languages:
        read, written = (sorted(_tags(codes)) for codes in _sides(profile))
        if read == written:
            return f"{model.name} translates between {len(read)} languages, which are {_some(read)}"
        return f"{model.name} translates from {_some(read)} into {_some(written)}"
    if pairs := [f"{each.source} to {each.target}" for each in profile.directions]:
        return f"{model.name} translates {_some(pairs)}"
    return f"{model.name} declares no languages, so it takes none"


def _between_languages(profile: Profile, source: str | None, target: str | None) -> list[Direction]:
    sources, targets = _sides(profile)
    read = closest_language(source, sources) if source else _only(sources)
    written = closest_language(target, targets, to_write=True) if target else _only(targets)
    if read is None or written is None:
        return []
    return [Direction(source=read, target=written, prefix=f"{read}>{written} ")]


def _sides(profile: Profile) -> tuple[list[str], list[str]]:
    """The codes of the languages that a multilingual model reads, and of those that it writes."""
    codes, rules = [token.code for token in profile.languages], profile.generation
    sources = list(dict.fromkeys(each.source for each in profile.directions))
    targets = list(dict.fromkeys(each.target for each in profile.directions))
    # A model that was tuned for one target starts every translation with its token.
    tuned = [each.code for each in profile.languages if rules and each.id in (rules.first_id, rules.start_id)]
    return sources or codes, tuned or targets or codes


def _only(codes: list[str]) -> str:
    return codes[0] if len(codes) == 1 else ""


def _reads(direction: Direction, language: str) -> bool:
    known = members(direction.source)
    return ANY in known or closest_language(language, [*known, direction.source]) is not None


def _tags(codes: Iterable[str]) -> set[str]:
    return {language_tag(each) for code in codes for each in (COMMON.split() if code == ANY else [code])}


def _some(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more} more (see /v1/models)" if more > 0 else "")
