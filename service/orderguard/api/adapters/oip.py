"""The Open Inference Protocol v2 over HTTP, as KServe and Triton speak it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from importlib import metadata
from itertools import chain
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from orderguard.api.adapters.tensors import (
    HEADER_LENGTH,
    Datatype,
    InputTensor,
    Message,
    OutputTensor,
    Parameters,
    read_texts,
    split_body,
    write_reply,
)
from orderguard.api.adapters.wire import ErrorReply, Protocol, request_body
from orderguard.api.bodies import read_json
from orderguard.api.schemas import validate
from orderguard.errors import InvalidInputError, UnknownModelError
from orderguard.inference.classification import ClassifyOptions, ClassifyRequest
from orderguard.inference.embedding import EmbedOptions, EmbedRequest
from orderguard.inference.flat import unflatten
from orderguard.inference.tagging import TagOptions, TagRequest
from orderguard.inference.translation import TranslateOptions, TranslateRequest
from orderguard.inference.types import Options
from orderguard.runtime.model import Model
from orderguard.serving.executor import compute
from orderguard.serving.served import ServedModel
from orderguard.serving.service import Service
from orderguard.types import TaskName

PROTOCOL = Protocol("Open Inference Protocol", {422: 400})
VERSION = "1"
UNNAMED = ("input-0", "input-1")
"""What KServe's examples and MLServer's codecs call a request's only input."""
EXAMPLE: dict[str, Any] = {
    "inputs": [{"name": "text", "shape": [1], "datatype": "BYTES", "data": ["The dog bit the man."]}]
}


class OutputParameters(Parameters):
    binary_data: bool | None = None


class WantedOutput(Message):
    name: str
    parameters: OutputParameters = OutputParameters()


class InferParameters(Parameters):
    """The rest are the task's options."""

    model_config = ConfigDict(extra="allow")

    binary_data_output: bool = False


class InferBody(Message):
    model_config = ConfigDict(json_schema_extra={"examples": [EXAMPLE]})

    id: str | None = None
    model_name: str | None = Field(None, description="KServe's client repeats the name in the path.")
    inputs: Annotated[list[InputTensor], Field(max_length=8, fail_fast=True)]
    outputs: Annotated[list[WantedOutput], Field(max_length=8, fail_fast=True)] | None = None
    parameters: InferParameters = InferParameters()


class Output(NamedTuple):
    datatype: Datatype
    read: Callable[[Any, Sequence[str]], Any]
    """Its value for one text's answer, given the order of the labels, if all have scores."""
    has_rows: bool = False
    option: str | None = None
    """The option without which there is no such output."""


class Signature(NamedTuple):
    """A task's tensors and parameters."""

    request: Callable[..., Any]
    options: type[Options]
    inputs: list[str]
    outputs: dict[str, Output]


REQUEST_FIELDS = {"text": "texts", "text_pair": "pairs"}
TRUNCATED = Output("BOOL", lambda item, _: item.truncated)
SIGNATURES: dict[TaskName, Signature] = {
    "translation": Signature(
        TranslateRequest,
        TranslateOptions,
        ["text"],
        {
            "translation": Output("BYTES", lambda item, _: item.text),
            "finish_reason": Output("BYTES", lambda item, _: item.finish_reason),
            "alternatives": Output(
                "BYTES", lambda item, _: json.dumps(item.alternatives), option="alternatives"
            ),
        },
    ),
    "classification": Signature(
        ClassifyRequest,
        ClassifyOptions,
        ["text", "text_pair"],
        {
            "label": Output("BYTES", lambda item, _: item.label),
            "score": Output("FP32", lambda item, _: item.score),
            "scores": Output(
                "FP32",
                lambda item, labels: [item.scores[each] for each in labels or item.scores],
                has_rows=True,
            ),
            "labels": Output("BYTES", lambda item, _: list(item.scores), has_rows=True, option="top_k"),
            "truncated": TRUNCATED,
        },
    ),
    "embedding": Signature(
        EmbedRequest,
        EmbedOptions,
        ["text"],
        {"embedding": Output("FP32", lambda item, _: item.vector, has_rows=True), "truncated": TRUNCATED},
    ),
    "tagging": Signature(
        TagRequest,
        TagOptions,
        ["text"],
        {"entities": Output("BYTES", lambda item, _: json.dumps(asdict(item)["entities"]))},
    ),
}


class TensorMetadata(BaseModel):
    name: str
    datatype: Datatype
    shape: list[int]


class ModelMetadata(BaseModel):
    name: str
    versions: list[str] = [VERSION]
    platform: str = "onnxruntime_onnx"
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]


class ServerMetadata(BaseModel):
    name: str = "orderguard"
    version: str
    extensions: list[str] = ["binary_tensor_data"]


