"""Does the graph, on this host, still give its source's answers?

Only this check sees positions that are distinct but wrong, such as a regenerated table.
"""

from collections.abc import Sequence
from statistics import median

from orderguard.audit.report import Check
from orderguard.inference.replay import distances, replay
from orderguard.runtime.model import Model
from orderguard.runtime.reference import RecordedAnswer, Reference
from orderguard.types import Precision

LIMITS: dict[Precision, float] = {"fp32": 1e-3, "fp16": 0.02, "int8": 0.25}
"""The limit on the median distance of a graph that was never compared with its source."""
EXPORTED_FLOORS: dict[Precision, float] = {"fp32": 1e-4, "fp16": 0.01, "int8": 0.02}
WORST_OVER_MEDIAN = 3
NOISE_ANSWERS = 16
NOISE_MARGIN = 3
NOISE_LIMITS = (0.1, 0.6)


def reference(model: Model, given: Reference | None) -> Check:
    recorded = given or model.reference
    answers = [answer for answer in recorded.answers if _fits(model, answer)] if recorded else []
    if not answers:
        why = "no recorded input fits the length limit" if recorded else "this folder records no answers"
        detail = f"{why}: give --reference CHECKPOINT to compare with the source"
        return Check(name="reference", component="model", status="skipped", detail=detail)
    source = "the source checkpoint's" if given else "those recorded at export"
    if mismatch := _other_tokens(model, answers):
        return mismatch

    found = distances(model, answers)
    typical, worst = median(found), max(found)
    limit, worst_limit = _limits(model, answers)
    value, threshold = max((typical, limit), (worst, worst_limit), key=lambda pair: pair[0] / pair[1])
    farthest = answers[found.index(worst)]
    measured = (
        f"by {typical:.2g} of the logits' size in the median, and by {worst:.2g} at most, "
        f"on an input of {len(farthest.ids)} tokens"
    )
    check = Check(
        name="reference",
        component="model",
        status="pass",
        # JSON has no infinity, which is the distance of an answer that is not a number.
        value=min(value, 1e9),
        threshold=threshold,
        detail=f"{len(answers)} answers match {source}: they differ {measured}",
    )
    if value > threshold:
        ordinary = min(answers, key=lambda answer: (answer is farthest, len(answer.ids)))
        inputs = [answer.text for answer in (farthest, ordinary)]
        advice = _advice(model, only_some=typical <= limit, recorded=given is None)
        return check.failing(f"answers differ from {source} {measured}", advice, inputs)
    if typical > LIMITS["int8"]:
        return check.warning(
            f"could not decide: answers differ from {source} {measured}, as int8 noise can",
            "Compare the fp32 graph instead, or build int8 with orderguard export.",
        )
    if given and model.precision == "int8":
        check.detail += "; int8 rounding hides a smaller fault, which the fp32 graph would show"
    return check


def _fits(model: Model, answer: RecordedAnswer) -> bool:
    rules = model.profile.generation
    writable = rules is None or len(answer.decoder_ids) <= rules.max_tokens
    return writable and len(answer.ids) <= model.profile.max_length


def _other_tokens(model: Model, answers: Sequence[RecordedAnswer]) -> Check | None:
    def differs(answer: RecordedAnswer) -> bool:
        return list(model.tokenizer.encode(answer.text, answer.pair).ids) != list(answer.ids)

    if not (changed := list(filter(differs, answers))):
        return None
    check = Check(
        name="reference", component="model", status="fail", value=len(changed), threshold=0, detail=""
    )
    return check.failing(
        f"the tokenizer gives other ids than the source's for {len(changed)} of {len(answers)} texts",
        "The tokenizer files belong to another model, or the reference does. Copy them from the checkpoint.",
        [answer.text for answer in changed[:2]],
    )


def _limits(model: Model, answers: Sequence[RecordedAnswer]) -> tuple[float, float]:
    """The limits on the median distance and on the largest."""
    limit, largest_noise = LIMITS[model.precision], 0.0
    if model.reference and model.reference.exported_distance is not None:
        limit = max(EXPORTED_FLOORS[model.precision], model.reference.exported_distance)
    elif model.engine.depends_on_batch:
        noise = _requantised(model, answers)
        least, most = NOISE_LIMITS
        limit, largest_noise = min(most, max(least, NOISE_MARGIN * median(noise))), max(noise)
    return limit, WORST_OVER_MEDIAN * max(limit, largest_noise)


def _requantised(model: Model, answers: Sequence[RecordedAnswer]) -> list[float]:
    """Stock int8's own noise, 0.02 to 0.3 by model: how far answers in a batch are from those alone."""
    short = sorted(answers, key=lambda answer: len(answer.ids))[:NOISE_ANSWERS]
    batched = [
        answer.model_copy(update={"logits": logits})
        for answer, logits in zip(short, replay(model, short, together=True), strict=True)
    ]
    return distances(model, batched)


def _advice(model: Model, *, only_some: bool, recorded: bool) -> str:
    if recorded and not model.altered_files:
        return (
            "The files are intact, so this host computes differently from the one that exported them. "
            f"Export again on this host{'' if model.precision == 'fp32' else ', or serve --precision fp32'}."
        )
    if only_some:
        return (
            "Most inputs agree. If the others are long, late positions are wrong or collide in fp16; if they "
            "are pairs, segment ids are not sent. Export again from the checkpoint, in fp32 first."
        )
    return (
        "The position table was regenerated or shifted (RoBERTa and BART count from 2), or these are "
        "other weights. Export again from the checkpoint."
    )
