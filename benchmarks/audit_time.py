"""How long a full audit takes, check by check: `python -m benchmarks.audit_time [MODEL ...]`."""

import argparse
import time

from orderguard.audit.runner import CHECKS, AuditOptions, run_audit
from orderguard.cli.options import one_model
from orderguard.inference.loading import load_model
from orderguard.runtime.devices import Device
from orderguard.runtime.sources import Source

MODELS = ["distilbert/distilbert-base-uncased-finetuned-sst-2-english", "google-t5/t5-small"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()

    for source in arguments.models:
        name, own, settings = one_model(source)
        model = load_model(
            name, Source(own.source), own, Device(threads=arguments.threads), settings.cache_dir
        )
        wall = cpu = 0
        print(f"{name}, {model.kind}, {model.precision}")
        for check in CHECKS:
            began = time.process_time()
            report = run_audit(model, AuditOptions(), seed=0, trigger="manual", only=[check])
            used = time.process_time() - began
            wall, cpu = wall + report.duration_seconds, cpu + used
            print(f"  {check:18}{report.duration_seconds:6.1f} s{used:6.1f} s of CPU  {report.verdict}")
        print(f"  {'all':18}{wall:6.1f} s{cpu:6.1f} s of CPU  on {report.host.cpu}")


if __name__ == "__main__":
    main()
