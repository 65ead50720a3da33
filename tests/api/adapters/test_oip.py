import json
import struct
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tritonclient.http import InferenceServerClient, InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException, serialize_byte_tensor

from orderguard.api.adapters.tensors import HEADER_LENGTH, InputTensor, read_texts
from orderguard.errors import InvalidInputError
from tests.support.fleet import KEY, TEXTS, TOO_LONG

quick = settings(derandomize=True, max_examples=100, deadline=None)


def connect(server):
    return closing(InferenceServerClient(server.url.removeprefix("http://")))


@pytest.fixture
def triton(server):
    with connect(server) as client:
        yield client


def tensor(texts, name="text", **options):
    array = np.array(texts, dtype=object)
    return InferInput(name, list(array.shape), "BYTES").set_data_from_numpy(array, **options)


def test_the_client_at_its_defaults_gets_the_native_translations(triton, translated):
    result = triton.infer("en-es", [tensor(TEXTS)], request_id="7")
    assert [text.decode() for text in result.as_numpy("translation")] == translated(TEXTS)
    assert list(result.as_numpy("finish_reason")) == [b"stop"] * 3
    assert (result.get_response()["id"], result.get_response()["model_name"]) == ("7", "en-es")


def test_options_go_in_parameters(triton, translated):
    result = triton.infer("en-es", [tensor(TEXTS[:1])], parameters={"target": "es", "max_tokens": 2})
    assert [result.as_numpy("translation")[0].decode()] == translated(TEXTS[0], max_tokens=2)
    assert list(result.as_numpy("finish_reason")) == [b"length"]


def test_the_client_gets_the_native_scores(triton, classified):
    texts, pairs = [*TEXTS, TOO_LONG], ["a", "b", "", "d"]
    result = triton.infer("bert", [tensor(texts), tensor(pairs, "text_pair")], parameters={"truncate": True})
    native = classified(texts, text_pair=pairs, truncate=True)
    assert [label.decode() for label in result.as_numpy("label")] == [each["label"] for each in native]
    assert result.as_numpy("truncated").tolist() == [False, False, False, True]
    np.testing.assert_allclose(result.as_numpy("score"), [each["score"] for each in native], atol=1e-4)
    in_label_order = [[each["scores"]["NEGATIVE"], each["scores"]["POSITIVE"]] for each in native]
    np.testing.assert_allclose(result.as_numpy("scores"), in_label_order, atol=1e-4)


def test_json_tensors_columns_and_chosen_outputs(triton, classified):
    wanted = [InferRequestedOutput("label", binary_data=False), InferRequestedOutput("scores")]
    column = tensor([[text] for text in TEXTS], binary_data=False)
    result = triton.infer("bert", [column], model_version="1", outputs=wanted)
    assert result.get_output("label")["data"] == [each["label"] for each in classified(TEXTS)]
    assert (result.as_numpy("label").shape, result.as_numpy("scores").shape) == ((3, 1), (3, 1, 2))
    assert result.as_numpy("score") is None


def test_plain_json_gets_plain_json(server, translated):
    inputs = [{"name": "text", "shape": [1, 1], "datatype": "BYTES", "data": [[TEXTS[2]]]}]
    reply = server.post("/v2/models/en-es/infer", json={"model_name": "en-es", "inputs": inputs})
    assert reply.headers["content-type"] == "application/json"
    first = {"name": "translation", "datatype": "BYTES", "shape": [1, 1], "data": translated(TEXTS[2])}
    assert reply.json()["outputs"][0] == first


@pytest.mark.parametrize(
    ("tensor", "rest"),
    [
        ({"parameters": {"content_type": "str"}}, {}),
        ({"name": "input-1", "parameters": {"content_type": "str"}}, {"parameters": {"content_type": "str"}}),
        ({}, {"parameters": {"content_type": "pd", "headers": None}}),
        ({}, {"outputs": [{"name": "label", "parameters": {"content_type": "np"}}]}),
        ({"parameters": None}, {"id": None, "parameters": None, "outputs": None}),
    ],
)
def test_what_kserve_and_mlserver_send(server, classified, tensor, rest):
    inputs = [{"name": "text", "shape": [3, 1], "datatype": "BYTES", "data": TEXTS} | tensor]
    reply = server.post("/v2/models/bert/infer", json={"inputs": inputs} | rest).raise_for_status()
    assert reply.json()["outputs"][0]["data"] == [each["label"] for each in classified(TEXTS)]


def test_health_and_metadata(triton):
    assert triton.is_server_live()
    assert not triton.is_server_ready(), "a model has never been admitted"
    asked = [("bert", ""), ("bert", "1"), ("bert", "2"), ("blind", ""), ("nope", "")]
    assert [triton.is_model_ready(*each) for each in asked] == [True, True, False, False, False]
    assert triton.get_server_metadata()["extensions"] == ["binary_tensor_data"]
    described = triton.get_model_metadata("bert")
    assert [each["name"] for each in described["inputs"]] == ["text", "text_pair"]
    assert {"name": "scores", "datatype": "FP32", "shape": [-1, 2]} in described["outputs"]
    with pytest.raises(InferenceServerException, match=r"^\[404\] Not Found"):
        triton.get_model_config("bert")


