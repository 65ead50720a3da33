"""Runs a fused fp32 model, to see what values its inner tensors take."""

import numpy as np

from orderguard.audit.probes import sample_sentences
from orderguard.runtime.built.engines import BuiltClassifier, BuiltTranslator
from orderguard.runtime.built.fused import FusedDecoding
from orderguard.runtime.built.packing import pack
from orderguard.runtime.engine import Row
from orderguard.runtime.model import Model
from orderguard.types import Floats

ROWS = 16
STEPS = 24
LONGEST = 512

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


def _rows(model: Model, vocabulary: int) -> list[Row]:
    """Sentences, then random tokens that stand in for the languages we have no text in. The last is long."""
    random, limit = np.random.default_rng(0), model.profile.max_length
    prefixes = [direction.prefix for direction in model.profile.directions] or [""]
    texts = [random.choice(prefixes) + text for text in random.choice(sample_sentences(), ROWS)]
    rows = [model.tokenizer.encode(text, limit=limit) for text in texts]
    first, last = rows[0].ids[0], rows[0].ids[-1]
    lengths = [min(limit, length) for length in [STEPS] * (ROWS - 1) + [LONGEST]]
    return rows + [Row([first, *random.integers(vocabulary, size=max(0, n - 2)), last]) for n in lengths]
