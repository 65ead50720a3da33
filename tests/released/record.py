"""Records `interface.yaml` and the files in `stored/` from the orderguard that is imported.

They came from the released commit, 38c149c. Recording them from later code would empty the tests of
meaning, so change them only to add to what is held, and with that commit checked out in RELEASE:

    PYTHONPATH=RELEASE/service:RELEASE/models python -m tests.released.record [--stored]

The tables, `serve.toml` and `key.txt` in `stored/` are the inputs. `--stored` trains the models again.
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
            results = model.classify(TRANSFERS)
        return {
            "digest": model.report.digest,
            "probes": model.report.probes.digest,
            "checks": {f"{check.name} {check.component}": check.status for check in model.report.checks},
            "results": [dataclasses.asdict(result) for result in results],
        }


def record_stored_files():
    run(*TRAIN_CLASSIFIER, "--epochs", CLASSIFIER_EPOCHS, "--restart")
    (STORED / "checkpoint" / ".lock").unlink(missing_ok=True)
    for options in ([], ["--out", "translator-fp32", "--precision", "fp32"]):
        with tempfile.TemporaryDirectory() as scratch:
            run(*TRAIN_TRANSLATOR, *options, "--epochs", 80, "--checkpoint", scratch)
    report = run("audit", "classifier", "--probes", "probes.tsv", "--seed", 7, "--threads", 1, "--json")
    (STORED / "report.json").write_text(report, encoding="utf-8")
    given = {name: answers(STORED / name) for name in ("classifier", "translator")}
    (STORED / "answers.json").write_text(json.dumps(given, indent=2) + "\n", encoding="utf-8")


def record_interface():
    # Owners with equal members share one object, which YAML writes once and then refers to.
    seen = {}
    description = {
        owner: seen.setdefault(json.dumps(members), json.loads(json.dumps(members))) if members else {}
        for owner, members in describe().items()
    }
    text = yaml.safe_dump(description, sort_keys=False, default_flow_style=None, width=200)
    SNAPSHOT.write_text(
        f"# What 38c149c offered. Written by record.py: do not edit.\n{text}", encoding="utf-8"
    )


if __name__ == "__main__":
    if "--stored" in sys.argv:
        record_stored_files()
    record_interface()
