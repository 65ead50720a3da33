"""Every kind of fault, how to put it into an Optimum export, and what the audit must say of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from tests.support import surgery

TABLES = ("bert", "distilbert", "roberta", "xlm-roberta", "marian", "bart")
TRANSLATORS = ("t5", "t5-gated", "marian", "bart")
FAMILIES = (*TABLES, "deberta-v2", "modernbert", "t5", "t5-gated")


@dataclass(frozen=True)
class Fault:
    name: str
    inject: Callable
    """Takes the folder, the component and the cut-off length."""
    check: str
    says: str
    """Opens the diagnosis. `{cut}` is the cut-off length, and `{after}` one more."""
    families: tuple[str, ...] = FAMILIES
    components: tuple[str, ...] = ("encoder", "decoder")

    def fits(self, family, component):
        exists = component == "encoder" or family in TRANSLATORS
        return exists and family in self.families and component in self.components

    def expected(self, component, cut):
        return self.says.format(part=component, cut=cut, after=cut + 1)


def _positions(change, **where):
    return lambda folder, part, cut: surgery.change_positions(folder, part, partial(change, cut=cut), **where)


def _table(change):
    return lambda folder, part, cut: surgery.change_table(
        folder, part, partial(change, cut=cut + surgery.first_row(folder))
    )


def _zero_from(rows, cut):
    rows[cut:] = 0
    return rows


def _along_the_batch(op, positions, cut):
    slots = op("Range", 0, op("Gather", op("Shape", "input_ids"), 0), 1)
    return op("Add", op("Mul", positions, 0), op("Unsqueeze", slots, [1]))


def _skipped(op, positions, cut):
    return op("Where", op("Less", op("ReduceMax", positions, keepdims=0), cut), positions, 0)


def _unmasked(name, **where):
    def inject(folder, part, cut):
        surgery.change_input(folder, part, name, lambda op, mask: op("Add", op("Mul", mask, 0), 1), **where)

    return inject


def _baked(folder, part, cut):
    surgery.change_input(folder, part, "input_ids", lambda op, ids: op("Reshape", ids, [0, cut]))


def _regenerated(rows, cut):
    return np.random.default_rng(0).permutation(rows)


def _without_offset(op, positions, cut):
    """The new token's position is counted from the start of this call, not of the translation."""
    single = op("Equal", op("Size", positions), 1)
    return op("Where", single, 0, positions)


def _one_late(op, positions, cut):
    return op("Max", op("Sub", positions, op("Cast", op("Equal", op("Size", positions), 1), to=7)), 0)


BLIND = "the {part} is order-blind"
STOP = "in the {part}, positions stop at token "
LEARNED = tuple(family for family in FAMILIES if family != "modernbert")
ENCODER, DECODER = ("encoder",), ("decoder",)

FAULTS = [
    Fault("zeroed", _table(lambda rows, cut: rows * 0), "permutation", BLIND, LEARNED),
    Fault("one vector", _positions(lambda op, at, cut: op("Mul", at, 0)), "permutation", BLIND),
    Fault("batch axis", _positions(_along_the_batch), "batch", "the {part} answers by batch slot", TABLES),
    Fault("clamped", _positions(lambda op, at, cut: op("Min", at, cut - 1)), "length", STOP + "{cut}:"),
    Fault("zero tail", _table(_zero_from), "length", STOP + "{after}:", TABLES),
    Fault("wrapped", _positions(lambda op, at, cut: op("Mod", at, cut)), "length", "in the {part}, positions wrap every {cut} tokens"),
    Fault("skipped", _positions(_skipped), "length", "in the {part}, positions are skipped in rows longer than {cut} tokens"),
    Fault("short table", _table(lambda rows, cut: rows[:cut]), "length", "the {part} handles at most {cut} tokens", TABLES),
    Fault("baked length", _baked, "length", "a length of {cut} tokens is baked into the encoder", components=ENCODER),
    Fault("mask dropped", _unmasked("attention_mask"), "padding", "padding changes the encoder's answer", components=ENCODER),
    Fault("mask swapped", lambda folder, *_: surgery.swap_mask_and_segments(folder), "padding", "padding changes the encoder's answer", ("bert",)),
    Fault("dropout on", lambda folder, *_: surgery.leave_dropout_on(folder), "batch", "the encoder is random", components=ENCODER),
    Fault("cross mask dropped", _unmasked("encoder_attention_mask", only=surgery.takes_past), "padding", "the decoder reads the source's padding", components=DECODER),
    Fault("sees the future", lambda folder, *_: surgery.remove_causal_mask(folder), "causality", "the decoder sees the future", components=DECODER),
    Fault("no cache offset", _positions(_without_offset, only=surgery.takes_past), "cache", "cached decoding disagrees with uncached decoding from token 2", components=DECODER),
    Fault("cache offset by one", _positions(_one_late, only=surgery.takes_past), "cache", "cached decoding disagrees with uncached decoding from token 2", components=DECODER),
    Fault("table regenerated", _table(_regenerated), "reference", "answers differ from", LEARNED),
    Fault("wrong first position", _positions(lambda op, at, cut: op("Sub", at, 2)), "reference", "answers differ from", ("roberta", "xlm-roberta", "bart")),
]
