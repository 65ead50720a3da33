"""Tasks that a tiny network learns in a second, and that only order decides."""

from itertools import permutations

NOUNS = {"dog": "perro", "cat": "gato", "boy": "niño", "king": "rey", "wolf": "lobo", "bear": "oso"}
VERBS = {"sees": "ve", "helps": "ayuda", "calls": "llama", "follows": "sigue", "hears": "oye"}
NAMES = ["Ana", "Ben", "Carla", "Dev", "Eva", "Finn"]

TRANSLATIONS = [
    (f"The {a} {verb} the {b}.", f"El {NOUNS[a]} {VERBS[verb]} al {NOUNS[b]}.")
    for a, b in permutations(NOUNS, 2)
    for verb in VERBS
]
REQUESTS = [
    row
    for name in NAMES
    for amount in range(10, 30)
    for row in ((f"{amount} from {name} to me", "in"), (f"{amount} from me to {name}", "out"))
]


def write(path, rows, header=()):
    path.write_text("".join("\t".join(row) + "\n" for row in [header, *rows] if row), encoding="utf-8")
    return path
