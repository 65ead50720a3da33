"""Signs that a server's model is causal. Shuffles would then move it even with no positions."""

import re

import numpy as np

from orderguard.audit.effects import answers, long_text
from orderguard.runtime.remote import RemoteModel

LANGUAGE_MODELS = re.compile(r"qwen|llama|mistral|gemma|gpt|smollm|\bphi\b", re.IGNORECASE)
END_TRIALS = 21
LOPSIDED = 1.5
"""How many times as much one end of a text must matter. Encoders reach 1.25, and language models 1.7 to 4."""


def looks_causal(model: RemoteModel, rng: np.random.Generator) -> str | None:
    """Why the model seems to be causal, if it does. Answers cannot prove that it is not."""
    if family := LANGUAGE_MODELS.search(model.served_name.rpartition("/")[2]):
        return f"its name says {family[0]}"
    if not model.profile.pooling:
        return None
    # Under a mask the first word reaches every token and the last only itself, which may be the one pooled.
    # The words that change are digits, which take as many tokens as each other and so move no others.
    nouns, texts = [word for word in dict.fromkeys(long_text(2000)) if len(word) > 4], []
    for _ in range(END_TRIALS):
        words, (old, new) = " ".join(rng.choice(nouns, 4)), rng.choice(range(2, 10), 2, replace=False)
        texts += [f"{old} {words} {old}", f"{new} {words} {old}", f"{old} {words} {new}"]
    rows = answers(model, [(text, None) for text in texts])
    first, last = (np.median(np.linalg.norm(rows[::3] - rows[end::3], axis=1)) for end in (1, 2))
    if max(first, last) > LOPSIDED * min(first, last):
        return f"a text's first word moves its answer by {first:.2g}, and its last by {last:.2g}"
    return None
