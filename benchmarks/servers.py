"""Audits of MiniLM on a real llama-server: `python -m benchmarks.servers [--seeds 50]`.

Prints the time and the requests of one whole audit in each precision, then the statuses over many seeds.
"""

import argparse
import tempfile
from collections import Counter
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from unittest.mock import patch

from orderguard.audit import table
from orderguard.audit.references import load_reference
from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.runtime.hub import download
from orderguard.runtime.remote import RemoteModel, client
from tests.support.llama import llama_server, write_gguf

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SEEDED = ("permutation", "length", "padding", "batch")
"""The other checks send the same texts whatever the seed."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--reference", type=Path, help=f"From `orderguard reference {MODEL}`.")
    arguments = parser.parse_args()
    whole = AuditOptions(reference=arguments.reference and load_reference(arguments.reference))

    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        stack.enter_context(patch.object(table, "find_limit", cache(table.find_limit)))
        stack.enter_context(patch.object(client, "REPLY_SECONDS", 3600))  # It may run under nice.
        models, statuses = {}, {}
        for precision in ("F32", "Q8_0", "Q4_0"):
            file = write_gguf(download(MODEL), Path(scratch, f"{precision}.gguf"), precision=precision)
            url = stack.enter_context(llama_server(file, "--threads", arguments.threads))
            models[precision], statuses[precision] = RemoteModel(f"{url}/v1/embeddings"), Counter()
            report = run_audit(models[precision], whole, seed=0, trigger="manual")
            print(
                f"{precision}: {report.verdict}, {report.requests} requests, {report.duration_seconds:.1f} s"
            )

        for seed in range(arguments.seeds):
            for precision, model in models.items():
                report = run_audit(model, AuditOptions(), seed=seed, trigger="manual", only=SEEDED)
                others = [check for check in report.checks if check.status != "pass"]
                statuses[precision].update(
                    [f"{check.name} {check.status}" for check in others] or ["all pass"]
                )
                for check in others:
                    print(f"  {precision}, seed {seed}: {check.detail}")
            print(f"{seed + 1} seeds:", {name: dict(count) for name, count in statuses.items()}, flush=True)


if __name__ == "__main__":
    main()
