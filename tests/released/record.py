"""Records `interface.yaml` and the files in `stored/` from the orderguard that is imported.

The files of format version 1 came from 38c149c. Those in `stored/version-2`, and the interface, came from
75b49a8. Recording them from later code would empty the tests of meaning, so change them only to add to what
is held, and with that commit checked out in RELEASE:

    PYTHONPATH=RELEASE/service:RELEASE/models python -m tests.released.record interface|version-1|version-2

The tables, the `serve.toml` files and `key.txt` in `stored/` are the inputs.
"""

import dataclasses
import json
import sys
import tempfile

import yaml

import orderguard
from tests.released.interface import SNAPSHOT, STORED, describe
from tests.support.server import run_command

TINY = "--width 16 --heads 2 --layers 1 --vocabulary 300 --max-length 32 --dropout 0 --learning-rate 0.01"
TRAIN_CLASSIFIER = (
    "train classifier transfers.tsv --out classifier --checkpoint checkpoint --probes probes.tsv "
    f"--positions rotary --precision int8 --threads 1 {TINY}"
).split()
TRAIN_TRANSLATOR = (
    "train translator pairs-en-es.tsv --out translator --probes probes-en-es.tsv "
    f"--beam-size 2 --precision int8 --threads 1 {TINY}"
).split()
CLASSIFIER_EPOCHS = 30
TRANSFERS = ["send 50 from Ana to me", "send 50 from me to Ana", "pay 5 from me to Tom"]
SENTENCES = ["Ana sees Ben.", "Ben sees Ana.", "Mia helps Tom. Leo calls Eva."]


def run(*arguments, cwd=STORED):
    """Paths are relative, so that no stored file names the machine that wrote it."""
    result = run_command(*arguments, cwd=cwd)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def answers(folder):
    with orderguard.load(folder, threads=1) as model:
        if model.profile.task == "translation":
            results = model.translate(SENTENCES) + model.translate(SENTENCES, beam_size=1)
        else:
            methods = {"classification": model.classify, "embedding": model.embed, "tagging": model.tag}
            results = methods[model.profile.task](TRANSFERS)
        return {
            "digest": model.report.digest,
            "probes": model.report.probes and model.report.probes.digest,
            "checks": {f"{check.name} {check.component}": check.status for check in model.report.checks},
            "results": [dataclasses.asdict(result) for result in results],
        }


def record_version_1():
    run(*TRAIN_CLASSIFIER, "--epochs", CLASSIFIER_EPOCHS, "--restart")
    (STORED / "checkpoint" / ".lock").unlink(missing_ok=True)
    for options in ([], ["--out", "translator-fp32", "--precision", "fp32"]):
        with tempfile.TemporaryDirectory() as scratch:
            run(*TRAIN_TRANSLATOR, *options, "--epochs", 80, "--checkpoint", scratch)
    report = run("audit", "classifier", "--probes", "probes.tsv", "--seed", 7, "--threads", 1, "--json")
    (STORED / "report.json").write_text(report, encoding="utf-8")
    record_answers("answers.json", ["classifier", "translator"])


def record_version_2():
    from tests.support.checkpoints import make_checkpoint

    families = {"version-2/embedder": "bert+embedder", "version-2/tagger": "bert+tagger"}
    for folder, family in families.items():
        with tempfile.TemporaryDirectory() as scratch:
            checkpoint = make_checkpoint(family, scratch, num_hidden_layers=1)
            run("export", checkpoint, "--out", folder, "--precision", "int8", "--threads", 1)
    report = run("audit", "classifier", "--probes", "probes.tsv", "--seed", 7, "--threads", 1, "--json")
    (STORED / "version-2" / "report.json").write_text(report, encoding="utf-8")
    record_answers("version-2/answers.json", families)


def record_answers(file, folders):
    given = {name: answers(STORED / name) for name in folders}
    (STORED / file).write_text(json.dumps(given, indent=2) + "\n", encoding="utf-8")


def record_interface():
    # Owners with equal members share one object, which YAML writes once and then refers to.
    seen = {}
    description = {
        owner: seen.setdefault(json.dumps(members), json.loads(json.dumps(members))) if members else {}
        for owner, members in describe().items()
    }
    text = yaml.safe_dump(description, sort_keys=False, default_flow_style=None, width=200)
    SNAPSHOT.write_text(
        f"# What 75b49a8 offered. Written by record.py: do not edit.\n{text}", encoding="utf-8"
    )


if __name__ == "__main__":
    {"interface": record_interface, "version-1": record_version_1, "version-2": record_version_2}[
        sys.argv[1]
    ]()
