"""What the tasks that run each input through an encoder once have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from orderguard.errors import InvalidTextError, ModelError, TextTooLongError
from orderguard.inference.batching import Job, run_jobs
from orderguard.runtime.engine import Encoding, SourceModel
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.types import Floats, Side


class EncoderTask:
    takes_pairs = False

    def encode_probe(self, model: Model, text: str, second: str | None) -> Encoding:
        return model.tokenizer.encode(text, second if self.takes_pairs else None)

    def probe_flaw(self, model: Model, text: str, second: str | None) -> str | None:
        limit = model.profile.max_length
        too_long = len(self.encode_probe(model, text, second).ids) > limit
        return f"is longer than the model's {limit} tokens" if too_long else None

    def comparable(self, profile: Profile, output: Floats) -> Floats:
        return np.atleast_2d(output)


def outputs(model: Model, encodings: Sequence[Encoding]) -> list[Floats]:
    return run_jobs(model, [Job(encoding) for encoding in encodings])


def source_results(jobs: Sequence[Job], source: SourceModel) -> list[Any]:
    """The results that the jobs would have if the source model ran them."""
    found = source([(job.encoding, ()) for job in jobs])
    return [
        job.postprocess(output) if job.postprocess else output
        for job, output in zip(jobs, found, strict=True)
    ]


def check_logits(model: Model, *, per_token: bool, optimum_task: str) -> None:
    """Raises ModelError unless the graph gives one logit for each label, for each text or each token."""
    shape = model.engine.output_shape
    if shape and (len(shape) > 1) != per_token:
        raise ModelError(
            f"the graph of {model.name} does not give one row of logits for each "
            f"{'token' if per_token else 'text'}: export it with --task {optimum_task}"
        )
    if shape and shape[-1] not in (None, labels := len(model.profile.labels)):
        raise ModelError(f"{model.name} gives {shape[-1]} logits, but config.json has {labels} labels")


def encode_within_limit(
    model: Model, index: int, text: str, pair: str | None = None, *, truncate: bool, side: Side | None
) -> tuple[Encoding, bool]:
    """The encoding of a request's text number `index`, and whether it had to be truncated."""
    limit, side = model.profile.max_length, side or model.tokenizer.truncation_side
    parts = _enough_of(text, model, side), pair and _enough_of(pair, model, side)
    encoding = model.tokenizer.encode(*parts)
    if not encoding.ids:
        raise InvalidTextError(index, "has no tokens")
    if len(encoding.ids) <= limit:
        return encoding, False
    if not truncate:
        count = len(encoding.ids) if parts == (text, pair) else f"more than {limit}"
        raise TextTooLongError(index, f"has {count} tokens, and {model.name} takes {limit}")
    return model.tokenizer.encode(*parts, limit=limit, side=side), True


def _enough_of(text: str, model: Model, side: Side) -> str:
    """The text, or a part of it that is already far past the limit, so that a huge one costs little."""
    size = 16 * model.profile.max_length
    while size < len(text):
        part = text[:size] if side == "right" else text[-size:]
        if len(model.tokenizer.encode(part).ids) > 2 * model.profile.max_length + 64:
            return part
        size *= 4
    return text
