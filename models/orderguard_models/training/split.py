"""Holds rows out so that no copy of their sentences stays in training."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Sequence


def words(text: str) -> list[str]:
    """The text without its case, punctuation and spacing, which do not make a new sentence."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(" " if unicodedata.category(c).startswith("P") else c for c in folded).split()


def families(keys: Sequence[Sequence[str]]) -> dict[str, list[int]]:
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
    """Whole families, in an order set by the seed, that together hold at most `share` of the rows."""
    groups = families(keys)
    wanted = max(1, round(share * len(keys)))
    held: set[int] = set()
    for name in sorted(groups, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest()):
        if len(held) + len(groups[name]) <= wanted:
            held.update(groups[name])
    return held
