"""Two fixes by fine-tuning: python -m benchmarks.tuning sentiment SST2_FILE, or transfers.

sentiment: DistilBERT's `direction` slice, trained on other sentence patterns than the built-in probes have.
transfers: MiniLM on a table that never needs order, without and with pairs, scored on unseen names.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import typer

from benchmarks.tuning import data

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

app = typer.Typer()


def run(folder, line):
    print(f"\n$ orderguard {line}", flush=True)
    before, started = os.times(), time.monotonic()
    subprocess.run([sys.executable, "-m", "orderguard", *shlex.split(line)], cwd=folder, check=True)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    print(f"{cpu:.0f} CPU seconds, {time.monotonic() - started:.0f} s of wall time", flush=True)


@app.command()
def sentiment(sst2: Path, keep: Path | None = None):
    """SST2 is GLUE's development set. --keep names a folder for the data and the models."""
    with tempfile.TemporaryDirectory() as scratch:
        data.sentiment(folder := keep or Path(scratch), sst2)
        run(
            folder, f"train classifier texts.tsv --from {DISTILBERT} --pairs pairs.tsv --epochs 1 --out fixed"
        )
        run(folder, f"evaluate {DISTILBERT} fixed --data sst2.tsv --by half")


@app.command()
def transfers(keep: Path | None = None):
    train = f"train classifier transfers.tsv --from {MINILM}"
    with tempfile.TemporaryDirectory() as scratch:
        data.transfers(folder := keep or Path(scratch))
        run(folder, f"{train} --epochs 3 --out plain")
        run(folder, f"{train} --pairs pairs.tsv --out paired")
        run(folder, "evaluate plain paired --data unseen.tsv --probes probes.tsv")


if __name__ == "__main__":
    app()
