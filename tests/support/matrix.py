"""Each fault in each model that can have it: the cases, and what the audit and the textbook rule say."""

import itertools
import random
import threading
from dataclasses import dataclass

import numpy as np

from orderguard.audit.observe import observe
from orderguard.audit.runner import CHECKS, AuditOptions, run_audit
from orderguard.audit.samples import Samples
from orderguard.errors import ModelError
from orderguard.inference.loading import open_model
from orderguard.serving.throttling import Throttle
from tests.support import surgery
from tests.support.checkpoints import MAX_LENGTH, TRACED
from tests.support.faults import CACHED, FAMILIES, FAULTS, Fault

UNAIDED = set(CHECKS) - {"reference", "paired_order", "order_sensitivity"}
"""The checks that need neither the source's answers nor labels."""
TEXTBOOK_THRESHOLD = 1e-6


@dataclass(frozen=True)
class Case:
    fault: Fault
    family: str
    kind: str
    precision: str
    component: str
    cut: int
    decoders: str
    seed: int

    def __str__(self):
        layout = f" {self.decoders}" if self.kind == "foreign" and self.family in CACHED else ""
        model = f"{self.kind} {self.precision} {self.family}{layout}"
        return f"{self.fault.name}: {model} {self.component}, cut {self.cut}"

    @property
    def expected(self):
        return self.fault.expected(self.component, self.cut)

    def open(self, specimens, folder, device=None):
        foreign = self.kind == "foreign"
        healthy = specimens.foreign(self.family) if foreign else specimens.built(self.family, self.precision)
        surgery.copy_export(healthy, folder, self.decoders if self.family in CACHED else "uncached")
        self.fault.inject(folder, self.component, self.cut)
        if foreign and self.precision == "int8":
            surgery.quantise(folder)
        return open_model(folder, device=device)

    def audit(self, specimens, model):
        """Only a fault that leaves every position distinct gets the help of a reference."""
        aided = self.fault.needs_reference
        reference = specimens.reference(self.family) if aided and self.kind == "foreign" else None
        only = UNAIDED | {"reference"} if aided else UNAIDED
        return audit_as_served(model, AuditOptions(reference=reference), self.seed, only)


def audit_as_served(model, options, seed, only):
    """Through the stand-in for the engine that a server audits."""
    served = Throttle(threading.Event(), lambda: False).wrap(model)
    return run_audit(served, options, seed=seed, trigger="manual", only=only)


def cases(seed=0, longest=MAX_LENGTH):
    """The seed draws each case's cut-off length, decoder layout and audit seed."""
    rng = random.Random(seed)
    axes = FAULTS, FAMILIES, ("foreign", "built"), ("fp32", "int8"), ("encoder", "decoder")
    places = sorted(itertools.product(*axes), key=lambda place: place[1] in TRACED)
    return [
        Case(
            fault,
            family,
            kind,
            precision,
            component,
            cut=rng.randint(6, longest - 4),
            decoders=rng.choice(["merged", "separate"]),
            seed=rng.randrange(2**31),
        )
        for fault, family, kind, precision, component in places
        if fault.fits(family, kind, component)
    ]


def textbook_calls_blind(model, component, seed):
    """Shuffles one sentence, undoes the shuffle, and compares the largest difference with a constant."""
    samples = Samples(model, np.random.default_rng(seed))
    order = np.array(samples.reordering(8))
    source, target = np.array(samples.source.phrase(8)), np.array(samples.target.phrase(9))
    if component == "encoder":
        runs = [(samples.row(words), []) for words in (source, source[order])]
    else:
        start = model.generation.start_id
        runs = [(samples.row(source), [start, *words, target[8]]) for words in (target[:8], target[order])]
    try:
        plain, shuffled = (observe(model, component, [run])[0]["output"] for run in runs)
    except ModelError:
        return False
    if component == "decoder":
        plain, shuffled = plain[-1], shuffled[-1]
    elif plain.ndim == 2:
        plain, shuffled = plain[samples.lead + order], shuffled[samples.lead : samples.lead + 8]
    return bool(np.abs(plain - shuffled).max() < TEXTBOOK_THRESHOLD)