@pytest.mark.parametrize(
    ("name", "options", "says"),
    [
        ("blind", {}, r"\[503\] .*order-blind"),
        ("nope", {}, r"\[404\] no model is called"),
        ("bert", {"model_version": "2"}, r"\[404\] bert has no version '2'"),
        ("bert", {"inputs": [tensor(["a"], "INPUT0")]}, r"\[400\] .*no input `INPUT0`; it has text"),
        ("bert", {"inputs": [tensor(["a"], "text_pair")]}, "`text` is missing"),
        ("bert", {"inputs": [tensor(["a"])] * 2}, "sent twice"),
        ("bert", {"inputs": [tensor([b"caf\xe9"])]}, "element 0 .* not UTF-8"),
        ("bert", {"outputs": [InferRequestedOutput("logits")]}, "no output `logits`"),
        ("bert", {"outputs": [InferRequestedOutput("scores", class_count=1)]}, "classification"),
        ("bert", {"parameters": {"target": "de"}}, "`parameters.target`"),
        ("bert", {"parameters": {"content_type": "base64"}}, "`parameters.content_type`"),
        ("bert", {"priority": 1}, "`parameters.priority`"),
        ("bert", {"sequence_id": 1}, "`parameters.sequence_id`"),
        ("bert", {"request_compression_algorithm": "gzip"}, "Content-Encoding"),
    ],
)
def test_the_client_shows_a_refusal(triton, name, options, says):
    with pytest.raises(InferenceServerException, match=says):
        triton.infer(name, **{"inputs": [tensor(["good"])]} | options)


def test_the_key_and_the_limits(locked):
    with connect(locked) as triton:
        assert triton.is_server_ready() and triton.is_model_ready("bert")
        headers = {"Authorization": f"Bearer {KEY}"}
        assert triton.infer("bert", [tensor(["a"])], headers=headers).as_numpy("label").shape == (1,)
        for texts, sent, says in [
            (["a"], {}, r"\[401\] the API key"),
            (["a" * 2000], headers, r"\[413\] .* 2000 bytes"),
            (["a"] * 4, headers, r"\[413\] .* 3 texts"),
        ]:
            with pytest.raises(InferenceServerException, match=says):
                triton.infer("bert", [tensor(texts)], headers=sent)


@pytest.mark.parametrize(
    ("size", "binary", "header_length", "says"),
    [
        (5, struct.pack("<I", 9) + b"a", None, "ends inside element 0"),
        (8, bytes(8), None, "needs 1 strings"),
        (9, bytes(4), None, "adds up to 9 bytes, and 4 were sent"),
        (4, bytes(4), "-1", HEADER_LENGTH),
        (4, bytes(4), "99999", HEADER_LENGTH),
    ],
)
def test_damaged_binary_tensors(server, size, binary, header_length, says):
    text = {"name": "text", "shape": [1], "datatype": "BYTES", "parameters": {"binary_data_size": size}}
    header = json.dumps({"inputs": [text]}).encode()
    headers = {HEADER_LENGTH: header_length or str(len(header))}
    reply = server.post("/v2/models/bert/infer", content=header + binary, headers=headers)
    assert reply.status_code == 400 and says in reply.json()["error"]


def read(binary, count):
    text = {
        "name": "text",
        "shape": [count],
        "datatype": "BYTES",
        "parameters": {"binary_data_size": len(binary)},
    }
    return read_texts([InputTensor.model_validate(text)], binary, 10)["text"]


def pack(texts):
    return serialize_byte_tensor(np.array([text.encode() for text in texts], dtype=object)).item()


@quick
@given(st.lists(st.text(), min_size=1, max_size=10))
def test_whatever_the_client_packs_is_read_back(texts):
    assert read(pack(texts), len(texts)) == texts


@quick
@given(
    st.lists(st.sampled_from([bytes(4), b"\1\0\0\0a", b"\0", b"\2", b"\xff"])).map(b"".join),
    st.integers(1, 3),
)
def test_other_bytes_are_refused_and_never_misread(binary, count):
    with suppress(InvalidInputError):
        assert pack(read(binary, count)) == binary


def test_some_options_add_an_output(triton, classified, server):
    result = triton.infer("bert", [tensor(TEXTS)], parameters={"top_k": 1})
    native = classified(TEXTS)
    assert result.as_numpy("labels").tolist() == [[each["label"].encode()] for each in native]
    assert result.as_numpy("scores").tolist() == [[pytest.approx(each["score"])] for each in native]
    result = triton.infer("en-es", [tensor(TEXTS[:1])], parameters={"alternatives": 2})
    native = server.post("/v1/translate", json={"text": TEXTS[0], "target": "es", "alternatives": 2}).json()
    assert json.loads(result.as_numpy("alternatives")[0]) == native["translations"][0]["alternatives"]
