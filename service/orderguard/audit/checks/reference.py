"""Does the graph, on this host, still give its source's answers?

Only this check sees positions that are distinct but wrong, such as a regenerated table. It is also the only
one to run greedy search's shortlist, which it compares with the whole output layer.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import median

import numpy as np

from orderguard.audit.mistakes import CLOSE, QUANTISED, compare
from orderguard.audit.probes import sample_sentences
from orderguard.audit.references import ReferenceFile
from orderguard.audit.report import Check
from orderguard.inference.batching import Job, run_forced, run_jobs
from orderguard.inference.replay import distances, replay
from orderguard.inference.search import Search
from orderguard.runtime.engine import Encoding
from orderguard.runtime.manifest import RecordedAnswer, Reference
from orderguard.runtime.model import Model
from orderguard.types import Floats, Integers, Precision

LIMITS: dict[Precision, float] = {"fp32": 1e-3, "fp16": 0.02, "int8": 0.25}
"""The limit on the median distance of a graph that was never compared with its source."""
EXPORTED_FLOORS: dict[Precision, float] = {"fp32": 1e-4, "fp16": 0.01, "int8": 0.02}
WORST_OVER_MEDIAN = 3
NOISE_ANSWERS = 16
NOISE_MARGIN = 3
NOISE_LIMITS = (0.1, 0.6)


def reference(model: Model, given: Reference | None) -> Check:
    """Compares answers to token ids, then looks among the answers to texts for a known mistake."""
    check = _by_token_ids(model, given)
    if not (isinstance(given, ReferenceFile) and (found := compare(model, given)).texts):
        return check
    # Token ids have passed through no prompt, and int8's limit for them hides a small mistake.
    differs = found.is_nearer_a_mistake or found.distance > (
        QUANTISED if model.precision == "int8" else CLOSE
    )
    return found.failing(check) if found.cause or (differs and check.status != "fail") else check


def _by_token_ids(model: Model, given: Reference | None) -> Check:
    recorded = given or model.reference
    answers = [answer for answer in recorded.answers if _fits(model, answer)] if recorded else []
    if not answers:
        why = "no recorded input fits the length limit" if recorded else "this folder records no answers"
        detail = f"{why}: give --reference to compare with the source"
        return Check(
            name="reference", component="model", status="warn" if given else "skipped", detail=detail
        )
    source = "the source checkpoint's" if given else "those recorded at export"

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


def _limits(model: Model, answers: Sequence[RecordedAnswer]) -> tuple[float, float]:
    """The limits on the median distance and on the largest."""
    limit, largest_noise = LIMITS[model.precision], 0.0
    if model.reference and model.reference.exported_distance is not None:
        limit = max(EXPORTED_FLOORS[model.precision], model.reference.exported_distance)
    elif model.traits.depends_on_batch:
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
    if model.precision == "int8" and not recorded:
        return (
            "Quantisation can do this: it collapses a model with large outliers in its activations. "
            "Audit the fp32 graph with the same reference. If that passes, serve it, or build int8 with "
            "orderguard export; if it fails too, its diagnosis names the cause."
        )
    agreeing = "Most inputs agree, so see what sets the first one below apart. " if only_some else ""
    return f"{agreeing}Export again from the checkpoint."


TEXTS, STEPS = 8, 10
NEAR_TIES = 3
"""How many of the best tokens rounding may put first."""
MOST_MISSES = 0.2


def shortlist(model: Model) -> Iterator[Check]:
    if not (model.traits.has_decoder and model.engine.start().shortlist):
        return
    sentences, prefixes = sample_sentences(), model.profile.prefixes
    texts = [prefixes[n % len(prefixes)] + sentences[n * len(sentences) // TEXTS] for n in range(TEXTS)]
    rows = [model.tokenizer.encode(text, limit=model.profile.max_length) for text in texts]
    missed = misses(model, rows, STEPS)
    share = sum(missed) / len(missed)
    detail = f"greedy search's shortlist misses the best token on {sum(missed)} of {len(missed)} steps"
    check = Check(
        name="reference",
        component="decoder",
        status="pass",
        value=share,
        threshold=MOST_MISSES,
        detail=detail,
    )
    advice = "Only greedy search uses it. Export the model again, on this kind of CPU or in fp32."
    yield check.failing(detail, advice) if share > MOST_MISSES else check


class _RecordingSearch(Search):
    """Greedy search that keeps the shortlist of each step, with the token that it ranked first."""

    def start(self) -> None:
        super().start()
        self.shortlists: dict[int, tuple[Integers, int]] = {}

    def read_shortlist(self, ids: Integers, scores: Floats, best: int) -> list[int]:
        self.shortlists[len(self.beams[0]) - 1] = ids.copy(), best
        return super().read_shortlist(ids, scores, best)


def misses(model: Model, sources: Sequence[Encoding], steps: int) -> list[bool]:
    """For each step of greedy search, whether the shortlist lacked the best token or misjudged it."""
    # Steps that are forced, or come before the least length, would use no shortlist.
    rules = model.generation.model_copy(update={"first_id": None, "forces_end": False, "min_tokens": 0})
    searches = [_RecordingSearch(rules, min(steps, rules.max_tokens)) for _ in sources]
    run_jobs(model, list(map(Job, sources, searches)))

    def missed(index: int, step: int, logits: Floats) -> bool:
        ids, first = searches[index].shortlists[step]
        return bool(logits.argmax() not in ids or np.sum(logits > logits[first]) >= NEAR_TIES)

    targets = [[*search.beams[0][1:], rules.end_id] for search in searches]
    return list(chain(*run_forced(model, sources, targets, missed)))
