"""Does greedy search's shortlist, on this host, pick what the whole output layer would?

Every other check reads whole logits, so only this one runs that part of the graph.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from orderguard.audit.probes import sample_sentences
from orderguard.audit.report import Check
from orderguard.inference.batching import Job, run_forced, run_jobs
from orderguard.inference.search import Search
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.types import Floats, Integers

TEXTS, STEPS = 8, 10
NEAR_TIES = 3
"""How many of the best tokens rounding may put first."""
MOST_MISSES = 0.2


def shortlist(model: Model) -> Iterator[Check]:
    if not (model.has_decoder and model.translator.start().shortlist):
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

    def constrain_shortlist(self, ids: Integers, scores: Floats) -> None:
        self.shortlists[len(self.beams[0]) - 1] = ids.copy(), ids[scores.argmax()]
        super().constrain_shortlist(ids, scores)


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
