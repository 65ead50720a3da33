"""Describes the public interface of whichever orderguard is imported, and compares two descriptions.

A description is `{owner: {member: [fact, ...]}}`. An owner is a module, function, class, command, request,
reply or metric, and its members are its names, parameters, flags, fields or labels. Every fact is a promise
to callers, except `required`, which is a demand on them.
"""

import dataclasses
import dis
import inspect
import re
import typing
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families
from pydantic import BaseModel

import orderguard
from orderguard.settings import load_settings
from tests.support.server import run_command, serve_command

STORED = Path(__file__).parent / "stored"
SNAPSHOT = Path(__file__).parent / "interface.yaml"
REQUIRED = "required"
PACKAGES = ("orderguard", "orderguard_models")
IN_THE_DOCS = {
    "orderguard": [
        *("load", "LocalModel", "Predictor"),
        *("Classification", "Embedding", "Entity", "TaggedText", "Translation"),
        *("AuditFailedError", "InvalidInputError", "ModelError", "OrderguardError"),
    ],
    "orderguard.testing": [
        *("assert_permutation_invariant", "assert_reads_order", "permutation_gap"),
        *("assert_position_table", "paired_order_accuracy", "paired_order_scores"),
    ],
    "orderguard_models.networks.positions": ["sinusoids"],
    "orderguard_models.training.direction": [],  # It is run with `python -m`.
}
"""The Python names that the user docs show. No other name is public."""
ONLY_RETURNED = ("LocalModel", "Classification", "Embedding", "Entity", "TaggedText", "Translation")
PAGES_OUTSIDE_OPENAPI = ("/", "/docs", "/openapi.json", "/metrics")
LABELS_WITH_FIXED_VALUES = {"check", "component", "direction", "result", "status", "trigger", "verdict"}


def describe():
    return python_names() | commands() | settings() | server()


def broken_promises(released, today):
    """One line for each thing that a program written against `released` would miss in `today`."""
    for owner, members in released.items():
        if owner not in today:
            yield f"{owner} is gone"
            continue
        for member, facts in members.items():
            if member not in today[owner]:
                yield f"{owner}: {member} is gone"
                continue
            for fact in facts:
                if fact != REQUIRED and fact not in today[owner][member]:
                    yield f"{owner}: {member} lost '{fact}'"
        for member, facts in today[owner].items():
            # An old caller never sends a new object, so that object may have required fields.
            parent = member.rpartition(".")[0]
            if REQUIRED in facts and REQUIRED not in members.get(member, ()) and parent in ("", *members):
                yield f"{owner}: {member} is newly required"


# Python


def python_names():
    found = {}
    for module_name, names in IN_THE_DOCS.items():
        module = import_module(module_name)
        found[module_name] = {}
        for name in names:
            value, owner = getattr(module, name), f"{module_name}.{name}"
            found[module_name][name] = _constant(value)
            if inspect.isclass(value):
                found |= _class(owner, value)
            elif inspect.isfunction(value):
                found[f"{owner}()"] = _parameters(value)
    return found | _returned_objects()


def _returned_objects():
    """The classes that callers are handed and never import, so they may move or be renamed."""
    from orderguard.testing import paired_order_scores

    with orderguard.load(STORED / "translator", threads=1) as model:
        report, profile = model.report, model.profile
    scores = paired_order_scores(str.upper, [("a b", "x", "b a", "y")])
    return {
        "orderguard.LocalModel.report": _attributes_within(type(report)),
        "orderguard.LocalModel.profile": {name: [] for name in _attributes(type(profile))},
        "orderguard.testing.paired_order_scores() result": _attributes_within(type(scores)),
    }


def _attributes_within(kind, prefix=""):
    """The attributes of a record and, by dotted path, those of the records in its fields."""
    found = {prefix + name: [] for name in _attributes(kind)}
    hints = typing.get_type_hints(kind)
    for name in _fields(kind):
        for inner in _records_in(hints[name]):
            found |= _attributes_within(inner, f"{prefix}{name}.")
    return found


def _records_in(hint):
    if arguments := typing.get_args(hint):
        return [record for argument in arguments for record in _records_in(argument)]
    return [hint] if inspect.isclass(hint) and _fields(hint) else []


