"""Built encoders beside their own traced graphs: `python -m benchmarks.traced --data FOLDER`.

Both are int8, and are called through HTTP with audits on.
"""

import argparse
import csv
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.speed.callers import call
from benchmarks.speed.cases import CALLERS, CORES, columns
from benchmarks.speed.contenders import Contender, serving
from benchmarks.speed.models import export_log, stored
from benchmarks.speed.rounds import alternate, show
from orderguard.runtime.devices import cpu_name
from orderguard.runtime.hub import download

MAX_LENGTH = 512


def deberta(options):
    """nli-deberta-v3-xsmall, on MNLI pairs"""
    with (options.data / "mnli-1000.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[: 3 * options.texts]
    bodies = [{"text": premise, "text_pair": hypothesis} for _, premise, hypothesis in rows]

    def accuracy(labels):
        return f"accuracy {np.mean([label == row[0] for label, row in zip(labels, rows, strict=True)]):.1%}"

    compare("deberta", download("cross-encoder/nli-deberta-v3-xsmall"), bodies, accuracy, options.rounds)


def modernbert(options):
    """ModernBERT-base with an untrained head, on SST-2 dev"""
    (texts,) = columns(options.data / "sst2-dev.tsv", "sentence")
    source = with_fresh_head("modernbert-checkpoint", "answerdotai/ModernBERT-base")
    bodies = [{"text": text} for text in texts[: options.texts]]
    compare("modernbert", source, bodies, lambda _: "", options.rounds)


def compare(name, source, bodies, quality, rounds):
    built, traced = (exported(f"{name}-{path}", source, path) for path in ("built", "traced"))
    for folder in (built, traced):
        print(f"- {folder.name}: {export_log(folder.name).read_text()}")
    with serving(built) as first, serving(traced) as second:
        show(alternate([contender("built", first), contender("traced", second)], bodies, rounds), quality)


def contender(name, server):
    def run(bodies):
        done = call(f"{server.url}/v1/classify", bodies, CALLERS)
        return replace(done, answers=[reply["results"][0]["label"] for reply in done.answers])

    return Contender(name, run, server.process)


@stored
def exported(folder, source, path):
    from orderguard_models.export import export
    from orderguard_models.readers import huggingface

    with patch.dict(huggingface.ENCODERS, clear=path == "traced"):
        done = export(huggingface.read(source), folder, precision="int8", max_length=MAX_LENGTH)
    export_log(folder.name).write_text(done.reason)


@stored
def with_fresh_head(folder, model_id):
    import torch
    import transformers

    torch.manual_seed(0)
    for maker in (transformers.AutoModelForSequenceClassification, transformers.AutoTokenizer):
        maker.from_pretrained(download(model_id)).save_pretrained(folder)


def main():
    cases = {case.__name__: case for case in (deberta, modernbert)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds mnli-1000.tsv and sst2-dev.tsv")
    parser.add_argument("--only", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument(
        "--texts", type=int, default=192, help="for ModernBERT; DeBERTa gets three times that"
    )
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    print(f"# {cpu_name()}, {CORES} cores, {options.rounds} rounds, {CALLERS} callers")
    for name in options.only:
        print(f"\n## {cases[name].__doc__}\n")
        cases[name](options)


if __name__ == "__main__":
    main()
