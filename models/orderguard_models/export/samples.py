"""Runs a fused fp32 model, to see what values its inner tensors take."""

import numpy as np

from orderguard.audit.probes import sample_sentences
from orderguard.runtime.built.engines import BuiltClassifier, BuiltTranslator
from orderguard.runtime.built.fused import FusedDecoding
from orderguard.runtime.built.packing import pack
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.serving.search import best_tokens
from orderguard.types import Floats, Integers

ROWS = 16
STEPS = 24
LONGEST = 512
TEMPERATURE = 2  # Hot enough to reach rare words.
LEADERS = 64
RANDOM_SHARE = 0.3

Samples = dict[str, Floats]
"""By the tensor's name: [tokens, width], or a cache's [rows, heads, tokens, head size]."""


def encoder_samples(model: Model, vocabulary: int) -> Samples:
    assert isinstance(model.engine, BuiltClassifier | BuiltTranslator)
    names, short_rows = list(model.engine.encoder.outputs), _rows(model, vocabulary)[:-1]
    return dict(zip(names, model.engine.encoder.run(pack(short_rows), names), strict=True))


def decoder_samples(model: Model, vocabulary: int) -> Samples:
    random, rows, rules = np.random.default_rng(0), _rows(model, vocabulary), model.generation
    decoding = model.translator.start()
    assert isinstance(decoding, FusedDecoding)
    decoding.admit(rows[:-1])
    decoding.admit(rows[-1:])
    names = [name for name in decoding.decoder.outputs if name != "output" and not name.endswith(".written")]
    tokens, runs = np.full(len(rows), rules.start_id), []
    for _ in range(min(STEPS, rules.max_tokens - 1)):
        logits, *tensors = decoding.run(tokens.tolist(), "output", *names)
        runs.append(tensors)
        tokens = logits.argmax(axis=1)
        tokens[::2] = random.integers(logits.shape[1], size=ROWS)
    caches = {name: value.numpy().copy() for name, value in decoding.cache_feeds().items() if "." in name}
    return caches | {name: np.concatenate(steps) for name, *steps in zip(names, *runs, strict=True)}


def writing_samples(model: Model, batches: list[list[Encoding]]) -> tuple[Floats, Integers]:
    """Hidden states as the model writes on without ending, and each step's best tokens."""
    random, rules, hidden, leaders = np.random.default_rng(0), model.generation, [], []
    for rows in batches:
        decoding = model.translator.start()
        assert isinstance(decoding, FusedDecoding)
        decoding.admit(rows)
        tokens = np.full(len(rows), rules.start_id)
        for _ in range(min(STEPS, rules.max_tokens)):
            logits, states = decoding.run(tokens.tolist(), "output", "hidden")
            best, scores = best_tokens(logits, LEADERS)
            hidden.append(states)
            leaders.append(best)
            scores = np.where(best == rules.end_id, -np.inf, scores)
            picks = (scores + TEMPERATURE * random.gumbel(size=scores.shape)).argmax(axis=1)
            tokens = best[np.arange(len(rows)), picks]
    return np.concatenate(hidden), np.concatenate(leaders)


def garbled_batches(model: Model, vocabulary: int, count: int, *, seed: int) -> list[list[Encoding]]:
    random = np.random.default_rng(seed)
    return [[_garbled(model, vocabulary, random) for _ in range(2 * ROWS)] for _ in range(count)]


def _garbled(model: Model, vocabulary: int, random: np.random.Generator) -> Encoding:
    """Three sentences with random tokens in them, after one of the model's prefixes."""
    prefix = random.choice(model.profile.prefixes)
    text = prefix + " ".join(random.choice(sample_sentences(), 3))
    ids = np.array(model.tokenizer.encode(text, limit=model.profile.max_length).ids)
    words = ids[len(model.tokenizer.encode(prefix).ids) : -1]
    swapped = random.random(len(words)) < RANDOM_SHARE
    words[swapped] = random.integers(vocabulary, size=swapped.sum())
    return Encoding(ids.tolist())


def _rows(model: Model, vocabulary: int) -> list[Encoding]:
    """Sentences, then random tokens that stand in for the languages we have no text in. The last is long."""
    random, limit = np.random.default_rng(0), model.profile.max_length
    texts = [random.choice(model.profile.prefixes) + text for text in random.choice(sample_sentences(), ROWS)]
    rows = [model.tokenizer.encode(text, limit=limit) for text in texts]
    first, last = rows[0].ids[0], rows[0].ids[-1]
    lengths = [min(limit, length) for length in [STEPS] * (ROWS - 1) + [LONGEST]]
    return rows + [Encoding([first, *random.integers(vocabulary, size=max(0, n - 2)), last]) for n in lengths]
