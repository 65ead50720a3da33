"""The portable layout's step, which ranks tokens and reorders its cache within one run."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.ranking import rank
from orderguard.inference.search import new_search
from orderguard.runtime.built.folder import open_built
from orderguard.runtime.devices import Device
from orderguard.runtime.files import Files
from orderguard.runtime.manifest import read_manifest
from tests.support import surgery
from tests.support.checkpoints import sentences

TEXTS = sentences(6, seed=3)
CPU = Device(threads=1)


def opened(folder, layout="portable", device=CPU):
    files = Files(folder)
    return open_built(files, read_manifest(files), folder.name, device, layout)


@pytest.mark.parametrize(
    "rules",
    [
        {"first_id": 9, "min_tokens": 5, "forces_end": True},
        {"no_repeat_ngram_size": 2, "repetition_penalty": 1.3},
        {"repetition_penalty": 1.3, "renormalizes": True},
    ],
    ids=str,
)
def test_searches_write_what_they_write_from_whole_logits(built, rules):
    def written(model, **more):
        generation = model.generation.model_copy(update=rules | more)
        searches = [new_search(generation, beam_size=size, max_tokens=12) for size in (1, 4, 2) * 2]
        return run_jobs(model, list(map(Job, map(model.tokenizer.encode, TEXTS), searches)))

    portable, fused = opened(built("marian")), opened(built("marian"), "fused")
    first = written(fused)
    banned = (first[0].ids[1],), tuple(first[1].ids[1:3])
    assert written(portable) == first
    assert written(portable, banned=banned) == written(fused, banned=banned) != first


@pytest.mark.parametrize(("count", "on_gpu"), [(1, False), (5, False), (70, False), (5, True)])
def test_the_graph_ranks_as_the_host_does(built, request, count, on_gpu):
    model = opened(built("marian"), device=request.getfixturevalue("webgpu") if on_gpu else CPU)
    ranked, whole = model.engine.start(), model.engine.start()
    for decoding in (ranked, whole):
        decoding.admit([model.tokenizer.encode(text) for text in TEXTS[:2]])
        decoding.reorder([1, 0, 1])
    logits = whole.step([3, 4, 5])
    apart = np.array([[0, logits[0].argmax()], [2, 7], [2, logits.shape[1] - 1]])
    found, expected = ranked.rank([3, 4, 5], apart, count), rank(logits, apart, count)
    assert found.ids.tolist() == expected.ids.tolist()
    np.testing.assert_allclose(found.logits, expected.logits)
    np.testing.assert_allclose(found.apart, expected.apart)
    np.testing.assert_allclose(found.totals, np.logaddexp.reduce(logits, axis=1), rtol=1e-5)


def test_on_webgpu_the_whole_step_is_on_the_device(webgpu, built):
    decoder = opened(built("marian"), device=webgpu).engine.start().decoder
    parts = decoder._session.get_provider_graph_assignment_info()
    on_gpu = {node.op_type for part in parts if part.ep_name == webgpu.provider for node in part.get_nodes()}
    assert {"TopK", "Softmax", "ScatterND"} <= on_gpu
    assert set(decoder.nodes_on_cpu) <= {"Shape"}


@pytest.mark.parametrize(("operator", "which"), [("TopK", 1), ("Softmax", -1), ("Min", -1)])
def test_the_audit_sees_a_broken_ranking(built, tmp_path, operator, which):
    def statuses(folder):
        model = opened(folder)
        model = replace(model, reference=model.reference.model_copy(update={"answers": ()}))
        report = run_audit(model, AuditOptions(), seed=0, trigger="manual", only=["reference"])
        return [check.status for check in report.checks if check.component == "decoder"]

    broken = shutil.copytree(built("marian"), tmp_path / "broken")
    with surgery.editing(broken, "decoder") as [_fused, graph]:
        node = [node for node in graph.node if node.op_type == operator][which]
        surgery.reroute(
            graph, node, len(node.input) - 1 if operator == "Min" else 0, lambda op, x: op("Neg", x)
        )
    assert (statuses(built("marian")), statuses(broken)) == (["pass"], ["fail"])
