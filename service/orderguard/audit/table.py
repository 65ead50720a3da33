"""The table of checks. Each form of a check says what it needs of a model, and the strongest stands first."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from orderguard.audit.checks import batch, cache, causality, length, padding, permutation
from orderguard.audit.checks.integrity import integrity
from orderguard.audit.checks.order_sensitivity import on_own_texts, order_sensitivity
from orderguard.audit.checks.paired_order import paired_order
from orderguard.audit.checks.ranking import ranking
from orderguard.audit.checks.reference import reference, shortlist
from orderguard.audit.checks.remote import batch as remote_batch
from orderguard.audit.checks.remote import order as remote_order
from orderguard.audit.checks.remote import reference as remote_reference
from orderguard.audit.checks.remote.causal import looks_causal
from orderguard.audit.checks.remote.truncation import Limit, find_limit, truncation
from orderguard.audit.checks.tokenizer import tokenizer
from orderguard.audit.options import AuditOptions
from orderguard.audit.references import ReferenceFile
from orderguard.audit.report import Check, CheckName, Component, Entry, ProbeScores, Sensitivity
from orderguard.audit.samples import Samples
from orderguard.errors import ModelError
from orderguard.runtime.model import Model
from orderguard.runtime.remote import RemoteModel

Finding = Check | Entry | ProbeScores | Sensitivity
Need = Literal["texts", "token ids", "tensors", "decoder", "server"]
"""Answers to texts or to token ids; inner tensors, of an encoder or a decoder; or a server to observe."""


@dataclass
class Audit:
    """One run, with the measurements that several of its checks share."""

    model: Any
    """A Model or a RemoteModel. A form gets only one that offers what it needs."""
    options: AuditOptions
    seed: int

    def rng(self, purpose: str) -> Generator:
        return np.random.default_rng([self.seed % 2**64, zlib.crc32(purpose.encode())])

    @property
    def reference_file(self) -> ReferenceFile | None:
        return self.options.reference if isinstance(self.options.reference, ReferenceFile) else None

    @cached_property
    def limit(self) -> Limit:
        return find_limit(self.model)

    @cached_property
    def shuffled(self) -> remote_order.Shuffled:
        return remote_order.shuffle_short(self.model, self.rng("shuffle"))

    @cached_property
    def causal(self) -> str | None:
        """The reason to think that a server's model is causal."""
        if self.reference_file:
            return "its reference says so" if self.reference_file.causal else None
        return looks_causal(self.model, self.rng("causal"))

    @property
    def reads_order(self) -> bool:
        if isinstance(self.model, RemoteModel):
            return self.shuffled.outcome == "read"
        try:
            return (
                permutation.measure_encoder(self.model, Samples(self.model, self.rng("shuffle")))[0]
                != "nowhere"
            )
        except ModelError:  # The permutation check reports it.
            return True


@dataclass(frozen=True)
class Form:
    name: CheckName
    component: Component
    needs: Need
    run: Callable[[Audit, Generator], Check | Iterable[Finding]]


def offers(model: Model | RemoteModel) -> set[Need]:
    if isinstance(model, RemoteModel):
        return {"texts", "server"}
    needs: set[Need] = {"texts", "token ids", "tensors"}
    return needs | {"decoder"} if model.traits.has_decoder else needs


def strongest_forms(name: CheckName, model: Model | RemoteModel) -> list[Form]:
    """The first form of the check that the model can run, and the decoder's if it has one."""
    usable = [form for form in TABLE if form.name == name and form.needs in offers(model)]
    return usable[:1] + [form for form in usable[1:] if form.needs == "decoder"]


def _sampled(check: Callable[[Model, Samples], Iterable[Finding]]) -> Callable[..., Iterable[Finding]]:
    return lambda audit, rng: check(audit.model, Samples(audit.model, rng))


def _paired_order(audit: Audit, _: Generator) -> Iterable[Finding]:
    options = audit.options
    check, scores = paired_order(
        audit.model,
        probes=options.probes,
        min_pair_accuracy=options.min_pair_accuracy,
        require_probes=options.require_probes,
        baseline=options.baseline,
        require_baseline=options.require_baseline,
        reads_order=audit.reads_order,
    )
    return (check, scores) if scores else (check,)


def _order_sensitivity(audit: Audit, rng: Generator) -> Check | Iterable[Finding]:
    texts = audit.options.texts
    return on_own_texts(audit.model, texts, rng) if texts else order_sensitivity(audit.model, rng)


def _reference(audit: Audit, _: Generator) -> Iterator[Finding]:
    yield reference(audit.model, audit.options.reference)
    yield from shortlist(audit.model)
    yield from ranking(audit.model)


def _permutation_by_texts(audit: Audit, _: Generator) -> Check:
    return remote_order.permutation(audit.shuffled, audit.causal)


def _length_by_texts(audit: Audit, rng: Generator) -> Check:
    if why := remote_order.why_length_is_hidden(audit.model, audit.shuffled, audit.causal):
        return remote_order.skipped("length", why)
    return remote_order.far_order(audit.model, audit.limit, rng)


def _reference_by_texts(audit: Audit, _: Generator) -> Check:
    if audit.reference_file:
        return remote_reference.reference(audit.model, audit.reference_file, audit.limit)
    is_undecided = audit.shuffled.outcome == "undecided" or bool(audit.causal)
    return remote_reference.without_reference(audit.model, order_is_proved=not is_undecided)


def _truncation(audit: Audit, _: Generator) -> Check:
    recorded = audit.reference_file
    return truncation(audit.model, audit.limit, recorded.max_words if recorded else None)


TABLE = (
    Form("permutation", "encoder", "tensors", _sampled(permutation.encoder)),
    Form("permutation", "decoder", "decoder", _sampled(permutation.decoder)),
    Form("permutation", "model", "texts", _permutation_by_texts),
    Form("paired_order", "model", "texts", _paired_order),
    Form("order_sensitivity", "model", "token ids", _order_sensitivity),
    Form("length", "encoder", "tensors", _sampled(length.encoder)),
    Form("length", "decoder", "decoder", _sampled(length.decoder)),
    Form("length", "model", "texts", _length_by_texts),
    Form("padding", "encoder", "tensors", _sampled(padding.encoder)),
    Form("padding", "decoder", "decoder", _sampled(padding.decoder)),
    Form(
        "padding",
        "model",
        "texts",
        lambda audit, rng: remote_batch.padding(audit.model, audit.limit.words, rng),
    ),
    Form("batch", "encoder", "tensors", _sampled(batch.encoder)),
    Form("batch", "decoder", "decoder", _sampled(batch.decoder)),
    Form("batch", "model", "texts", lambda audit, rng: remote_batch.batch(audit.model, rng)),
    Form("causality", "decoder", "decoder", _sampled(causality.decoder)),
    Form("cache", "decoder", "decoder", _sampled(cache.decoder)),
    Form("reference", "model", "token ids", _reference),
    Form("reference", "model", "texts", _reference_by_texts),
    Form("integrity", "model", "token ids", lambda audit, _: integrity(audit.model)),
    Form("tokenizer", "model", "token ids", lambda audit, _: tokenizer(audit.model, audit.options.reference)),
    Form("truncation", "model", "server", _truncation),
)
