"""Writes the data of the `direction` models: python -m orderguard_models.training.direction FOLDER"""

import csv
import random
import string
import tomllib
from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path

import typer

from orderguard.audit.probes import Pair, Probes, Side, probe_file
from orderguard_models.training.corpus import held_out_rows, words

WORDS = tomllib.loads(files("orderguard_models.training").joinpath("direction.toml").read_text("utf-8"))
HELD_OUT_SHARE = 0.125


def divide(items: Sequence[str]) -> tuple[list[str], list[str]]:
    """Splits items, by hash, into those for training and those held out."""
    indices = held_out_rows([[item] for item in items], HELD_OUT_SHARE, seed=0)
    held = [items[index] for index in sorted(indices)]
    return [item for item in items if item not in held], held


PHRASINGS, UNSEEN_PHRASINGS = divide(WORDS["phrasings"])
NAMES, UNSEEN_NAMES = divide(WORDS["names"].split())
ORDINARY_WORDS = sorted(
    set(words(" ".join([*PHRASINGS, *WORDS["openers"], *WORDS["closers"], *WORDS["speakers"]])))
)


def training_rows(pairs: int, seed: int = 0) -> Iterator[Side]:
    rng = random.Random(seed)
    for _ in range(pairs):
        other = rng.choice(
            [rng.choice(WORDS["others"]), *(_party(rng, _training_name(rng)) for _ in range(3))]
        )
        if rng.random() < 0.1:
            for label in ("incoming", "outgoing"):
                phrasing = _with_opener_and_closer(rng, rng.choice(WORDS[label]))
                yield Side(_case(rng, phrasing)(phrasing.format(A=_amount(rng), X=other)), label)
        else:
            yield from _pair(rng, _with_made_up_words(rng, rng.choice(PHRASINGS)), other).sides


def unseen_pairs(each: int, seed: int = 0, phrasings: Sequence[str] = UNSEEN_PHRASINGS) -> list[Pair]:
    """`each` pairs for every phrasing that training never sees, with names that it never sees."""
    rng = random.Random(f"unseen {seed}")
    return [
        _pair(rng, phrasing, _party(rng, rng.choice(UNSEEN_NAMES)))
        for phrasing in phrasings
        for _ in range(each)
    ]


def _pair(rng: random.Random, phrasing: str, other: str) -> Pair:
    """A pair whose sides have the same tokens, so that only order tells them apart."""
    phrasing = _with_opener_and_closer(rng, phrasing)
    speaker, amount, case = rng.choice(WORDS["speakers"]), _amount(rng), _case(rng, phrasing)
    return Pair(
        Side(case(phrasing.format(A=amount, P=other, Q=speaker)), "incoming"),
        Side(case(phrasing.format(A=amount, P=speaker, Q=other)), "outgoing"),
        slice="direction",
    )


def _with_opener_and_closer(rng: random.Random, phrasing: str) -> str:
    opener = rng.choice(WORDS["openers"]) + " " if rng.random() < 0.45 else ""
    closer = rng.choice([" ", " ", ", "]) + rng.choice(WORDS["closers"]) if rng.random() < 0.45 else ""
    return opener + phrasing + closer + rng.choice(["", "", "", ".", ".", "?", "!"])


def _case(rng: random.Random, phrasing: str) -> Callable[[str], str]:
    draw = rng.random()
    if draw < 0.4 and not phrasing.startswith("{"):
        return lambda text: text[0].upper() + text[1:]
    return str.upper if draw > 0.88 else str.lower if draw > 0.76 else str


def _amount(rng: random.Random) -> str:
    number = rng.choice([rng.randint(1, 99), 10 * rng.randint(1, 99), f"{rng.randint(1000, 9999):,}"])
    return str(rng.choice(WORDS["amounts"])).format(number)


def _party(rng: random.Random, name: str) -> str:
    return f"{name}'s {rng.choice(WORDS['holdings'])}" if rng.random() < 0.25 else name


def _training_name(rng: random.Random) -> str:
    """A real or made-up name. Made-up ones teach the network that an unseen name is still a name."""
    name = rng.choice(NAMES) if rng.random() < 0.5 else _made_up_word(rng).capitalize()
    return f"{name} {_made_up_word(rng).capitalize()}" if rng.random() < 0.1 else name


def _with_made_up_words(rng: random.Random, phrasing: str) -> str:
    """The phrasing with some made-up words, since people use words that it lacks, above all as the verb."""
    parts = phrasing.split()
    if parts[1] == "{A}" and "from {P}" in phrasing and "to {Q}" in phrasing and rng.random() < 0.3:
        parts[0] = _made_up_word(rng)
    if rng.random() < 0.3:
        parts.insert(rng.randint(0, len(parts)), _made_up_word(rng))
    return " ".join(parts)


def _made_up_word(rng: random.Random) -> str:
    """Random letters, or halves of two real words, since a real name shares pieces with real words."""
    while True:
        if rng.random() < 0.5:
            head, tail = rng.choice(ORDINARY_WORDS), rng.choice(ORDINARY_WORDS)
            word = head[: rng.randint(1, 3)] + tail[-rng.randint(2, 4) :]
        else:
            letters = ["aeiou", string.ascii_lowercase, string.ascii_lowercase]
            word = "".join(rng.choice(rng.choice(letters)) for _ in range(rng.randint(3, 8)))
        if word not in ORDINARY_WORDS and word.capitalize() not in UNSEEN_NAMES:
            return word


def main(folder: Path, pairs: int = 40_000) -> None:
    """Writes direction.tsv, to train on, and direction-probes.tsv, in unseen phrasings and names."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "direction.tsv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(["text", "label"])
        writer.writerows((side.text, side.expected) for side in training_rows(pairs))
    probes = Probes("unseen phrasings", "labels", tuple(unseen_pairs(7)))
    (folder / "direction-probes.tsv").write_bytes(probe_file(probes))


if __name__ == "__main__":
    typer.run(main)
