"""Forced decoding: feeding a decoder known tokens, to read what it expects after each."""

from collections.abc import Iterator, Sequence

from orderguard.runtime.engine import Encoding, TranslatorEngine
from orderguard.types import Floats


def force(
    engine: TranslatorEngine, rows: Sequence[Encoding], decoder_inputs: Sequence[Sequence[int]]
) -> Iterator[tuple[list[int], Floats]]:
    """For each step, the indices of the rows still running and their logits."""
    decoding = engine.start()
    decoding.admit(rows)
    live = list(range(len(rows)))
    for position in range(max(map(len, decoder_inputs))):
        kept = [slot for slot, index in enumerate(live) if position < len(decoder_inputs[index])]
        if len(kept) < len(live):
            decoding.reorder(kept)
            live = [live[slot] for slot in kept]
        yield live, decoding.step([decoder_inputs[index][position] for index in live])
