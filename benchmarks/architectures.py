"""Exports and audits a tiny classifier of every architecture: `make sweep`. Exits 1 on a wrong verdict.

Each is tried healthy and blinded, with and without special tokens, in a process of its own.
"""

import argparse
import multiprocessing
import re
import resource
import shutil
import sys
import tempfile
import traceback
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import torch
import transformers

from orderguard.errors import ModelError, first_line
from tests.support.architectures import ARCHITECTURES, blind, build, make_tiny, misjudged, read, reads_order

CPU_SECONDS = 120
MEMORY = 10 * 2**30
RIGHT, UNBLINDED = "Right, healthy and blinded", "Right when healthy; could not be blinded"
REFUSED, UNFIT = "Refused, with the cause", "No tiny model of it works in torch"
WRONG, CRASHED = "Wrong verdict", "Traceback, or over the limits"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="only the architectures whose name holds this pattern")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--precision", default="fp32", choices=["fp32", "int8", "auto"])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the exports for the next run")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)
    # Imported once, for all the forks.
    _ = transformers.BertModel, transformers.AutoTokenizer, torch.onnx.export

    outcomes = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for name in (name for name in ARCHITECTURES if re.search(arguments.match, name)):
            folder = Path(arguments.keep or scratch, arguments.precision, name)
            outcome, note = isolated(name, folder, arguments.precision, arguments.seed)
            print(name, outcome, note, sep=": ", file=sys.stderr, flush=True)
            outcomes[outcome].append(name)
    print("| Outcome | Architectures | Which |\n|---|---:|---|")
    for outcome in (RIGHT, UNBLINDED, REFUSED, UNFIT, WRONG, CRASHED):
        names = outcomes[outcome]
        print(f"| {outcome} | {len(names)} | {'' if outcome == RIGHT else ', '.join(names)} |")
    return bool(outcomes[WRONG] or outcomes[CRASHED])


def isolated(*case):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), limit) as process:
        try:
            return process.submit(try_architecture, *case).result()
        except BrokenProcessPool:
            return CRASHED, "the process died"
        except Exception:
            return CRASHED, traceback.format_exc()


def limit():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))


def try_architecture(name, folder, precision, seed):
    if not (folder / "exported").exists():
        shutil.rmtree(folder, ignore_errors=True)
        try:
            source = make_tiny(name, folder / "source")
            network = transformers.AutoModelForSequenceClassification.from_pretrained(
                source, attn_implementation="eager"
            )
            assert reads_order(network), "the healthy model reads no order"
            can_be_blinded = not reads_order(blind(network))
        except Exception as error:
            return UNFIT, first_line(error)
        try:
            build(read(source), folder / "healthy", precision)
            if can_be_blinded:
                build(read(source, blind), folder / "blind", precision)
        except ModelError as error:
            return REFUSED, str(error)
        (folder / "exported").touch()
    twins = [twin for twin in ("healthy", "blind") if (folder / twin).exists()]
    if mistakes := [
        each for twin in twins for each in misjudged(folder / twin, is_blind=twin == "blind", seed=seed)
    ]:
        return WRONG, "; ".join(mistakes)
    return RIGHT if "blind" in twins else UNBLINDED, ""


if __name__ == "__main__":
    sys.exit(main())
