"""What a GPU's decoding step leaves to the host, beside the release: `python -m benchmarks.gpu_step`.

A Marian-sized model runs beam 4 in the portable layout, with a GPU's batches, on ONNX Runtime's CPU provider.
That stands in for the device: its time is left out, and its memory is the process's.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.speed import models
from benchmarks.speed.cases import columns
from orderguard.runtime.devices import cpu_name

RELEASE = "38c149c"


@models.stored
def released_source(folder):
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", RELEASE, "service", "models"], cwd=models.ROOT)
    subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)


def python(source, *arguments, **options):
    """What Python prints, with the orderguard of this source tree."""
    path = os.pathsep.join(str(source / part) for part in ("service", "models"))
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}, text=True, **options)


@models.stored
def exported(folder, source, checkpoint):
    python(
        source, "-m", "orderguard", "export", checkpoint, "--out", folder, "--precision", "fp32", "--no-audit"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with ntrex-en-de-es.tsv")
    parser.add_argument("--steps", type=int, default=20, help="how many steps are counted")
    parser.add_argument("--long", type=int, default=500, help="the long text's tokens; 0 leaves memory out")
    options = parser.parse_args()
    (english,) = columns(options.data / "ntrex-en-de-es.tsv", "en")
    checkpoint = models.marian_sized("marian-checkpoint", english)
    sources = {RELEASE: released_source(f"source-{RELEASE}"), "now": models.ROOT}

    def measure(name, *case):
        folder = exported(f"marian-fp32-{name}", sources[name], checkpoint)
        script = Path(__file__).with_name("measure.py")
        return json.loads(python(sources[name], script, folder, *case, input=json.dumps(english)))

    print(f"A step of 64 sentences, on {cpu_name()}\n")
    print("| | Bytes to the host | Most runs | Median host time |\n|---|---|---|---|")
    before, now = found = [measure(name, "step", options.steps) for name in sources]
    for name, step in zip(sources, found, strict=True):
        print(f"| {name} | {step['bytes']:,} | {step['runs']} | {1000 * step['seconds']:.1f} ms |")
    print(f"\nHost time: {now['seconds'] / before['seconds']:.3f} of the release's")
    same = sum(map(list.__eq__, now["written"], before["written"]))
    print(f"The same tokens for {same} of {len(now['written'])} sentences", flush=True)
    if options.long:
        without, with_long = (measure("now", "peak", tokens) / 1e9 for tokens in (0, options.long))
        print(f"Peak memory: {without:.2f} GB, and {with_long:.2f} GB with a text of {options.long} tokens")
        print(f"With over without: {with_long / without:.2f}")


if __name__ == "__main__":
    main()
