"""Vision and language models as ONNX graphs. They are audited on made-up inputs, and never served."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from orderguard.errors import InvalidInputError, ModelError
from orderguard.runtime.devices import Device
from orderguard.runtime.files import Files
from orderguard.runtime.foreign.bare import renamed, standard_names
from orderguard.runtime.foreign.graph import Graph

USUAL_SIDES = 224, 256, 384, 32, 64, 28, 128, 512, 518
"""The image sizes to try, if neither the graph nor its config.json gives one."""
TOKENS = 16

Feeds = dict[str, Any]


def takes_images(path: Path) -> bool:
    """Whether the graph's only input is [batch, channels, height, width], in either order of channels."""
    with suppress(Exception):  # Opening it as a text model says what is wrong with the file.
        graph = onnx.load(path, load_external_data=False).graph
        weights = {tensor.name for tensor in graph.initializer}
        return [len(one.type.tensor_type.shape.dim) for one in graph.input if one.name not in weights] == [4]
    return False


def open_graph(path: Path, device: Device) -> tuple[Graph, Files]:
    files = Files(path.parent)
    graph = Graph.read(files, path.name, device)
    names = standard_names([name for name, value in graph.inputs.items() if len(value.shape) == 2])
    if any(own != standard for own, standard in names.items()):
        del graph  # Two sessions would hold the weights twice.
        stand_ins: dict[str, bytes | None] = {path.name: renamed(files.read(path.name), names)}
        graph = Graph.read(Files(path.parent, stand_ins), path.name, device)
    return graph, files


def random_image(graph: Graph, config: dict[str, Any], rng: np.random.Generator) -> Feeds:
    """Noise, so that no two patches are alike."""
    [(name, value)] = graph.inputs.items()
    stated, channels = config.get("image_size"), config.get("num_channels", 3)
    for side in [stated] if stated else USUAL_SIDES:
        sides = np.broadcast_to(side, 2).tolist()
        shape = _filled(
            value.shape, [1, *sides, channels] if has_channels_last(graph) else [1, channels, *sides]
        )
        pixels = rng.integers(256, size=shape) if "int" in value.type else rng.normal(size=shape)
        try:
            graph.run({name: pixels}, [graph.output("logits")])
            return {name: pixels}
        except ModelError as error:
            refusal = error
    raise ModelError(f"cannot tell the images' size: set image_size in a config.json beside it ({refusal})")


def has_channels_last(graph: Graph) -> bool:
    [value] = graph.inputs.values()
    return value.shape[3] in (1, 3, 4)


def random_tokens(graph: Graph, rng: np.random.Generator) -> Feeds:
    """A row of different tokens, with no padding and an empty cache."""
    if "input_ids" not in graph.inputs or "int" not in graph.inputs["input_ids"].type:
        raise InvalidInputError(f"{graph.name} takes no token ids, as a language model does")
    rows, length = shape = _filled(graph.inputs["input_ids"].shape, [1, TOKENS])
    feeds: Feeds = {
        "input_ids": np.ones(shape),
        "attention_mask": np.ones(shape),
        "token_type_ids": np.zeros(shape),
        "position_ids": np.tile(np.arange(length), (rows, 1)),
        "use_cache_branch": [False],
    }
    for name, value in graph.inputs.items():
        if name.startswith("past"):
            feeds[name] = np.zeros(_filled(value.shape, [rows, 0, 0, 0, 0]))
    if unknown := [name for name in graph.inputs if name not in feeds]:
        raise ModelError(f"{graph.name} takes {', '.join(unknown)}, whose meaning is not known")
    # A vocabulary's first tokens are often reserved, and so nearly alike. The logits give its size.
    [output] = graph.run(feeds, [graph.output("logits")])
    try:
        graph.run(feeds | {"input_ids": np.full(shape, output.shape[-1] - 1)}, [graph.output("logits")])
        vocabulary = max(output.shape[-1], TOKENS)
    except ModelError:  # They were not logits.
        vocabulary = TOKENS
    ids = rng.choice(vocabulary, length, replace=length > vocabulary)
    return feeds | {"input_ids": np.tile(ids, (rows, 1))}


def _filled(shape: list[Any], usual: list[int]) -> list[int]:
    """The shape, with the usual size for each dynamic axis."""
    return [size if isinstance(size, int) else other for size, other in zip(shape, usual, strict=False)]
