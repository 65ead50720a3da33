"""Published models on llama.cpp, Ollama and Infinity. `-s` prints what docs/servers.md lists."""

from contextlib import contextmanager
from pathlib import Path

import pytest

from orderguard.audit.references import load_reference
from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.runtime.remote import RemoteModel
from tests.support.llama import clamped, llama_server, shifted, write_gguf, zeroed
from tests.support.server import run_command
from tests.support.tools import daemon, free_port, missing, run_tool, tool

pytestmark = [pytest.mark.large, pytest.mark.hub]

EMBEDDER, RERANKER = "sentence-transformers/all-MiniLM-L6-v2", "cross-encoder/ms-marco-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def reference(hub, made_once):
    def recorded(model):
        def record(folder):
            folder.mkdir(parents=True)
            process = run_command("reference", hub(model), "--out", folder / "reference.json")
            assert process.returncode == 0, process.stderr

        return load_reference(made_once(f"reference of {Path(model).name}", record) / "reference.json")

    return recorded


def failures(url, reference=None, only=None, **options):
    model = RemoteModel(url, **options)
    report = run_audit(model, AuditOptions(reference=reference), seed=0, trigger="manual", only=only)
    print(
        f"\n{report.verdict}, {report.requests} requests",
        *(f"{c.status}: {c.detail}" for c in report.checks),
        sep="\n",
    )
    return {check.name: check.cause for check in report.checks if check.status == "fail"}


@pytest.mark.parametrize("precision", ["F32", "Q4_0"])
@pytest.mark.parametrize(("positions", "check"), [(zeroed, "permutation"), (clamped(96), "length")])
def test_llama_cpp_with_lost_positions(hub, tmp_path, precision, positions, check):
    file = write_gguf(hub(EMBEDDER), tmp_path / "m.gguf", precision=precision, positions=positions)
    with llama_server(file) as url:
        assert failures(f"{url}/v1/embeddings", only=[check]) == {check: None}


@pytest.mark.parametrize(
    ("conversion", "flags", "cause"),
    [
        ({}, [], None),
        ({"positions": shifted}, [], "shifted positions"),
        ({}, ["--pooling", "cls"], "other pooling"),
    ],
)
def test_llama_cpp_in_four_bits_against_a_reference(hub, reference, tmp_path, conversion, flags, cause):
    with llama_server(
        write_gguf(hub(EMBEDDER), tmp_path / "m.gguf", precision="Q4_0", **conversion), *flags
    ) as url:
        found = failures(f"{url}/v1/embeddings", reference(EMBEDDER), only=["reference"])
    assert found == ({"reference": cause} if cause else {})


def test_llama_cpp_sends_a_reranker_no_segment_ids(hub, reference, tmp_path):
    with llama_server(write_gguf(hub(RERANKER), tmp_path / "m.gguf", precision="Q8_0"), "--reranking") as url:
        assert failures(f"{url}/v1/rerank", reference(RERANKER)) == {"reference": "no segment ids"}


@contextmanager
def ollama(file):
    """Serves the file as `minilm`, and keeps its own files beside it."""
    address = f"127.0.0.1:{free_port()}"
    variables = {"HOME": str(file.parent), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    (recipe := file.with_name("Modelfile")).write_text(f"FROM {file}\nPARAMETER num_thread 1\n")
    command = [*(f"{name}={value}" for name, value in variables.items()), tool("ollama"), "serve"]
    with daemon("env", *command, log=file.with_suffix(".log"), ready=f"http://{address}/"):
        run_tool("ollama", "create", "minilm", "--file", recipe, env=variables)
        try:
            yield f"http://{address}"
        finally:
            run_tool("ollama", "stop", "minilm", env=variables)  # Its runner would outlive it.


def test_ollama(hub, reference, tmp_path):
    with ollama(write_gguf(hub(EMBEDDER), tmp_path / "m.gguf")) as url:
        assert not failures(f"{url}/api/embed", reference(EMBEDDER), model="minilm")


def test_infinity(hub, reference, tmp_path):
    if not (program := Path(__file__).parents[3] / ".venv-infinity" / "bin" / "infinity_emb").exists():
        missing(".venv-infinity")
    url = f"http://127.0.0.1:{(port := free_port())}"
    quiet = [
        "DO_NOT_TRACK=1",
        "INFINITY_ANONYMOUS_USAGE_STATS=0",
        "HF_HUB_OFFLINE=1",
        f"INFINITY_HOME={tmp_path}",
    ]
    flags = [
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "--engine",
        "torch",
        "--no-bettertransformer",
        "--no-model-warmup",
    ]
    for name, model in (("embedder", EMBEDDER), ("reranker", RERANKER)):
        flags += ["--model-id", hub(model), "--served-model-name", name]
    with daemon("env", *quiet, program, "v2", *flags, log=tmp_path / "log", ready=f"{url}/health"):
        assert not failures(f"{url}/embeddings", reference(EMBEDDER), model="embedder")
        assert not failures(f"{url}/rerank", reference(RERANKER), model="reranker", protocol="cohere")
