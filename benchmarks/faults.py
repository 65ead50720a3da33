"""The fault matrix: `python -m benchmarks.faults`. Exits 1 if a fault is missed or misdiagnosed."""

import argparse
import re
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from tests.support.matrix import cases, textbook_calls_blind
from tests.support.specimens import HUB, RealSpecimens, Specimens

COLUMNS = ("cases", "caught", "right diagnosis", "textbook rule")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", action="store_true", help=f"Optimum exports of {', '.join(HUB.values())}")
    parser.add_argument("--match", default="", help="only the cases whose name holds this pattern")
    parser.add_argument("--seed", type=int, default=0, help="draws the cut-offs and the audits' seeds")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the healthy models for the next run")
    arguments = parser.parse_args()

    chosen = cases(arguments.seed, longest=512) if arguments.real else cases(arguments.seed)
    if arguments.real:
        chosen = [case for case in chosen if case.kind == "foreign" and case.family in HUB]
    rows = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch:
        specimens = (RealSpecimens if arguments.real else Specimens)(arguments.keep or scratch)
        for case in (case for case in chosen if re.search(arguments.match, str(case))):
            outcome = dict(zip(COLUMNS, try_case(case, specimens), strict=True))
            rows[case.fault.name].update(outcome)
    total = sum(rows.values(), Counter())
    print(f"| Fault | {' | '.join(map(str.capitalize, COLUMNS))} |\n|---|{'---:|' * len(COLUMNS)}")
    for name, counts in (rows | {"all": total}).items():
        print(f"| {name} | {' | '.join(str(int(counts[column])) for column in COLUMNS)} |")
    return total["right diagnosis"] < total["cases"]


def try_case(case, specimens):
    with tempfile.TemporaryDirectory() as scratch:
        model = case.open(specimens, Path(scratch, "model"))
    report = case.audit(specimens, model)
    caught = report.verdict == "fail"
    right = caught and report.diagnosis.startswith(case.expected)
    print(case, "ok" if right else f"WRONG, {report.verdict}: {report.diagnosis}", sep=": ", file=sys.stderr)
    return 1, caught, right, textbook_calls_blind(model, case.component, case.seed)


if __name__ == "__main__":
    sys.exit(main())
