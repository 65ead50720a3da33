"""Records a source checkpoint's answers: short sentences, pairs and one full-length input."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from orderguard.audit.probes import sample_sentences
from orderguard.errors import ModelError, first_line
from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.probing import probing_of
from orderguard.inference.search import Search
from orderguard.inference.tasks import task_of
from orderguard.runtime.engine import Encoding
from orderguard.runtime.manifest import RecordedAnswer, Reference
from orderguard.runtime.model import Model
from orderguard_models.export.tokens import record_tokens
from orderguard_models.readers import Checkpoint

SENTENCES = 16
DECODER_TOKENS = 24
COLUMNS = 32
PROSE = [
    "Although the forecast had promised sunshine, it rained all weekend and the festival was cancelled.",
    "A warm, funny and surprisingly moving film that never outstays its welcome.",
    "The plot is thin, the jokes fall flat, and two hours feel like five.",
    "On 3 March the council voted 14 to 9 to raise the tax by 2.5%, its first increase since 2011.",
    "Où est le café? Zoë didn't know, so she asked: “Is it far?”",
    "No.",
]


def record(checkpoint: Checkpoint, model: Model) -> Reference:
    """The checkpoint's answers. `model` supplies only the limits, and plausible tokens to feed a decoder."""
    samples = sample_sentences()
    sentences = [*PROSE, *samples[:: max(1, len(samples) // SENTENCES)][:SENTENCES]]
    prefixes = cycle(model.profile.prefixes)
    inputs: list[tuple[str, str | None]] = [(next(prefixes) + sentence, None) for sentence in sentences]
    if task_of(model.profile).takes_pairs:
        inputs += zip(sentences[:8], sentences[-8:], strict=True)
    inputs = [(text, pair) for text, pair in inputs if _length(model, text, pair) <= model.profile.max_length]
    inputs.append((_full_length_text(model, next(prefixes), sentences), None))
    rows = [checkpoint.tokenize(text, pair, checkpoint.profile.max_length) for text, pair in inputs]
    targets = _decoder_inputs(model, rows) if model.traits.has_decoder else [[] for _ in rows]
    answers = [_answer(checkpoint, *case) for case in zip(inputs, rows, targets, strict=True)]
    return Reference(answers=answers, tokens=record_tokens(checkpoint, model))


def _length(model: Model, text: str, pair: str | None = None) -> int:
    return len(model.tokenizer.encode(text, pair).ids)


def _full_length_text(model: Model, text: str, sentences: Sequence[str]) -> str:
    limit = model.profile.max_length

    def filled(text: str, pool: Sequence[str]) -> str:
        def longer(count: int) -> str:
            return f"{text.strip()} {' '.join(islice(cycle(pool), count))}".strip()

        fitting = bisect_right(range(limit + 1), limit, key=lambda count: _length(model, longer(count)))
        return longer(max(0, fitting - 1))

    # Whole words first; then one-token words fill what is left.
    return filled(filled(text, " ".join(sentences).split()), ["a"])


def _decoder_inputs(model: Model, rows: Sequence[Encoding]) -> list[list[int]]:
    rules = model.generation
    # M2M100 does not count a pad token's position when it reads a whole target at once.
    steps, avoided = min(DECODER_TOKENS, rules.max_tokens - 1), {model.profile.pad_id} - {rules.end_id}
    jobs = [Job(row, Search(rules, steps, avoided=avoided)) for row in rows]
    written = [result.ids for result in run_jobs(model, jobs)]
    everything = [token for ids in written for token in ids] or list(rows[-1].ids)
    written[-1] = list(islice(cycle(everything), rules.max_tokens - 1))
    return [[rules.start_id, *ids] for ids in written]


def _answer(
    checkpoint: Checkpoint, texts: tuple[str, str | None], row: Encoding, decoder_ids: list[int]
) -> RecordedAnswer:
    try:
        output = checkpoint.logits(row, decoder_ids)
    except Exception as error:  # Whatever the model's own code raises.
        raise ModelError(
            f"the checkpoint itself cannot run a text of {len(row.ids)} tokens ({first_line(error)}): "
            "if that is more than it has positions for, give a lower --max-length"
        ) from error
    logits = probing_of(checkpoint.profile).comparable(checkpoint.profile, output)
    if not np.isfinite(logits).all():
        raise ModelError("the checkpoint's own output is not a finite number: its weights are damaged")
    columns = []
    if decoder_ids:
        closeness = (logits - logits.max(axis=1, keepdims=True)).max(axis=0)
        columns = sorted(np.argsort(-closeness, kind="stable")[:COLUMNS].tolist())
        logits = logits[:, columns]
    return RecordedAnswer(
        text=texts[0],
        pair=texts[1],
        ids=row.ids,
        segments=row.segments,
        decoder_ids=decoder_ids,
        columns=columns,
        logits=[[float(f"{value:.6g}") for value in step] for step in logits.tolist()],
    )