def _constant(value):
    if isinstance(value, int | str):
        return [f"equals {value!r}"]
    if typing.get_origin(value) is typing.Literal:
        return [f"choice {choice}" for choice in typing.get_args(value)]
    if inspect.isclass(value) and issubclass(value, Exception):
        bases = [base.__name__ for base in value.__mro__[1:]]
        return [f"is a {base}" for base in bases if base in ("OrderguardError", "Exception")]
    return []


def _class(owner, kind):
    found = {owner: {name: [] for name in _attributes(kind)}}
    if not issubclass(kind, Exception) and kind.__name__ not in ONLY_RETURNED:
        found[f"{owner}()"] = _parameters(kind)
    for name in found[owner]:
        if not name.startswith("_") and inspect.isroutine(method := getattr(kind, name, None)):
            found[f"{owner}.{name}()"] = _parameters(method)
    return found


def _fields(kind):
    if issubclass(kind, BaseModel):
        return list(kind.model_fields)
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return list(getattr(kind, "_fields", ()))


def _attributes(kind):
    """Fields, methods, properties and what `__init__` sets. Nothing inherited from another library."""
    names = set(_fields(kind))
    for base in kind.__mro__:
        if base.__module__.partition(".")[0] in PACKAGES:
            names |= vars(base).keys()
            if inspect.isfunction(init := vars(base).get("__init__")):
                names |= {step.argval for step in dis.get_instructions(init) if step.opname == "STORE_ATTR"}
    protocols = {"__enter__", "__exit__", "__call__", "__iter__", "__len__"}
    return sorted(name for name in names - {"model_config"} if name in protocols or name[0] != "_")


def _parameters(function):
    found = {}
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(parameters):
        if each.kind is each.VAR_POSITIONAL:
            found["*"] = []
        elif each.kind is each.VAR_KEYWORD:
            found |= _keyword_options(function, each)
        else:
            facts = [] if each.kind is each.KEYWORD_ONLY else [f"position {place}"]
            facts += [] if each.kind is each.POSITIONAL_ONLY else ["keyword"]
            found[each.name] = facts + _default(each.default)
    return found


def _keyword_options(function, parameter):
    """The keys of `**options: Unpack[SomeTypedDict]`, described as if they were keyword arguments."""
    hint = parameter.annotation
    if isinstance(hint, str):
        hint = typing.get_type_hints(function)[parameter.name]
    if typing.get_origin(hint) is not typing.Unpack:
        return {"**": []}
    (options,) = typing.get_args(hint)
    return {
        name: ["keyword", *[REQUIRED] * (name in options.__required_keys__)]
        for name in options.__annotations__
    }


def _default(value):
    if value is inspect.Parameter.empty:
        return [REQUIRED]
    return [f"default {value!r}"] if isinstance(value, int | float | str | tuple | None) else []


# Commands and settings


def commands(words=()):
    """Reads `--help`, so that it does not matter how the commands are built."""
    result = run_command(*words, "--help")
    assert result.returncode == 0, result.stderr
    sections = dict(re.findall(r"^(\w+):\n((?: .*\n)+)", result.stdout, re.MULTILINE))
    entries = {
        title: [" ".join(entry.split()) for entry in re.split(r"^  (?=\S)", text, flags=re.MULTILINE)[1:]]
        for title, text in sections.items()
    }
    members = {}
    for place, entry in enumerate(entries.get("Arguments", ()), start=1):
        members[f"argument {place}"] = _help_facts(entry)
    for entry in entries.get("Options", ()):
        flags = re.match(r"-[\w-]+(?:(?:, | / )-[\w-]+)*", entry)[0]
        takes = "takes a value" if entry.removeprefix(flags).startswith(" <") else "switch"
        members |= {flag: [takes, *_help_facts(entry)] for flag in re.findall(r"-[\w-]+", flags)}
    members.pop("--help")
    names = [entry.split()[0] for entry in entries.get("Commands", ())]
    found = {" ".join(("$ orderguard", *words)): members | {name: [] for name in names}}
    with ThreadPoolExecutor(2) as pool:
        for described in pool.map(commands, [(*words, name) for name in names]):
            found |= described
    return found


