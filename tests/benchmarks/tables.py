"""A long CSV through `classify --out`: its memory beside fewer rows, and its rate beside Python."""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import orderguard

NAMES = ["Ana", "Bo", "Chen", "Dara", "Emil", "Fatima"]
ROWS_A_CALL = 10_000


def texts(count):
    """No two in one call are equal, since those would run once."""
    chance = random.Random(0)
    for number in range(count):
        giver, taker = chance.sample([chance.choice(NAMES), "me"], 2)
        yield f"Send {1 + number % ROWS_A_CALL} from {giver} to {taker}."


def command(folder, count):
    """The seconds and the peak megabytes of one run."""
    given, out = folder / f"{count}.csv", folder / f"{count}-out.csv"
    with given.open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "text", "channel"])
        writer.writerows([f"{number:08}", text, "chat"] for number, text in enumerate(texts(count)))
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "orderguard", "classify", "direction", given, "--out", out]
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    with out.open("rb") as stream:
        assert status == 0 and sum(1 for _ in stream) == count + 1
    return seconds, usage.ru_maxrss / 1024


def python_rate(count):
    given = list(texts(count))
    with orderguard.load("direction") as model:
        began = time.perf_counter()
        for start in range(0, count, ROWS_A_CALL):
            model.classify(given[start : start + ROWS_A_CALL])
        return count / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    # The commands come first, since a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as folder:
        (start_up, _), (_, small), (seconds, large) = (
            command(Path(folder), n) for n in (1, rows // 10, rows)
        )
    ours, python = rows / (seconds - start_up), python_rate(rows // 5)
    print(
        f"peak memory: {large:.0f} MB for {rows:,} rows, {small:.0f} for a tenth: {large / small:.2f} times"
    )
    print(f"rows a second, once loaded: {ours:.0f}; in Python, {python:.0f}: {ours / python:.2f} times")


if __name__ == "__main__":
    main()
