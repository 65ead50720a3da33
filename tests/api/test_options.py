"""Every option of every task, including one that is added later, reaches the task by every way in.

An error may therefore tell any caller to set any option.
"""

import json
from contextlib import suppress

import pytest
from typer.testing import CliRunner

import orderguard
from orderguard.cli import answering, app
from orderguard.errors import InvalidInputError
from orderguard.inference.classification import ClassifyOptions, ScoreOptions
from orderguard.inference.embedding import EmbedOptions
from orderguard.inference.tagging import TagOptions
from orderguard.inference.tasks import TASKS
from orderguard.inference.translation import TranslateOptions

MODELS = {"classify": "bert", "embed": "embedder", "tag": "tagger", "translate": "en-es"}
OPTIONS = {
    "classify": ClassifyOptions,
    "embed": EmbedOptions,
    "tag": TagOptions,
    "translate": TranslateOptions,
}
EXAMPLES = {"integer": 3, "number": 0.5, "string": "xx", "array": ["a", "b"], "object": {"a": "b"}}
TENSOR = {"name": "text", "shape": [1], "datatype": "BYTES", "data": ["a"]}
LANGUAGES = {"source": "en", "target": "es"}


def changes(options, *, but=()):
    """Each option, with the values that are not its default: both, for a switch that may be unset."""
    for name, described in options.model_json_schema()["properties"].items():
        schema = described.get("anyOf", [described])[0]
        values = schema.get("enum") or ([True, False] if schema["type"] == "boolean" else None)
        for value in [each for each in values or [EXAMPLES[schema["type"]]] if each != described["default"]][
            :2
        ]:
            if name not in but:
                yield name, value


def flat(value):
    """A value as a form, a flag or Triton's client can send it."""
    if isinstance(value, list):
        return ",".join(value)
    return json.dumps(value) if isinstance(value, dict) else value


@pytest.fixture
def assert_arrive(monkeypatch):
    def check(changes, send):
        requests = []

        def plan(model, request, limits):
            requests.append(request)
            raise InvalidInputError("it has arrived")

        with monkeypatch.context() as patch:
            for task in TASKS.values():
                patch.setattr(task, "plan", plan)
            for name, value in changes:
                requests.clear()
                with suppress(InvalidInputError):
                    send(name, value)
                assert [getattr(request, name) for request in requests[:1]] == [value], name

    return check


@pytest.mark.parametrize("method", MODELS)
def test_the_protocols_that_serve_every_task(server, assert_arrive, method):
    model = MODELS[method]
    for path, body in {
        f"/v1/{method}": lambda name, value: {"text": "a", "model": model, name: value},
        f"/models/{model}": lambda name, value: {"inputs": "a", "parameters": {name: value}},
        f"/v2/models/{model}/infer": lambda name, value: {
            "inputs": [TENSOR],
            "parameters": {name: flat(value)},
        },
    }.items():
        assert_arrive(
            changes(OPTIONS[method]),
            lambda *option, path=path, body=body: server.post(path, json=body(*option)),
        )


@pytest.mark.parametrize(
    ("path", "options", "body"),
    [
        ("/v1/embeddings", EmbedOptions, {"input": "a"}),
        ("/embed", EmbedOptions, {"inputs": "a"}),
        ("/models/embedder", EmbedOptions, {"inputs": "a"}),
        ("/models/bert/predict", ClassifyOptions, {"inputs": "a"}),
        ("/rerank", ScoreOptions, {"query": "a", "texts": ["b"]}),
        ("/rerank", ScoreOptions, {"query": "a", "documents": ["b"]}),
        ("/v2/rerank", ScoreOptions, {"query": "a", "documents": ["b"]}),
        ("/models/en-es/translate", TranslateOptions, {"q": "a", **LANGUAGES}),
    ],
)
def test_the_routes_of_one_task(server, assert_arrive, path, options, body):
    assert_arrive(changes(options), lambda name, value: server.post(path, json=body | {name: value}))


def test_similarity(server, assert_arrive):
    inputs = {"source_sentence": "a", "sentences": ["b"]}
    assert_arrive(
        changes(EmbedOptions, but=["normalize"]),
        lambda name, value: server.post("/similarity", json={"inputs": inputs, "parameters": {name: value}}),
    )


def test_libretranslate_s_forms(server, assert_arrive):
    def form(name, value):
        return {"model": "en-es", **LANGUAGES, "beam_size": "", name: flat(value)}

    assert_arrive(
        changes(TranslateOptions), lambda *option: server.post("/translate", data=form(*option) | {"q": "a"})
    )
    assert_arrive(
        changes(TranslateOptions, but=["alternatives"]),
        lambda *option: server.post("/translate_file", data=form(*option), files={"file": ("a.txt", b"a")}),
    )


@pytest.mark.parametrize("method", MODELS)
def test_python_and_the_command(fleet, assert_arrive, monkeypatch, method):
    def command(name, value):
        flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
        line = [flag] if isinstance(value, bool) else [flag, str(flat(value))]
        CliRunner().invoke(app, [method, "model", *line], "a", catch_exceptions=False)

    with orderguard.load(fleet[MODELS[method]], threads=1) as model, monkeypatch.context() as patch:
        patch.setattr(answering, "load", lambda *_, **__: model)
        patch.setattr(model, "close", lambda: None)
        options = OPTIONS[method]
        assert_arrive(changes(options), lambda name, value: getattr(model, method)("a", **{name: value}))
        assert_arrive(changes(options), lambda name, value: orderguard.Predictor(model, **{name: value}))
        assert_arrive(changes(options, but=["glossary"]), command)  # That flag names a file.
        with pytest.raises(InvalidInputError, match="`top_p`"):
            getattr(model, method)("a", top_p=1)


def test_a_command_s_error_names_flags():
    result = CliRunner().invoke(app, ["classify", "direction", "--multi-label"], "a")
    assert "--hypothesis and --multi-label are for your own --labels" in str(result.exception)
