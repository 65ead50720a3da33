"""Each build of the kernels beside none: `python -m benchmarks.kernels --data DATA FOLDER ...`.

The folders are built int8 ones, and run in process on one thread. A translator must know German.
"""

import argparse
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.speed.cases import columns
from benchmarks.speed.rounds import spread
from orderguard import LocalModel, load
from orderguard.runtime import kernels

CALLS = {
    "classification": LocalModel.classify,
    "translation": partial(LocalModel.translate, target="de"),
    "embedding": LocalModel.embed,
}


def using(build):
    return patch.object(kernels, "libraries", lambda: [build] if build else [])


def compare(folder, texts, rounds):
    with ExitStack() as stack:
        models, seconds = {}, {}
        for build in [None, *kernels.libraries()]:
            with using(build):
                models[build] = stack.enter_context(load(folder, threads=1))
        for number in range(rounds):
            for build, model in list(models.items())[:: -1 if number % 2 else 1]:
                with using(build):
                    began = time.perf_counter()
                    CALLS[model.profile.task](model, texts)
                    seconds.setdefault(build, []).append(time.perf_counter() - began)
        for build, model in models.items():
            ratios = [none / own for none, own in zip(seconds[None], seconds[build], strict=True)]
            name = build.stem if build else "none"
            print(
                f"| {folder.name} | {name} | {spread(ratios, '.2f')} | {model.report.verdict} |", flush=True
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--data", type=Path, required=True, help="holds ntrex-en-de-es.tsv")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    (texts,) = columns(options.data / "ntrex-en-de-es.tsv", "en")
    print("| Model | Kernels | Throughput against none | Audit |\n|---|---|---|---|")
    for folder in options.folders:
        compare(folder, texts[:64], options.rounds)


if __name__ == "__main__":
    main()
