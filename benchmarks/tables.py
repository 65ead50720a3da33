"""A long CSV through `classify --out`: its memory beside fewer rows, and its rate beside Python."""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from operator import truediv
from pathlib import Path

import orderguard
from benchmarks.speed.rounds import spread

NAMES = ["Ana", "Bo", "Chen", "Dara", "Emil", "Fatima"]
ROWS_A_CALL = 10_000


def texts(count):
    """No two in one call are equal, since those would run once."""
    chance = random.Random(0)
    for number in range(count):
        giver, taker = chance.sample([chance.choice(NAMES), "me"], 2)
        yield f"Send {1 + number % ROWS_A_CALL} from {giver} to {taker}."


def command(model, folder, count):
    """The seconds and the peak megabytes of one run."""
    given, out = folder / f"{count}.csv", folder / f"{count}-out.csv"
    with given.open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "text", "channel"])
        writer.writerows([f"{number:08}", text, "chat"] for number, text in enumerate(texts(count)))
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "orderguard", "classify", model, given, "--out", out])
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    with out.open("rb") as stream:
        assert status == 0 and sum(1 for _ in stream) == count + 1
    return seconds, usage.ru_maxrss / 1024


def python_rate(name, count):
    given = list(texts(count))
    with orderguard.load(name) as model:
        began = time.perf_counter()
        for start in range(0, count, ROWS_A_CALL):
            model.classify(given[start : start + ROWS_A_CALL])
        return count / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="direction")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=7, help="for the rates, on a tenth of the rows")
    options = parser.parse_args()
    rows, tenth = options.rows, options.rows // 10
    with tempfile.TemporaryDirectory() as folder:
        run = partial(command, options.model, Path(folder))
        # These come first, since a child's peak memory starts from its parent's.
        (_, small), (seconds, large) = run(tenth), run(rows)
        print(f"{rows:,} rows: {seconds:.0f} s, and {large:.0f} MB, {large / small:.2f} times a tenth's peak")
        ours, python = [], []
        for _ in range(options.rounds):
            ours.append(tenth / (run(tenth)[0] - run(1)[0]))
            python.append(python_rate(options.model, tenth))
    print(f"rows a second, once loaded: {spread(ours, '.0f')}; in Python: {spread(python, '.0f')}")
    print(f"the ratio: {spread(list(map(truediv, ours, python)), '.2f')}")


if __name__ == "__main__":
    main()
