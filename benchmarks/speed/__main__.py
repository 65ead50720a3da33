"""orderguard through HTTP, beside its peers. `make benchmark ARGS='--data FOLDER'` installs them."""

import argparse
import sys
from pathlib import Path

from benchmarks.speed import cases, decoders, encoders, on_device, sharing
from orderguard.runtime.devices import cpu_name

CASES = {
    case.__name__: case
    for case in (
        cases.translation,
        cases.marian,
        cases.nllb,
        cases.classification,
        encoders.openvino,
        encoders.embedding,
        decoders.smollm,
        decoders.qwen3,
        sharing.two_models,
        cases.crowd,
        cases.audits,
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True, help="holds ntrex-en-de-es.tsv and sst2-dev.tsv")
parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
parser.add_argument("--rounds", type=int, default=5)
parser.add_argument(
    "--sentences", type=int, default=640, help="for greedy translation; other cases take a share"
)
parser.add_argument(
    "--scale",
    type=float,
    default=1,
    help="shrinks `nllb`, `openvino`, `embedding` and `smollm`, to try them out",
)
parser.add_argument("--audit-interval", type=float, default=300, help="for the `audits` case")
parser.add_argument("--device", help="compares with torch and CTranslate2 there, in place of the cases")
options = parser.parse_args()

sys.stdout.reconfigure(line_buffering=True)
print(f"# {cpu_name()}, {cases.CORES} cores, {options.rounds} rounds")
if options.device:
    on_device.compare(options)
for name in [] if options.device else options.only:
    print(f"\n## {CASES[name].__doc__}\n")
    CASES[name](options)
