"""The cost of stable answers in stock int8: `python -m benchmarks.stable_answers FOLDER`."""

import sys
import time
from pathlib import Path
from statistics import median

import numpy as np

from orderguard.audit.probes import sample_sentences
from orderguard.inference.loading import open_model
from orderguard.runtime.devices import Device

BATCH = 16
ROUNDS = 3


def main(folder):
    model = open_model(Path(folder), device=Device(threads=1))
    rows = sorted(map(model.tokenizer.encode, sample_sentences()[::4]), key=lambda row: len(row.ids))

    def run(size):
        began = time.process_time()
        logits = [np.stack(model.engine.run(rows[at : at + size])) for at in range(0, len(rows), size)]
        return np.concatenate(logits), time.process_time() - began

    rounds = [(*run(1), *run(BATCH)) for _ in range(ROUNDS)]
    ratio = median(batched / alone for _, alone, _, batched in rounds)
    moved = np.abs(rounds[0][0] - rounds[0][2]).max()
    print(f"one text at a time runs at {ratio:.2f} of the rate of sorted batches of {BATCH}")
    print(f"batching moves a logit by up to {moved:.2g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
