"""Answers recorded from a source checkpoint."""

from collections.abc import Sequence

from orderguard.runtime.engine import Encoding
from orderguard.runtime.profile import Record


class RecordedAnswer(Record):
    text: str
    pair: str | None = None
    ids: Sequence[int]
    segments: Sequence[int] | None = None
    decoder_ids: Sequence[int] = ()
    """A translator's decoder input, from the start token on."""
    columns: Sequence[int] = ()
    """The vocabulary entries whose logits were kept."""
    logits: Sequence[Sequence[float]]
    """One row for the whole text, or one for each token that the encoder reads or the decoder is fed."""

    @property
    def encoding(self) -> Encoding:
        return Encoding(self.ids, self.segments)


class Reference(Record):
    answers: Sequence[RecordedAnswer]
    exported_distance: float | None = None
    """The largest distance of any answer when the folder was built, on the exporting host."""
