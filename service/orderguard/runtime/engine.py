"""The Engine protocol, which every model's graphs are run through: token ids in, arrays out, synchronously.

An Engine may be called from several threads; a Decoding belongs to one. A graph that cannot run
raises ModelError.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from orderguard.errors import ModelError
from orderguard.types import Floats, Integers, Side

HookPoint = Literal["embedded", "attended", "mixed", "output"]
Trace = dict[HookPoint, Floats]
"""Tensors of the graph that answers requests. Only `output` is always there.

embedded: each token before it has met another.
attended: each token just after the first self-attention, before int8 noise can build up.
mixed:    each token just after the first convolution or recurrence.
output:   logits, or the encoder's last hidden state.
"""

Shortlisted = tuple[Integers, Floats]
"""A few dozen token ids for each row, almost surely with the best among them, and their logits."""
Shortlister = Callable[[Sequence[int], Sequence[bool]], tuple[Floats, Shortlisted]]

LOWEST_LOGIT = -1e30
"""Takes a token out of a ranking. Not every device has infinities."""


class Ranking(NamedTuple):
    """All that search needs of a step's logits, once the tokens that its rules name are set apart."""

    ids: Integers
    """Each row's best tokens among the rest, best first."""
    logits: Floats
    totals: Floats
    """The log-sum-exp of the rest of each row. Asking for one token, as greedy search does, may skip it."""
    apart: Floats
    """The logits of the tokens set apart."""


Ranker = Callable[[Sequence[int], Integers, int], Ranking]


@dataclass(frozen=True, slots=True)
class Encoding:
    """One tokenised input, special tokens included."""

    ids: Sequence[int]
    segments: Sequence[int] | None = None
    masked: Sequence[int] = ()
    """Tokens to pad with, under the mask. They must change nothing, which the audit tests."""
    hidden: Sequence[int] = ()
    """Indices of `ids` to mask, which the audit asks only of a causal graph."""


SourceModel = Callable[[Sequence[tuple[Encoding, Sequence[int]]]], Iterable[Floats]]
"""The checkpoint that a model was exported from: its output for each encoding and its decoder's input."""


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What an engine is. The defaults describe a bidirectional encoder that batches freely."""

    causal: bool = False
    """Whether each token of the encoder attends only to those before it, as in a language model."""
    has_decoder: bool = False
    cached: bool = True
    """Whether the decoder has a key/value cache. Without one, every step runs the whole prefix again."""
    continuous: bool = True
    """Whether the decoder can admit rows while others are under way."""
    depends_on_batch: bool = False
    """Whether the other rows of a batch change a row's answer by design, as in stock int8."""
    depends_on_padding: bool = False
    """Whether only rows of one length may share a run, since int8 magnifies padding's rounding."""
    padding_side: Side | None = "right"
    """None for a graph that reads padding by design. Only its rows of one length share a run."""
    output: str = ""
    """The name of the output that a foreign encoder is read at."""
    output_shape: tuple[int | None, ...] = ()
    """The shape that it declares for one row. None is a size left open."""
    stacks: int = 1
    """How many stacks of attention read the tokens. BART's classifier also feeds them to a decoder."""
    constants: frozenset[int] = frozenset()
    """The whole numbers that a foreign encoder holds. A length that was baked in is one of them."""
    nodes_on_cpu: tuple[str, ...] = ()
    """On a GPU, the operator of each node that fell back to the CPU."""


class Decoding(Protocol):
    """A batch of translations under way, with their key/value cache."""

    def admit(self, rows: Sequence[Encoding]) -> None:
        """Encodes the sources and appends one row for each, at position 0."""

    def reorder(self, rows: Sequence[int]) -> None:
        """Makes new row i continue old row rows[i]: a repeat forks a row, an omission drops it."""

    def step(self, tokens: Sequence[int]) -> Floats:
        """Feeds one token to every row. Returns logits, [rows, vocabulary], for the caller to keep."""

    @property
    def shortlist(self) -> Shortlister | None:
        """A cheaper `step`, if the graph has one: the rows marked true get a shortlist, the rest logits."""

    @property
    def rank(self) -> Ranker | None:
        """A `step` that leaves the logits on the device, if the graph can rank them.

        It also takes the [row, token] pairs to set apart, and how many of the other tokens to give.
        """

    def trace(self, tokens: Sequence[int]) -> Trace:
        """A step that also returns the inner tensors of the tokens fed, [rows, width]."""


class Engine(Protocol):
    traits: Traits

    def run(self, rows: Sequence[Encoding]) -> list[Floats]:
        """The encoder's output for each row: one vector, or one for each of its tokens."""

    def trace(self, rows: Sequence[Encoding]) -> list[Trace]:
        """Runs the encoder on one batch. Per-token tensors are [len(row.ids), width]."""

    def start(self) -> Decoding:
        """An empty batch of translations."""
        raise ModelError("the model has no decoder")

    def trace_uncached(self, rows: Sequence[Encoding], targets: Sequence[Sequence[int]]) -> Trace | None:
        """Runs whole decoder inputs of one length at once, giving [rows, tokens, width].

        None when the graphs can only step.
        """
        return None
