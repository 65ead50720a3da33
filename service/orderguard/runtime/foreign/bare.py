"""Opens an .onnx file from someone's own module, with no config.json, and any names for its inputs."""

import json
import logging
import re
from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import onnx_ir as ir

from orderguard.errors import ModelError
from orderguard.runtime import sentence_pieces
from orderguard.runtime.config import LENGTH_KEYS, UNSTATED_LENGTH, Config
from orderguard.runtime.devices import Device
from orderguard.runtime.engine import Encoding
from orderguard.runtime.files import Files
from orderguard.runtime.foreign.encoder import INPUTS, GraphEncoder
from orderguard.runtime.foreign.graph import Graph
from orderguard.runtime.tokenizer import Tokenizer, load_tokenizer
from orderguard.runtime.vocabularies import SETTINGS, find_pad_id
from orderguard.types import Precision, TaskName

log = logging.getLogger(__name__)

INPUT_NAMES = {
    "attention_mask": r"(?!.*pad).*mask",
    "token_type_ids": r".*(type|segment)",
    "position_ids": r"pos(ition)?s?(_|$)",
}
"""How people name the optional inputs. A padding mask is left out, as torch's is 1 where ours is 0."""
TRIAL_TOKENS = 7
RECIPE = "docs/models.md#a-bare-onnx-file"


@dataclass(frozen=True)
class Bare:
    config: Config
    tokenizer: Tokenizer
    engine: GraphEncoder
    precision: Precision


def open_bare(
    path: Path, device: Device, *, task: TaskName | None, tokenizer: Path | None, max_length: int | None
) -> Bare:
    """Works out what config.json would say. Raises one ModelError for all that is missing."""
    folder = path.parent.parent if path.parent.name == "onnx" else path.parent
    files, name, missing = Files(folder), path.relative_to(folder).as_posix(), []
    values = files.json("config.json")
    if not (task or values.get("architectures")):
        missing.append("give --task classification, embedding or tagging")
    tokenizer_files = _tokenizer_files(tokenizer or folder)
    try:
        reader = load_tokenizer(tokenizer_files)
    except ModelError as error:
        missing.append(f"give --tokenizer a tokenizer's file, folder or hub id ({error})")
    try:
        graph = Graph.read(files, name, device)
    except ModelError as error:
        missing.append(str(error))
    else:
        names = standard_names(list(graph.inputs))
        missing += _input_faults(graph, names)
    if missing:
        listed = "; ".join(f"({number}) {fault}" for number, fault in enumerate(missing, 1))
        raise ModelError(f"cannot use {path} yet: {listed}. See {RECIPE}")

    if any(own != standard for own, standard in names.items()):
        edited = Files(folder, {name: renamed(files.read(name), names)})
        del graph  # Two sessions would hold the weights twice.
        graph = Graph.read(edited, name, device)
    values.setdefault("pad_token_id", find_pad_id(tokenizer_files, reader.vocabulary()))
    settings = tokenizer_files.json(SETTINGS)

    def config() -> Config:
        files.stand_ins |= {
            "config.json": json.dumps(values).encode(),
            SETTINGS: json.dumps(settings).encode(),
        }
        return Config(files)

    stated = config()
    engine = GraphEncoder(graph, stated.pad_id, stated.first_position)
    if not any(key in values for key in LENGTH_KEYS):
        usual = settings.pop("model_max_length", None) or UNSTATED_LENGTH
        values[LENGTH_KEYS[0]] = max_length or _longest(engine, usual if usual < 10**6 else UNSTATED_LENGTH)
    if task:  # Without one, the width of a hidden state would read as a count of labels.
        values.setdefault("num_labels", _width(engine))
    files.hashes |= {f"tokenizer/{name}": digest for name, digest in tokenizer_files.hashes.items()}
    return Bare(config(), reader, engine, graph.precision)


def _tokenizer_files(path: Path) -> Files:
    """A tokenizer's folder. A file that was named stands under its usual name, and hides its rivals."""
    if not path.is_file():
        return Files(path)
    pieces = sentence_pieces.NAMES
    usual = {".txt": "vocab.txt", ".model": pieces[0], ".spm": pieces[0]}.get(path.suffix, "tokenizer.json")
    if path.name in ("vocab.json", "merges.txt", SETTINGS):
        return Files(path.parent)
    rivals: dict[str, bytes | None] = dict.fromkeys(["tokenizer.json", "vocab.txt", "source.spm", *pieces])
    return Files(path.parent, rivals | {usual: Files(path.parent).read(path.name)})


def standard_names(inputs: list[str]) -> dict[str, str]:
    """The usual name of each input whose meaning is plain. The first of the others holds the token ids."""
    names = {name: name for name in inputs if name in INPUTS}
    for standard, pattern in [*INPUT_NAMES.items(), ("input_ids", r"(?!.*(mask|len))")]:
        alike = [name for name in inputs if name not in names and re.match(pattern, name, re.IGNORECASE)]
        if alike and standard not in names.values():
            names[alike[0]] = standard
    return names


def _input_faults(graph: Graph, names: dict[str, str]) -> list[str]:
    faults = []
    if unknown := [name for name in graph.inputs if name not in names]:
        faults.append(
            f"it takes {', '.join(unknown)}, whose meaning is not known: wrap the module to take "
            "input_ids and perhaps attention_mask (1 at real tokens), token_type_ids and position_ids"
        )
    ids = next((graph.inputs[name] for name in names if names[name] == "input_ids"), None)
    if ids is None or "int" not in ids.type:
        faults.append("it takes no token ids, as whole numbers: export the embedding layer with it")
    elif ids.shape and (len(ids.shape) != 2 or any(isinstance(size, int) for size in ids.shape)):
        faults.append(f"its ids have the shape {ids.shape}: export it with two dynamic axes, [batch, tokens]")
    return faults


def renamed(content: bytes, names: dict[str, str]) -> bytes:
    model = ir.from_proto(onnx.load_model_from_string(content))
    for value in model.graph.inputs:
        value.name = names.get(value.name or "", value.name)
    return bytes(ir.to_proto(model).SerializeToString())


def _output(engine: GraphEncoder, tokens: int) -> Any:
    try:
        return engine.run([Encoding([1 + at % TRIAL_TOKENS for at in range(tokens)])])[0]
    except ModelError:
        return None


def _width(engine: GraphEncoder) -> int | None:
    """The count of the output's last axis. A graph that cannot run is left for the audit to explain."""
    output = _output(engine, TRIAL_TOKENS)
    return int(output.shape[-1]) if output is not None else ([None, *engine.traits.output_shape][-1] or 2)


def _longest(engine: GraphEncoder, limit: int) -> int:
    """The most tokens that the graph runs on, up to the limit: its position table may be shorter."""
    if _output(engine, limit) is not None or _output(engine, TRIAL_TOKENS) is None:
        return limit
    longest = (
        bisect_left(range(limit), True, TRIAL_TOKENS, key=lambda count: _output(engine, count) is None) - 1
    )
    log.info("%s runs on at most %d tokens, which is taken as its limit", engine.graph.name, longest)
    return longest
