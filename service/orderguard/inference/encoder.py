"""What the tasks that run each input through an encoder once have in common."""

from collections.abc import Sequence

from pydantic import Field

from orderguard.errors import InvalidTextError, ModelError, TextTooLongError
from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.types import Options
from orderguard.inference.windows import Frame, window_tokens
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.types import Floats, Side


class TruncationOptions(Options):
    truncate: bool = Field(False, description="Cut a text that is too long, rather than refuse it.")
    truncation_side: Side | None = Field(None, description="The end to cut. The default is the checkpoint's.")


def outputs(model: Model, encodings: Sequence[Encoding]) -> list[Floats]:
    return run_jobs(model, [Job(encoding) for encoding in encodings])


def check_logits(model: Model, *, per_token: bool, optimum_task: str) -> None:
    """Raises ModelError unless the graph gives one logit for each label, for each text or each token."""
    shape = model.traits.output_shape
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
    parts = enough_of(text, model, side), pair and enough_of(pair, model, side)
    encoding = model.tokenizer.encode(*parts)
    if not encoding.ids:
        raise InvalidTextError(index, "has no tokens")
    if len(encoding.ids) <= limit:
        return encoding, False
    if not truncate:
        count = len(encoding.ids) if parts == (text, pair) else f"more than {limit}"
        raise TextTooLongError(index, f"has {count} tokens, and {model.name} takes {limit}")
    return model.tokenizer.encode(*parts, limit=limit, side=side), True


def encode_windows(
    model: Model, index: int, text: str, pair: str | None, *, truncate: bool, side: Side | None
) -> tuple[Frame, list[Sequence[int]], bool]:
    """Windows over the longer text, the frame that repeats the other in each, and whether that was cut."""
    limit, side = model.profile.max_length, side or model.tokenizer.truncation_side
    whole, *spans = model.tokenizer.encode_with_spans(text, pair)
    if not whole.ids:
        raise InvalidTextError(index, "has no tokens")
    short, long = sorted(spans, key=len)
    frame = Frame(whole, long)
    cut = len(whole.ids) > limit and len(short) > 0 and frame.room(limit) < max(1, limit // 4)
    if cut:
        if not truncate:
            raise TextTooLongError(
                index,
                f"is a pair whose shorter side has {len(short)} tokens, too many to repeat in each window",
            )
        other, keep = Frame(whole, short), (frame.room(limit) + len(short)) // 2
        whole = other.around(other.tokens[:keep] if side == "right" else other.tokens[len(short) - keep :])
        shift = len(short) - keep if short.start < long.start else 0
        frame = Frame(whole, range(long.start - shift, long.stop - shift))
    return frame, window_tokens(frame.tokens, frame.room(limit)), cut


def enough_of(text: str, model: Model, side: Side) -> str:
    """The text, or a part of it that is already far past the limit, so that a huge one costs little."""
    size = 16 * model.profile.max_length
    while size < len(text):
        part = text[:size] if side == "right" else text[-size:]
        if len(model.tokenizer.encode(part).ids) > 2 * model.profile.max_length + 64:
            return part
        size *= 4
    return text
