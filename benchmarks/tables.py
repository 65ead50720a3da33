"""A long CSV through `classify --out`: its memory beside fewer rows, and its rate beside Python.

With --workbook: the time and memory that editing a workbook takes with no model, beside a tenth of the rows.
"""

import argparse
import csv
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from multiprocessing import Pool
from operator import truediv
from pathlib import Path

import xlsxwriter

import orderguard
from benchmarks.speed.rounds import spread
from tests.support.tables import with_answers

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


def save_workbook(path, count):
    with xlsxwriter.Workbook(path) as book:
        sheet, code = book.add_worksheet(), book.add_format({"num_format": "00000000"})
        sheet.write_row(0, 0, ["id", "text", "twice"])
        for row, text in enumerate(texts(count), 1):
            sheet.write_number(row, 0, row, code)
            sheet.write_string(row, 1, f"{text} ({row})")
            sheet.write_formula(row, 2, f"=2*A{row + 1}", None, 2 * row)


def edit_workbook(path):
    """The CPU seconds, and the megabytes by which the process's peak grew."""
    before = resource.getrusage(resource.RUSAGE_SELF)
    with_answers(path.read_bytes(), ".xlsx")
    after = resource.getrusage(resource.RUSAGE_SELF)
    return after.ru_utime - before.ru_utime, (after.ru_maxrss - before.ru_maxrss) / 1024


def workbooks(rows):
    # Each step has a fresh process, since a peak never falls.
    with tempfile.TemporaryDirectory() as folder, Pool(1, maxtasksperchild=1) as pool:
        path, costs = Path(folder, "in.xlsx"), []
        for count in (rows // 10, rows):
            pool.apply(save_workbook, (path, count))
            costs.append(pool.apply(edit_workbook, (path,)))
            print(f"{count:,} rows: {costs[-1][0]:.1f} CPU seconds, and {costs[-1][1]:.0f} MB")
    print("the ratios: {:.1f} and {:.1f}".format(*map(truediv, costs[1], costs[0])))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="direction")
    parser.add_argument("--rows", type=int, help="a million, or 100,000 for a workbook")
    parser.add_argument("--workbook", action="store_true")
    parser.add_argument("--rounds", type=int, default=7, help="for the rates, on a tenth of the rows")
    options = parser.parse_args()
    if options.workbook:
        workbooks(options.rows or 100_000)
        return
    rows = options.rows or 1_000_000
    tenth = rows // 10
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
