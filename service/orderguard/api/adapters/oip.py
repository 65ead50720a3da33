"""The Open Inference Protocol v2 over HTTP, as KServe and Triton speak it."""

from importlib import metadata
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from orderguard.api.adapters.tensors import (
    HEADER_LENGTH,
    Datatype,
    InputTensor,
    OutputTensor,
    read_texts,
    split_body,
    write_reply,
)
from orderguard.api.adapters.wire import ErrorReply, Protocol, read_json, request_body, validate
from orderguard.api.schemas import Body, TranslateOptions
from orderguard.errors import InvalidInputError, UnknownModelError
from orderguard.inference.classification import ClassifyRequest
from orderguard.inference.translation import TranslateRequest
from orderguard.runtime.model import Model
from orderguard.serving.served import ServedModel
from orderguard.serving.service import Service
from orderguard.types import TaskName

PROTOCOL = Protocol("Open Inference Protocol", {422: 400})
VERSION = "1"
INPUTS: dict[TaskName, list[str]] = {"translation": ["text"], "classification": ["text", "text_pair"]}
OUTPUTS: dict[TaskName, dict[str, Datatype]] = {
    "translation": {"translation": "BYTES", "finish_reason": "BYTES"},
    "classification": {"label": "BYTES", "score": "FP32", "scores": "FP32", "truncated": "BOOL"},
}
EXAMPLE: dict[str, Any] = {
    "inputs": [{"name": "text", "shape": [1], "datatype": "BYTES", "data": ["The dog bit the man."]}]
}


class OutputParameters(Body):
    binary_data: bool | None = None


class WantedOutput(Body):
    name: str
    parameters: OutputParameters = OutputParameters()


class InferParameters(Body):
    """The rest are the task's options."""

    model_config = ConfigDict(extra="allow")

    binary_data_output: bool = False


class InferBody(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [EXAMPLE]})

    id: str | None = None
    model_name: str | None = Field(None, description="KServe's client repeats the name in the path.")
    inputs: Annotated[list[InputTensor], Field(max_length=8, fail_fast=True)]
    outputs: Annotated[list[WantedOutput], Field(max_length=8, fail_fast=True)] | None = None
    parameters: InferParameters = InferParameters()


class ClassifyOptions(Body):
    truncate: bool = False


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
    router, gated = _probes(service), PROTOCOL.router(service)
    server = ServerMetadata(version=metadata.version("orderguard"))
    infers: dict[str, Any] = {
        "openapi_extra": request_body(InferBody, "application/json"),
        "responses": {200: {"content": {"application/octet-stream": {}}}},
    }

    @gated.get("/v2")
    async def server_metadata() -> ServerMetadata:
        return server

    @gated.get("/v2/models/{name}")
    @gated.get("/v2/models/{name}/versions/{version}")
    async def model_metadata(name: str, version: str = VERSION) -> ModelMetadata:
        model = _find(service, name, version).require_loaded().model
        return ModelMetadata(
            name=name,
            inputs=[
                TensorMetadata(name=each, datatype="BYTES", shape=[-1]) for each in INPUTS[model.profile.task]
            ],
            outputs=[
                TensorMetadata(name=each, datatype=datatype, shape=_shape(model, each, [-1]))
                for each, datatype in OUTPUTS[model.profile.task].items()
            ],
        )

    @gated.post("/v2/models/{name}/infer", **infers)
    @gated.post("/v2/models/{name}/versions/{version}/infer", **infers)
    async def infer(request: Request, name: str, version: str = VERSION) -> Response:
        model = _find(service, name, version).require_loaded().model
        if request.headers.get("content-encoding", "identity") != "identity":
            raise InvalidInputError("`Content-Encoding` is not supported: send the body uncompressed")
        header, binary = split_body(await request.body(), request.headers.get(HEADER_LENGTH))
        return await _infer(service, model, validate(InferBody, read_json(header)), binary)

    router.include_router(gated)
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
            return _answer("ready", _find(service, name, version).state == "ready", name=name)
        except UnknownModelError as error:
            return PROTOCOL.refuse(404, str(error))

    return router


def _answer(question: str, yes: bool, **about: str) -> Response:
    return JSONResponse({**about, question: yes}, 200 if yes else 503)


async def _infer(service: Service, model: Model, body: InferBody, binary: bytes) -> Response:
    datatypes = OUTPUTS[model.profile.task]
    wanted = body.outputs or [WantedOutput(name=name) for name in datatypes]
    _check_names(model, body, wanted)
    texts = read_texts(body.inputs, binary, service.models[model.name].settings.max_texts)
    digest, columns = await _run(service, model, texts, body.parameters.model_extra or {})
    shape = next(tensor.shape for tensor in body.inputs if tensor.name == "text")
    tensors = [
        OutputTensor(
            output.name,
            datatypes[output.name],
            _shape(model, output.name, shape),
            columns[output.name],
            body.parameters.binary_data_output if (own := output.parameters.binary_data) is None else own,
        )
        for output in wanted
    ]
    head = {"model_name": model.name, "model_version": VERSION, "parameters": {"digest": digest}}
    return write_reply(head if body.id is None else head | {"id": body.id}, tensors)


def _check_names(model: Model, body: InferBody, wanted: list[WantedOutput]) -> None:
    inputs, outputs = INPUTS[model.profile.task], OUTPUTS[model.profile.task]
    if body.model_name not in (None, model.name):
        raise InvalidInputError(f"`model_name` differs from {model.name}, which the path names")
    sent, asked = [tensor.name for tensor in body.inputs], [output.name for output in wanted]
    for kind, names, known in [("input", sent, inputs), ("output", asked, list(outputs))]:
        for name in (name for name in names if name not in known):
            raise InvalidInputError(f"{model.name} has no {kind} `{name[:80]}`; it has {', '.join(known)}")
    if "text" not in sent:
        raise InvalidInputError("the input `text` is missing")


async def _run(
    service: Service, model: Model, texts: dict[str, list[str]], parameters: dict[str, Any]
) -> tuple[str, dict[str, list[Any]]]:
    """The digest of the model that answered, and each output's values, flat."""
    if model.profile.task == "translation":
        options = dict(validate(TranslateOptions, parameters, "parameters"))
        written = await service.answer(TranslateRequest(texts=texts["text"], model=model.name, **options))
        return written.digest, {
            "translation": [item.text for item in written.items],
            "finish_reason": [item.finish_reason for item in written.items],
        }
    truncate = validate(ClassifyOptions, parameters, "parameters").truncate
    judged = await service.answer(
        ClassifyRequest(
            texts=texts["text"], pairs=texts.get("text_pair"), model=model.name, truncate=truncate
        )
    )
    return judged.digest, {
        "label": [item.label for item in judged.items],
        "score": [item.score for item in judged.items],
        "scores": [item.scores[label] for item in judged.items for label in model.profile.labels],
        "truncated": [item.truncated for item in judged.items],
    }


def _shape(model: Model, output: str, of_text: list[int]) -> list[int]:
    return [*of_text, len(model.profile.labels)] if output == "scores" else of_text
