"""Every kind of fault, how to put it into a model folder, and what the audit must say of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from onnx import TensorProto

from tests.support import surgery
from tests.support.checkpoints import TRACED
from tests.support.surgery import takes_past

TABLES = ("bert", "roberta", "marian", "own-learned", "own-sinusoidal")
LEARNED = (*TABLES, "deberta-v2", "t5", "deberta-v2-traced")
FAMILIES = (*LEARNED, "modernbert", "own-rotary", "modernbert-traced")
TRANSLATORS = ("t5", "marian", "own-learned", "own-rotary")
CACHED = ("t5", "marian")

FOREIGN_ENCODER, FOREIGN_DECODER = ("foreign encoder",), ("foreign decoder",)
BUILT_ENCODER, BUILT_DECODER = ("built encoder",), ("built decoder",)
FOREIGN, BUILT = FOREIGN_ENCODER + FOREIGN_DECODER, BUILT_ENCODER + BUILT_DECODER


@dataclass(frozen=True)
class Fault:
    name: str
    inject: Callable
    """Takes the folder, the component and the cut-off length."""
    says: str
    """Opens the diagnosis. `{cut}` is the cut-off length, and `{after}` one more."""
    families: tuple[str, ...] = FAMILIES
    places: tuple[str, ...] = FOREIGN + BUILT

    @property
    def needs_reference(self):
        return self.says == DIFFERS

    def fits(self, family, kind, component):
        exists = (component == "encoder" or family in TRANSLATORS) and (
            kind == "built" or family not in TRACED
        )
        return exists and family in self.families and f"{kind} {component}" in self.places

    def expected(self, component, cut):
        return self.says.format(part=component, cut=cut, after=cut + 1)


def _positions(change, **where):
    return lambda folder, part, cut: surgery.change_positions(folder, part, partial(change, cut=cut), **where)


def _table(change):
    return lambda folder, part, cut: surgery.change_table(
        folder, part, partial(change, cut=cut + surgery.first_row(folder))
    )


def _whole(edit):
    return lambda folder, part, cut: edit(folder)


def _zero_from(rows, cut):
    rows[cut:] = 0
    return rows


def _regenerated(rows, cut):
    """As torch fills an embedding whose weights were not loaded."""
    return np.random.default_rng(0).standard_normal(rows.shape).astype(rows.dtype)


def _count(op, tensor):
    return op("Range", 0, op("Gather", op("Shape", tensor), 0), 1)


def _along_the_batch(folder, part, cut):
    def slots(op, positions):
        if not surgery.is_built(folder):
            return op("Add", op("Mul", positions, 0), op("Unsqueeze", _count(op, "input_ids"), [1]))
        if part == "decoder":
            return _count(op, positions)
        return op("CumSum", op("Cast", op("Equal", positions, 0), to=TensorProto.INT64), 0)

    surgery.change_positions(folder, part, slots)


def _skipped(op, positions, cut):
    return op("Where", op("Less", op("ReduceMax", positions, keepdims=0), cut), positions, 0)


def _all_like_the_largest(op, tensor):
    return op("Add", op("Mul", tensor, 0), op("ReduceMax", tensor, keepdims=0))


def _input(name, change, **where):
    return lambda folder, part, cut: surgery.change_input(folder, part, name, change, **where)


def _unmasked(folder, part, cut):
    masks = {"encoder": "attention_mask", "decoder": "encoder_attention_mask"}
    packed = surgery.is_built(folder) and not any(folder.glob("*.traced.onnx"))
    # Where there is a cache, only the later steps lose the mask, so the first token is still right.
    later = part == "decoder" and any(folder.glob("decoder_*_*.onnx"))
    only = takes_past if later else lambda graph: True
    surgery.change_input(folder, part, "lengths" if packed else masks[part], _all_like_the_largest, only=only)


def _baked(folder, part, cut):
    surgery.change_input(folder, part, "input_ids", lambda op, ids: op("Reshape", ids, [0, cut]))


def _without_offset(op, positions, cut):
    """The new token's position is counted from the start of this call, not of the translation."""
    return op("Where", op("Equal", op("Size", positions), 1), 0, positions)


def _one_late(op, positions, cut):
    single = op("Cast", op("Equal", op("Size", positions), 1), to=TensorProto.INT64)
    return op("Max", op("Sub", positions, single), 0)


BLIND = "the {part} is order-blind"
STOP = "in the {part}, positions stop at token "
PADDING = "padding changes the encoder's answer"
STALE = "cached decoding disagrees with uncached decoding from token 2"
DIFFERS = "answers differ from"

FAULTS = [
    Fault("table zeroed", _table(lambda rows, cut: rows * 0), BLIND, LEARNED),
    Fault("one vector", _positions(lambda op, at, cut: op("Mul", at, 0)), BLIND),
    Fault("batch axis", _along_the_batch, "the {part} answers by batch slot", TABLES),
    Fault("clamped", _positions(lambda op, at, cut: op("Min", at, cut - 1)), STOP + "{cut}:"),
    Fault("zero tail", _table(_zero_from), STOP + "{after}:", TABLES),
    Fault(
        "wrapped",
        _positions(lambda op, at, cut: op("Mod", at, cut)),
        "in the {part}, positions wrap every {cut} tokens",
    ),
    Fault(
        "skipped when long",
        _positions(_skipped),
        "in the {part}, positions are skipped in rows longer than {cut} tokens",
        places=FOREIGN + BUILT_ENCODER,
    ),
    Fault(
        "short table", _table(lambda rows, cut: rows[:cut]), "the {part} handles at most {cut} tokens", TABLES
    ),
    Fault(
        "baked length", _baked, "a length of {cut} tokens is baked into the encoder", places=FOREIGN_ENCODER
    ),
    Fault("mask dropped", _unmasked, PADDING, places=FOREIGN_ENCODER + BUILT_ENCODER),
    Fault("mask swapped", _whole(surgery.swap_mask_and_segments), PADDING, ("bert",), FOREIGN_ENCODER),
    Fault("dropout on", _whole(surgery.leave_dropout_on), "the encoder is random", places=FOREIGN_ENCODER),
    Fault(
        "cross mask dropped",
        _unmasked,
        "the decoder reads the source's padding",
        places=FOREIGN_DECODER + BUILT_DECODER,
    ),
    Fault(
        "sees the future",
        _whole(surgery.remove_causal_mask),
        "the decoder sees the future",
        places=FOREIGN_DECODER,
    ),
    Fault("no cache offset", _positions(_without_offset, only=takes_past), STALE, CACHED, FOREIGN_DECODER),
    Fault("cache offset by one", _positions(_one_late, only=takes_past), STALE, CACHED, FOREIGN_DECODER),
    Fault(
        "one offset for all rows",
        _input("position_ids", _all_like_the_largest),
        "the cache mixes up rows",
        places=BUILT_DECODER,
    ),
    Fault("table regenerated", _table(_regenerated), DIFFERS, LEARNED),
    Fault(
        "wrong first position",
        _positions(lambda op, at, cut: op("Sub", at, 2)),
        DIFFERS,
        ("roberta",),
        FOREIGN_ENCODER,
    ),
    Fault("file altered", _whole(surgery.alter_weights), "weights.bin did not match", places=BUILT_ENCODER),
]
