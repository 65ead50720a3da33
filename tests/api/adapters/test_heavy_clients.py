"""LiteLLM's, KServe's and MLServer's own clients, in environments that `make test-large` makes."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.fleet import TEXTS, TOO_LONG

pytestmark = pytest.mark.large

PRELUDE = """
import json, sys
URL, TEXTS = sys.argv[1], json.loads(sys.argv[2])
strays = []

def only_our_server(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        host, port = (arguments if event == "socket.getaddrinfo" else arguments[1])[:2]
        if f"http://{host.decode() if isinstance(host, bytes) else host}:{port}" != URL:
            strays.append(host)
            raise OSError(f"the client tried to reach {host}")

sys.addaudithook(only_our_server)
"""
OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "HF_HUB_OFFLINE": "1", "NO_PROXY": "*"}


def run(environment, server, script, texts=TEXTS):
    """What the script leaves in `result`."""
    python = Path(__file__).parents[3] / f".venv-{environment}" / "bin" / "python"
    if not python.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"run `make .venv-{environment}/ready`")
    whole = f"{PRELUDE}{script}\nassert not strays, strays\nprint(json.dumps(result))"
    command = [python, "-I", "-c", whole, server.url, json.dumps(texts)]
    process = subprocess.run(command, capture_output=True, text=True, env=OFFLINE, timeout=900)
    assert process.returncode == 0, process.stderr[-4000:]
    return json.loads(process.stdout.splitlines()[-1])


def test_litellm_reranks_and_embeds(server, classified):
    script = """
import litellm
# To price a call, LiteLLM would read the model's config from the hub. No setting stops that.
litellm.utils._get_max_position_embeddings = lambda model_name: None
ranks = litellm.rerank(model="huggingface/any", api_base=URL, query="dog", documents=TEXTS, top_n=3).results
openai = litellm.embedding(model="openai/embedder", api_base=f"{URL}/v1", api_key="unused", input=TEXTS[:1])
# Without `input_type`, LiteLLM asks the hub for the model's task.
tei = litellm.embedding(
    model="huggingface/any", api_base=f"{URL}/embed", input=TEXTS[:1], input_type="feature-extraction"
)
result = [[rank["index"] for rank in ranks], openai.data[0]["embedding"], tei.data[0]["embedding"]]
"""
    texts = [*TEXTS, TOO_LONG]
    best, *vectors = run("clients", server, script, texts)
    native = classified(["dog"] * 4, text_pair=texts, model="ranker", truncate=True)
    assert best == sorted(range(4), key=lambda index: -native[index]["score"])[:3]
    vector = server.post("/v1/embed", json={"text": TEXTS[0]}).json()["embeddings"][0]["vector"]
    assert vectors == [pytest.approx(vector, abs=1e-4)] * 2


def test_kserve_classifies_in_json_and_in_binary(server, classified):
    script = """
import asyncio, numpy
from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig

async def scores(binary):
    client = InferenceRESTClient(RESTConfig(protocol="v2"))
    assert await client.is_model_ready(URL, "bert")
    text = InferInput("text", [len(TEXTS)], "BYTES", parameters={"content_type": "str"})
    text.set_data_from_numpy(numpy.array(TEXTS, dtype=object), binary_data=binary)
    request = InferRequest("bert", [text], parameters={"content_type": "np", "binary_data_output": binary})
    reply = await client.infer(URL, request, model_name="bert")
    return reply.get_output_by_name("score").as_numpy().tolist()

result = [asyncio.run(scores(binary)) for binary in (False, True)]
"""
    native = [each["score"] for each in classified(TEXTS)]
    assert run("clients", server, script) == [pytest.approx(native, abs=1e-4)] * 2


def test_mlservers_codecs_write_requests_and_read_replies(server, classified, translated):
    script = """
import httpx, pandas
from mlserver.codecs import PandasCodec, StringCodec
from mlserver.codecs.string import StringRequestCodec
from mlserver.types import InferenceResponse, RequestOutput

def infer(model, request):
    reply = httpx.post(f"{URL}/v2/models/{model}/infer", json=request.model_dump())
    assert reply.is_success, reply.text
    return InferenceResponse.model_validate_json(reply.text)

translations = infer("en-es", StringRequestCodec.encode_request(TEXTS, use_bytes=False))
table = pandas.DataFrame({"text": TEXTS, "text_pair": TEXTS[::-1]}, dtype=object)
request = PandasCodec.encode_request(table, use_bytes=False)
request.outputs = [RequestOutput(name="label")]
labels = PandasCodec.decode_response(infer("bert", request))
result = [StringCodec.decode_output(translations.outputs[0]), labels["label"].tolist()]
"""
    labels = [each["label"] for each in classified(TEXTS, text_pair=TEXTS[::-1])]
    assert run("mlserver", server, script) == [translated(TEXTS), labels]
