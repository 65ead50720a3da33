"""A user's table, read, checked and split."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from orderguard.errors import InvalidInputError
from orderguard.runtime.profile import Direction
from orderguard.text.languages import is_language, language_code
from orderguard.text.tables import read_table
from orderguard_models.training.options import Options
from orderguard_models.training.split import held_out_rows, words

LEAST_ROWS = 10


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


def read_corpus(path: Path, options: Options) -> Corpus:
    translating = options.task == "translation"
    entries = _translations(path) if translating else _labelled(path)
    if len(entries) < LEAST_ROWS:
        raise InvalidInputError(f"{path} has {len(entries)} rows, and training needs at least {LEAST_ROWS}")
    share = options.held_out_share(len(entries))
    if translating:
        keys = [[f"source {_sentence(e.text)}", f"target {_sentence(e.answer)}"] for e in entries]
        held = held_out_rows(keys, share, options.seed)
    else:
        # Both orders of the same words stay together, which leaves whole pairs to score.
        held = held_out_rows([[" ".join(sorted(words(e.text)))] for e in entries], share, options.seed)
        if 2 * len(held) < share * len(entries):
            held = held_out_rows([[_sentence(e.text)] for e in entries], share, options.seed)
    if not held:
        raise InvalidInputError(
            f"{path} has too few different sentences to hold {share:.0%} out: add rows, or raise --held-out"
        )
    return Corpus(
        path=path,
        training=[entry for index, entry in enumerate(entries) if index not in held],
        held_out=[entry for index, entry in enumerate(entries) if index in held],
        labels=() if translating else tuple(sorted({entry.answer for entry in entries})),
        directions=_directions(path, options) if translating else (),
    )


def _sentence(text: str) -> str:
    return " ".join(words(text))


def _translations(path: Path) -> list[Entry]:
    return [Entry(row["source"], row["target"], row.line) for row in read_table(path, ("source", "target"))]


def _labelled(path: Path) -> list[Entry]:
    rows = read_table(path, ("text", "label"), optional=("pair",))
    if paired := next((row for row in rows if row["pair"]), None):
        raise InvalidInputError(f"{path}: line {paired.line} has a second text, and these networks read one")
    names = _spellings([row["label"] for row in rows])
    labels = set(names.values())
    if len(labels) < 2:
        raise InvalidInputError(
            f"{path}: every row has the label {rows[0]['label']!r}; a classifier needs two"
        )
    if 2 * len(labels) > max(len(rows), LEAST_ROWS):
        raise InvalidInputError(
            f"{path} has {len(labels)} labels in {len(rows)} rows, such as {rows[0]['label'][:60]!r}: "
            "are the text and label columns the right way round?"
        )
    return [Entry(row["text"], names[row["label"]], row.line) for row in rows]


def _spellings(labels: Sequence[str]) -> dict[str, str]:
    """Labels that differ only in case, width or a full stop are one label, under its commonest spelling."""
    chosen: dict[str, str] = {}
    return {
        label: chosen.setdefault(unicodedata.normalize("NFKC", label).casefold().removesuffix("."), label)
        for label, _ in Counter(labels).most_common()
    }


def _directions(path: Path, options: Options) -> tuple[Direction, ...]:
    """From the options, or else from a file name such as `tatoeba-en-es.tsv`."""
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
