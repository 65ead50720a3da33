"""One measurement, of this code or the release's: `measure.py FOLDER step|peak NUMBER < sentences`."""

import json
import resource
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import median

import onnxruntime

from orderguard.runtime.built.folder import open_built
from orderguard.runtime.devices import Device
from orderguard.runtime.files import Files
from orderguard.runtime.manifest import read_manifest

SENTENCES, BEAM_SIZE, SHORT = 64, 4, 64

try:
    from orderguard.serving.batches import Job, new_batch

    def job(model, source, tokens):
        return Job(source, BEAM_SIZE, tokens)

except ImportError:
    from orderguard.inference.batching import Job, new_batch
    from orderguard.inference.search import new_search

    def job(model, source, tokens):
        unknown = model.tokenizer.unknown_ids
        return Job(
            source, new_search(model.generation, beam_size=BEAM_SIZE, max_tokens=tokens, avoided=unknown)
        )


def count_device_calls():
    """Every run on the device goes through a binding, and every copy to the host through `numpy`."""
    counts = Counter()
    run, copy = onnxruntime.InferenceSession.run_with_iobinding, onnxruntime.OrtValue.numpy

    def counted_run(session, binding):
        began = time.process_time()
        run(session, binding)
        counts.update(runs=1, seconds=time.process_time() - began)

    def counted_copy(value):
        counts.update(bytes=(array := copy(value)).nbytes)
        return array

    onnxruntime.InferenceSession.run_with_iobinding, onnxruntime.OrtValue.numpy = counted_run, counted_copy
    return counts


def step(model, sources, steps):
    """The steps between the first, which also encodes, and the last, which is forced."""
    batch, counts, seen = new_batch(model), count_device_calls(), []
    batch.step(jobs := [job(model, source, steps + 2) for source in sources])
    for _ in range(steps):
        counts.clear()
        began = time.process_time()
        batch.step([])
        seen.append((counts["bytes"], counts["runs"], time.process_time() - began - counts["seconds"]))
    batch.step([])
    copied, runs, seconds = zip(*seen, strict=True)
    written = [list(each.result.ids) for each in jobs]
    return {"bytes": max(copied), "runs": max(runs), "seconds": median(seconds), "written": written}


def peak(model, sources, long):
    """Peak resident bytes. A translation is as long as its source, and any long text comes first."""
    if long:
        sources[-1] = replace(sources[-1], ids=(list(sources[-1].ids) * long)[-long:])
    batch, waiting = new_batch(model), [job(model, source, len(source.ids)) for source in sources]
    while waiting or batch.running:
        joining = []
        while waiting and batch.has_room(joining, waiting[-1]):
            joining.append(waiting.pop())
        batch.step(joining)
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main(folder, case, number):
    files = Files(Path(folder))
    model = open_built(files, read_manifest(files), "marian", Device(threads=1), "portable")
    model = replace(model, provider=Device("cuda").provider)  # For the size of its batches.
    sources = [
        source for source in map(model.tokenizer.encode, json.load(sys.stdin)) if len(source.ids) <= SHORT
    ]
    print(json.dumps({"step": step, "peak": peak}[case](model, sources[:SENTENCES], int(number))))


if __name__ == "__main__":
    main(*sys.argv[1:])