def routes(service: Service) -> APIRouter:
    router, protected = _probes(service), PROTOCOL.router(service)
    server = ServerMetadata(version=metadata.version("orderguard"))
    infers: dict[str, Any] = {
        "openapi_extra": request_body(InferBody, "application/json"),
        "responses": {200: {"content": {"application/octet-stream": {}}}},
    }

    @protected.get("/v2")
    async def server_metadata() -> ServerMetadata:
        return server

    @protected.get("/v2/models/{name}")
    @protected.get("/v2/models/{name}/versions/{version}")
    async def model_metadata(name: str, version: str = VERSION) -> ModelMetadata:
        model = _find(service, name, version).require_loaded().model
        signature, width = SIGNATURES[model.profile.task], len(model.profile.labels) or -1
        return ModelMetadata(
            name=name,
            inputs=[TensorMetadata(name=each, datatype="BYTES", shape=[-1]) for each in signature.inputs],
            outputs=[
                TensorMetadata(name=each, datatype=output.datatype, shape=[-1, *[width] * output.has_rows])
                for each, output in signature.outputs.items()
                if not output.option
            ],
        )

    @protected.post("/v2/models/{name}/infer", **infers)
    @protected.post("/v2/models/{name}/versions/{version}/infer", **infers)
    async def infer(request: Request, name: str, version: str = VERSION) -> Response:
        model = _find(service, name, version).require_loaded().model
        if request.headers.get("content-encoding", "identity") != "identity":
            raise InvalidInputError("`Content-Encoding` is not supported: send the body uncompressed")
        header, binary = split_body(await request.body(), request.headers.get(HEADER_LENGTH))
        return await _infer(service, model, validate(InferBody, read_json(header, service)), binary)

    router.include_router(protected)
    return router


def _find(service: Service, name: str, version: str) -> ServedModel:
    served = service.find(name)
    if version != VERSION:
        raise UnknownModelError(f"{name} has no version {version[:80]!r}: its only one is {VERSION}")
    return served


def _probes(service: Service) -> APIRouter:
    """Like /health, these need no key."""
    router = APIRouter(tags=[PROTOCOL.name], responses={503: {"content": {"application/json": {}}}})

    @router.get("/v2/health/live")
    async def server_live() -> Response:
        return _answer("live", service.live)

    @router.get("/v2/health/ready")
    async def server_ready() -> Response:
        return _answer("ready", service.ready)

    @router.get("/v2/models/{name}/ready", responses={404: {"model": ErrorReply}})
    @router.get("/v2/models/{name}/versions/{version}/ready", responses={404: {"model": ErrorReply}})
    async def model_ready(name: str, version: str = VERSION) -> Response:
        try:
            return _answer("ready", _find(service, name, version).status().ready, name=name)
        except UnknownModelError as error:
            return PROTOCOL.refuse(404, str(error))

    return router


def _answer(question: str, yes: bool, **about: str) -> Response:
    return JSONResponse({**about, question: yes}, 200 if yes else 503)


async def _infer(service: Service, model: Model, body: InferBody, binary: bytes) -> Response:
    signature = SIGNATURES[model.profile.task]
    given = unflatten(signature.options, body.parameters.model_extra or {})
    options = dict(validate(signature.options, given, "parameters", strict=True))
    outputs = [name for name, each in signature.outputs.items() if not each.option or options[each.option]]
    wanted = body.outputs or [WantedOutput(name=name) for name in outputs]
    if len(body.inputs) == 1 and body.inputs[0].name in UNNAMED:
        body.inputs[0].name = "text"
    _check_names(model, body, wanted, outputs)
    texts = read_texts(body.inputs, binary, service.find(model.name).settings.max_texts)
    inputs = {REQUEST_FIELDS[name]: values for name, values in texts.items()}
    answers = await service.answer(signature.request(model=model.name, **inputs, **options))
    shape = next(tensor.shape for tensor in body.inputs if tensor.name == "text")
    labels = () if options.get("top_k") else options.get("labels") or model.profile.labels

    def tensor(name: str, binary: bool | None) -> OutputTensor:
        output = signature.outputs[name]
        values = [output.read(item, labels) for item in answers.items]
        return OutputTensor(
            name,
            output.datatype,
            [*shape, len(values[0] if values else labels)] if output.has_rows else shape,
            list(chain(*values)) if output.has_rows else values,
            body.parameters.binary_data_output if binary is None else binary,
        )

    head = {"model_name": model.name, "model_version": VERSION, "parameters": {"digest": answers.digest}}
    tensors = (tensor(output.name, output.parameters.binary_data) for output in wanted)
    return await compute(write_reply, head if body.id is None else head | {"id": body.id}, tensors)


def _check_names(model: Model, body: InferBody, wanted: list[WantedOutput], outputs: list[str]) -> None:
    inputs = SIGNATURES[model.profile.task].inputs
    if body.model_name not in (None, model.name):
        raise InvalidInputError(f"`model_name` differs from {model.name}, which the path names")
    sent, asked = [tensor.name for tensor in body.inputs], [output.name for output in wanted]
    for kind, names, known in [("input", sent, inputs), ("output", asked, outputs)]:
        for name in (name for name in names if name not in known):
            raise InvalidInputError(f"{model.name} has no {kind} `{name[:80]}`; it has {', '.join(known)}")
    if "text" not in sent:
        raise InvalidInputError("the input `text` is missing")