def _help_facts(entry):
    choices = re.search(r"<([\w-]+(?:\|[\w-]+)+)>", entry)
    facts = [f"choice {choice}" for choice in choices[1].split("|")] if choices else []
    # A default in round brackets is prose, such as "(sized to the data)".
    facts += [f"default {value}" for value in re.findall(r"\[default: ([^(\];]+)[\];]", entry)]
    return facts + [REQUIRED] * bool(re.search(r"[\[ ]required\]", entry))


def settings():
    values = load_settings(["name=source"], environment={}).model_dump()
    tables = {"settings": values, "settings of one model": values.pop("models")["name"]}
    # The cache's default depends on the user, and the source is the one given above.
    return {
        owner: {
            name: [] if name in ("cache_dir", "source") else _default(value) for name, value in table.items()
        }
        for owner, table in tables.items()
    }


# Routes and metrics


def server():
    with serve_command(STORED / "classifier", STORED / "translator", "--threads", 1) as client:
        # Some series appear only after a request.
        for route in ("/v1/classify", "/v1/translate"):
            client.post(route, json={"text": "Ana sees Ben."}).raise_for_status()
        pages = {f"GET {path}": [] for path in PAGES_OUTSIDE_OPENAPI if client.get(path).is_success}
        return {"pages": pages} | _routes(client.get("/openapi.json").json()) | _metrics(client)


def _routes(document):
    found = {}
    schemas = document["components"]["schemas"]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            request, reply = {}, {}
            for each in operation.get("parameters", ()):
                request[f"{each['name']} in {each['in']}"] = [REQUIRED] * each.get("required", False)
            if body := operation.get("requestBody"):
                request["(body)"] = [*body["content"], *[REQUIRED] * body.get("required", False)]
                request |= _json_fields(_bodies(body), schemas, REQUIRED)
            for status, response in operation["responses"].items():
                if status.startswith("2"):
                    reply |= _json_fields(_bodies(response), schemas, "always")
            found[route] = request
            found[f"{route} reply"] = reply
    return found


def _bodies(message):
    return [content.get("schema", {}) for content in message.get("content", {}).values()]


def _json_fields(alternatives, schemas, mark, parents=()):
    """Every field by its dotted path, which passes through lists. `mark` goes on those that must be there."""
    objects = [
        form for each in alternatives for form in _forms(each, schemas, items=True) if "properties" in form
    ]
    found = {}
    for name in dict.fromkeys(name for each in objects for name in each["properties"]):
        fields = [each["properties"][name] for each in objects if name in each["properties"]]
        forms = [form for field in fields for form in _forms(field, schemas)]
        facts = [form["type"] for form in forms if form.get("type", "null") != "null"]
        facts += [f"choice {choice}" for form in forms for choice in form.get("enum", ())]
        facts += [f"choice {form['const']}" for form in forms if "const" in form]
        if mark == REQUIRED:
            facts += [fact for field in fields if "default" in field for fact in _default(field["default"])]
            facts += ["null" for form in forms if form.get("type") == "null"]
        facts += [mark] * all(name in each.get("required", ()) for each in objects)
        found[".".join((*parents, name))] = list(dict.fromkeys(facts))
        if name not in parents:  # A schema may refer to itself.
            found |= _json_fields(fields, schemas, mark, (*parents, name))
    return found


def _forms(schema, schemas, items=False):
    """The plain schemas behind references and unions, and with `items`, behind lists."""
    if "$ref" in schema:
        return _forms(schemas[schema["$ref"].rpartition("/")[2]], schemas, items)
    inner = [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())]
    if items and "items" in schema:
        inner.append(schema["items"])
    return [form for each in inner for form in _forms(each, schemas, items)] or [schema]


def _metrics(client):
    found = {}
    for family in text_string_to_metric_families(client.get("/metrics").text):
        if family.name.startswith("orderguard_") and not family.name.endswith("_created"):
            labels = {}
            for sample in family.samples:
                for label, value in sample.labels.items():
                    labels.setdefault(label, set()).update([value] * (label in LABELS_WITH_FIXED_VALUES))
            name = family.name + "_total" * (family.type == "counter")
            found[f"{family.type} {name}"] = {label: sorted(labels[label]) for label in sorted(labels)}
    return found
