"""Runs a fused fp32 model, to see what values its inner tensors take."""

import io
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from orderguard.audit.probes import sample_sentences
from orderguard.inference.batching import DecoderBatch, Job
from orderguard.inference.ranking import best_tokens
from orderguard.inference.search import GuidedSearch
from orderguard.runtime.built.encoder import BuiltEncoder, pack
from orderguard.runtime.built.fused import FusedDecoding
from orderguard.runtime.engine import Encoding
from orderguard.runtime.manifest import WEIGHTS
from orderguard.runtime.model import Model
from orderguard.runtime.sessions import Session
from orderguard.types import Floats, Integers
from orderguard_models.graphs.fused import FusedKernels
from orderguard_models.graphs.graph import Graph, WeightFile
from orderguard_models.graphs.layers import Layers
from orderguard_models.graphs.stack import StackBuilder
from orderguard_models.spec import Stack

ROWS = 16
STEPS = 24
LONGEST = 512
TEMPERATURE = 2  # Hot enough to reach rare words.
TOP_K = 64
RANDOM_SHARE = 0.3

Samples = dict[str, Floats]
"""Tensors by name: [tokens, width], or a cache's largest sizes, [heads, head size]."""


class _RecordingDecoding(FusedDecoding):
    """A Decoding that keeps, from every step, the inner tensors whose names pass a test."""

    def __init__(self, model: Model, wanted: Callable[[str], bool]) -> None:
        plain = model.engine.start()
        assert isinstance(plain, FusedDecoding)
        super().__init__(plain.encoder, plain.decoder)
        self.recorded: dict[str, list[Floats]] = {name: [] for name in self.decoder.outputs if wanted(name)}

    def step(self, tokens: Sequence[int]) -> Floats:
        logits, *tensors = self.run(tokens, "output", *self.recorded)
        for steps, tensor in zip(self.recorded.values(), tensors, strict=True):
            steps.append(tensor)
        return np.asarray(logits)


def encoder_samples(model: Model, stack: Stack, *, first_tokens_only: bool) -> Samples:
    """The linear layers' inputs, from a graph of their own: as outputs, they would hold a server's memory."""
    assert isinstance(model.engine, BuiltEncoder)
    weights = io.BytesIO()
    builder = StackBuilder(stack, Layers(Graph(WeightFile(weights)), "fp32"), FusedKernels)
    builder.encoder(first_tokens_only=first_tokens_only)
    for name, value in builder.linear_inputs.items():
        builder.graph.output(name, value)
    session = Session(
        builder.graph.serialize(),
        model.engine.session.device,
        external={WEIGHTS: weights.getvalue()},
        packs_weights=False,
    )
    names, short_rows = list(builder.linear_inputs), _rows(model, len(stack.tokens))[:-1]
    return dict(zip(names, session.run(pack(short_rows), names), strict=True))


def decoder_samples(model: Model, vocabulary: int) -> Samples:
    """The decoder's tensors as half of its rows write random tokens, and the others their best ones."""
    random, rows, rules = np.random.default_rng(0), _rows(model, vocabulary), model.generation
    steps = min(STEPS, rules.max_tokens - 1)

    def choose(row: int, step: int, logits: Floats) -> int:
        if step == 0 and (languages := model.profile.languages):
            return languages[random.integers(len(languages))].id
        return int(logits.argmax() if row % 2 else random.integers(len(logits)))

    jobs = [Job(row, GuidedSearch(rules, steps, partial(choose, index))) for index, row in enumerate(rows)]
    decoding = _RecordingDecoding(model, lambda name: name != "output" and not name.endswith(".written"))
    _decode(model, decoding, jobs[:-1], jobs[-1:])
    caches = {name: value.numpy() for name, value in decoding.cache_feeds().items() if "." in name}
    peaks = {name: np.abs(cache).max(axis=(0, 2)) for name, cache in caches.items()}
    return peaks | {name: np.concatenate(tensors) for name, tensors in decoding.recorded.items()}


def writing_samples(model: Model, batches: list[list[Encoding]]) -> tuple[Floats, Integers]:
    """Hidden states as the model samples text without ending, and each step's best tokens."""
    random, rules, hidden, candidates = np.random.default_rng(0), model.generation, [], []

    def sample(step: int, logits: Floats) -> int:
        [best], [scores] = best_tokens(logits[None], TOP_K)
        candidates.append(best)
        scores = np.where(best == rules.end_id, -np.inf, scores)
        return int(best[(scores + TEMPERATURE * random.gumbel(size=scores.shape)).argmax()])

    for rows in batches:
        decoding = _RecordingDecoding(model, lambda name: name == "hidden")
        _decode(
            model,
            decoding,
            [Job(row, GuidedSearch(rules, min(STEPS, rules.max_tokens), sample)) for row in rows],
        )
        hidden += decoding.recorded["hidden"]
    return np.concatenate(hidden), np.stack(candidates)


def _decode(model: Model, decoding: FusedDecoding, *groups: list[Job]) -> None:
    """Runs all the jobs side by side and in their order, which keeps an export repeatable."""
    batch = DecoderBatch(model, decoding)
    for jobs in groups:
        batch.admit(jobs)
    while batch.running:
        batch.step([])


def noisy_batches(model: Model, vocabulary: int, count: int, *, seed: int) -> list[list[Encoding]]:
    random = np.random.default_rng(seed)
    return [[_noisy(model, vocabulary, random) for _ in range(2 * ROWS)] for _ in range(count)]


def _noisy(model: Model, vocabulary: int, random: np.random.Generator) -> Encoding:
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
