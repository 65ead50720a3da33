"""How far healthy models stay from each threshold: `python -m benchmarks.margins [FOLDER ...]`.

With no folder, it builds a tiny model of every family. Exits 1 if any audit fails or warns.
"""

import argparse
import math
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from orderguard.audit.runner import CHECKS, AuditOptions, run_audit
from orderguard.inference.loading import open_model
from tests.support.reports import doubts

MUST_EXCEED = ("permutation", "length")
SEEDED = ("permutation", "length", "padding", "batch", "causality", "cache")
"""The checks that can fail and draw their inputs. The others run once."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the tiny models for the next run")
    arguments = parser.parse_args()

    margins, alarms = defaultdict(lambda: defaultdict(list)), 0
    with tempfile.TemporaryDirectory() as scratch:
        folders = arguments.folders or tiny_models(arguments.keep or scratch)
        for model in map(open_model, folders):
            for seed in range(arguments.seeds):
                only = SEEDED if seed else CHECKS
                report = run_audit(model, AuditOptions(), seed=seed, trigger="manual", only=only)
                if doubts(report):
                    alarms += 1
                    print(model.precision, report.verdict, report.diagnosis, file=sys.stderr)
                for check in report.checks:
                    if check.threshold and check.value is not None:
                        margins[check.name, check.component][model.precision].append(margin(check))

    precisions = sorted({precision for row in margins.values() for precision in row})
    print(f"| Check | {' | '.join(precisions)} |\n|---|{'---:|' * len(precisions)}")
    for (name, component), row in margins.items():
        print(f"| {name}, {component} | {' | '.join(least(row[precision]) for precision in precisions)} |")
    print(f"\n{alarms} of {len(folders) * arguments.seeds} audits failed or warned")
    return alarms > 0


def margin(check):
    """The factor by which the value would have to move to cross its threshold."""
    if check.name in MUST_EXCEED:
        return check.value / check.threshold
    return check.threshold / check.value if check.value else math.inf


def least(margins):
    if not margins:
        return ""
    return "no gap" if min(margins) == math.inf else f"{float(f'{min(margins):.2g}'):,g}×"


def tiny_models(scratch):
    from tests.support.faults import FAMILIES
    from tests.support.specimens import Specimens

    specimens = Specimens(scratch)
    return [specimens.built(family, precision) for family in FAMILIES for precision in ("fp32", "int8")]


if __name__ == "__main__":
    sys.exit(main())
