"""Zero-shot texts a second, beside the transformers pipeline at its best batch size, in one process."""

import argparse
import time
from functools import partial
from pathlib import Path
from statistics import mean, median

import torch
import transformers

import orderguard
from orderguard.runtime.hub import download
from orderguard.runtime.sessions import choose_device
from orderguard.tables.reading import read_table

LABELS = ["politics", "sport", "business", "science", "entertainment"]


def timed(run):
    began = time.perf_counter()
    return run(), time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--column", default="en")
    parser.add_argument("--model", default="cross-encoder/nli-MiniLM2-L6-H768")
    parser.add_argument("--texts", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--cache-dir")
    given = parser.parse_args()
    rows = read_table(given.table, [given.column])
    texts = [row[given.column] for row in rows[:: max(1, len(rows) // given.texts)][: given.texts]]
    texts.sort(key=len)  # This spares the pipeline most of its padding.

    torch.set_num_threads(choose_device("cpu", None).threads)
    pipeline = transformers.pipeline("zero-shot-classification", str(download(given.model)), device="cpu")
    pipeline(texts[:1], LABELS)
    trial = sorted(texts[:: max(1, len(texts) // 16)], key=len)
    batch = min((1, 5, 15, 30), key=lambda size: timed(partial(pipeline, trial, LABELS, batch_size=size))[1])
    with orderguard.load(
        given.model, device="cpu", precision=given.precision, cache_dir=given.cache_dir
    ) as model:
        rounds = []
        for _ in range(given.rounds):
            ours, our_seconds = timed(partial(model.classify, texts, labels=LABELS))
            theirs, their_seconds = timed(partial(pipeline, texts, LABELS, batch_size=batch))
            rounds.append((len(texts) / our_seconds, len(texts) / their_seconds))
        precision = model.report.host.precision
    ratios = [a / b for a, b in rounds]
    same = mean(a.label == b["labels"][0] for a, b in zip(ours, theirs, strict=True))
    print(f"{given.model}, {len(texts)} texts, {len(LABELS)} labels")
    print(f"texts a second: ours in {precision}, {median(a for a, _ in rounds):.1f}; ", end="")
    print(f"the pipeline in batches of {batch}, {median(b for _, b in rounds):.1f}")
    print(
        f"ratio {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}); the same label on {same:.0%}"
    )


if __name__ == "__main__":
    main()
