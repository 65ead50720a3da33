"""A user's table, read, checked, and split so that no copy of a held-out sentence stays in training."""

import hashlib
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from orderguard.audit.probes import Probes
from orderguard.audit.probes.choose import find_label
from orderguard.errors import InvalidInputError
from orderguard.languages import is_language, language_code
from orderguard.runtime.profile import Direction
from orderguard.tables.reading import read_table, show
from orderguard_models.training.options import Options

MIN_ROWS = 10


class Entry(NamedTuple):
    text: str
    answer: str
    """A translation or a label."""
    line: int


@dataclass(frozen=True, kw_only=True)
class Corpus:
    path: Path
    training: list[Entry]
    held_out: list[Entry]
    labels: tuple[str, ...] = ()
    directions: tuple[Direction, ...] = ()

    @property
    def entries(self) -> list[Entry]:
        return self.training + self.held_out

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(sorted(entry[:2] for entry in self.entries)).encode()).hexdigest()


def read_corpus(path: Path, options: Options, pairs: Probes | None = None) -> Corpus:
    """Both sides of each of `pairs` join the table's rows."""
    entries = _translations(path) if options.has_decoder else _labelled(path)
    entries += _sides(pairs, entries, options) if pairs else []
    if len(entries) < MIN_ROWS:
        raise InvalidInputError(f"{path} has {len(entries)} rows, and training needs at least {MIN_ROWS}")
    share = options.held_out_share(len(entries))
    if options.has_decoder:
        keys = [[f"source {_normalised(e.text)}", f"target {_normalised(e.answer)}"] for e in entries]
        held = held_out_rows(keys, share, options.seed)
    else:
        # Both orders of the same words stay together, which leaves whole pairs to score.
        held = held_out_rows([[" ".join(sorted(words(e.text)))] for e in entries], share, options.seed)
        if 2 * len(held) < share * len(entries):
            held = held_out_rows([[_normalised(e.text)] for e in entries], share, options.seed)
    if not held:
        raise InvalidInputError(
            f"{path} has too few different sentences to hold {share:.0%} out: add rows, or raise --held-out"
        )
    return Corpus(
        path=path,
        training=[entry for index, entry in enumerate(entries) if index not in held],
        held_out=[entry for index, entry in enumerate(entries) if index in held],
        labels=() if options.has_decoder else tuple(sorted({entry.answer for entry in entries})),
        directions=_directions(path, options) if options.has_decoder else (),
    )


def _normalised(text: str) -> str:
    return " ".join(words(text))


def _translations(path: Path) -> list[Entry]:
    return [Entry(row["source"], row["target"], row.line) for row in read_table(path, ("source", "target"))]


def _labelled(path: Path) -> list[Entry]:
    rows = read_table(path, ("text", "label"), optional=("pair",))
    if paired := next((row for row in rows if row["pair"]), None):
        raise InvalidInputError(f"{path}: line {paired.line} has a second text, and these networks read one")
    written = [row["label"] for row in rows]
    check_labels(str(path), written)
    names = canonical_labels(written)
    return [Entry(row["text"], names[row["label"]], row.line) for row in rows]


def _sides(pairs: Probes, entries: Sequence[Entry], options: Options) -> list[Entry]:
    if pairs.kind != ("translation" if options.has_decoder else "labels") or any(s.pair for s in pairs.sides):
        raise InvalidInputError(
            f"{pairs.source} needs one text and one answer on each side, as the table has"
        )
    sides = [Entry(side.text, side.expected, pair.line) for pair in pairs.pairs for side in pair.sides]
    if options.has_decoder:
        return sides
    labels = tuple(sorted({entry.answer for entry in entries}))
    if unknown := sorted({side.answer for side in sides if not find_label(side.answer, labels)}):
        raise InvalidInputError(f"{pairs.source} has labels that the table lacks: {show(unknown)}")
    return [side._replace(answer=find_label(side.answer, labels) or "") for side in sides]


def check_labels(table: str, written: Sequence[str]) -> None:
    """Refuses a column of labels that could not train a new classifier."""
    count = len(set(canonical_labels(written).values()))
    if count < 2:
        raise InvalidInputError(f"{table}: every row has the label {written[0]!r}; a classifier needs two")
    if 2 * count > max(len(written), MIN_ROWS):
        raise InvalidInputError(
            f"{table} has {count} labels in {len(written)} rows, such as {written[0][:60]!r}: "
            "are the text and label columns the right way round?"
        )


def canonical_labels(labels: Sequence[str]) -> dict[str, str]:
    """Maps each label to the commonest spelling that differs only in case, width or a full stop."""
    chosen: dict[str, str] = {}
    return {
        label: chosen.setdefault(unicodedata.normalize("NFKC", label).casefold().removesuffix("."), label)
        for label, _ in Counter(labels).most_common()
    }


def _directions(path: Path, options: Options) -> tuple[Direction, ...]:
    """The languages from the options, or else from a file name such as `tatoeba-en-es.tsv`."""
    languages = [language for language in (options.source_language, options.target_language) if language]
    if len(languages) == 1:
        raise InvalidInputError("give both --source-language and --target-language, or neither")
    if not languages:
        languages = re.split(r"[-_.]", path.stem)[-2:]
        if len(languages) < 2 or not all(map(is_language, languages)):
            return ()
        if path.suffix == ".zip" and languages[1] == "eng":
            languages.reverse()  # Tatoeba's spa-eng.zip has English first
    source, target = map(language_code, languages)
    return (Direction(source=source, target=target),)


def words(text: str) -> list[str]:
    """The text's words without case or punctuation, which do not make a new sentence."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(" " if unicodedata.category(c).startswith("P") else c for c in folded).split()


def _connected_rows(keys: Sequence[Sequence[str]]) -> dict[str, list[int]]:
    """Groups the rows that share a key, directly or through other rows, under their least key."""
    parents: dict[str, str] = {}

    def root(key: str) -> str:
        while (parent := parents.setdefault(key, key)) != key:
            parents[key] = parents[parent]
            key = parent
        return key

    for row in keys:
        roots = [root(key) for key in row]
        parents.update(dict.fromkeys(roots, min(roots)))
    groups = defaultdict(list)
    for index, row in enumerate(keys):
        groups[root(row[0])].append(index)
    return groups


def held_out_rows(keys: Sequence[Sequence[str]], share: float, seed: int) -> set[int]:
    """The rows to hold out: at most `share` of them, in whole groups that share a key, chosen by seed."""
    groups = _connected_rows(keys)
    wanted = max(1, round(share * len(keys)))
    held: set[int] = set()
    for name in sorted(groups, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest()):
        if len(held) + len(groups[name]) <= wanted:
            held.update(groups[name])
    return held
