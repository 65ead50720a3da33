"""Audits an exported vision or language model with the shuffle test of `orderguard.testing`.

It reads the first attention, where rounding has not built up and a causal mask tells no order yet.
"""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from orderguard.audit.report import Check, Host, Report
from orderguard.audit.verdict import diagnose, verdict
from orderguard.runtime.devices import Device, cpu_name
from orderguard.runtime.foreign import Graph, unserved
from orderguard.runtime.foreign.hooks import output_name
from orderguard.testing import permutation_gap
from orderguard.types import Floats, Precision

ROUNDING: dict[Precision, float] = {"fp32": 1e-5, "fp16": 4e-3, "int8": 2e-2}
"""The most that rounding alone moves the first attention, as a share of its largest value."""
MOVED_OUTPUT: dict[Precision, float] = {"fp32": 1e-3, "fp16": 0.05, "int8": 0.5}
UNCHECKED = ["positions that are distinct but wrong, or lost only in part", "padding, batches and the cache"]
ATTENDED = [output_name("attended")]

_check = partial(Check, name="permutation", component="model", status="pass")


def audit_graph(path: Path, device: Device, *, is_language_model: bool, seed: int, command: str) -> Report:
    started, rng = time.monotonic(), np.random.default_rng(seed)
    graph, files = unserved.open_graph(path, device)
    if is_language_model:
        shuffle, feeds = _shuffle_tokens, unserved.random_tokens(graph, rng)
    else:
        shuffle, feeds = _shuffle_patches, unserved.random_image(graph, files.json("config.json"), rng)
    if "attended" in graph.hooks:
        check = shuffle(graph, feeds, seed)
    else:
        check = _check(detail="").warning("could not decide: no attention was found in the graph")
    command, version = f"{command} --seed {seed}", onnxruntime.__version__
    return Report(
        model=path.name,
        digest=files.digest,
        verdict=verdict([check]),
        seed=seed,
        diagnosis=diagnose([check], command),
        command=command,
        trigger="manual",
        finished_at=datetime.now(UTC),
        duration_seconds=time.monotonic() - started,
        host=Host(
            provider=device.provider, precision=graph.precision, cpu=cpu_name(), runtime_version=version
        ),
        checks=[check],
        unchecked=UNCHECKED,
    )


def _shuffle_patches(graph: Graph, feeds: unserved.Feeds, seed: int) -> Check:
    [(name, image)], axes = feeds.items(), (0, 2, 3, 1) if unserved.has_channels_last(graph) else (0, 1, 2, 3)
    image = image.transpose(np.argsort(axes))

    def run(outputs: list[str], pixels: Floats) -> Any:
        return graph.run({name: pixels.transpose(axes)}, outputs)[0]

    def sorted_states(pixels: Floats) -> Floats:
        """Sorting undoes a blind model's shuffle, wherever its windows and its own tokens put the patches."""
        states = run(ATTENDED, pixels)
        return np.sort(states.reshape(-1, states.shape[-1]), axis=0)

    (rows, _, height, width), states = image.shape, len(sorted_states(image))
    sizes = (size for size in range(1, height + 1) if not (height % size or width % size))
    patch = next((size for size in sizes if rows * height * width <= states * size**2), height)
    gap = partial(_gap, x=image, patch_size=patch, seed=seed)
    return _judge(
        graph,
        gap(sorted_states),
        lambda: gap(partial(run, [graph.output("logits")])),
        f"shuffling its {patch}-pixel patches moves its first attention",
        [f"an image of noise, {height} by {width}", "the same patches in another order"],
    )


def _shuffle_tokens(graph: Graph, feeds: unserved.Feeds, seed: int) -> Check:
    rows, length = feeds["input_ids"].shape

    def last_state(ids: Floats) -> Any:
        [states] = graph.run(feeds | {"input_ids": np.tile(ids, (rows, 1))}, ATTENDED)
        return states.reshape(-1, states.shape[-1])[-1]

    def reversed_positions() -> float:
        runs = [feeds, feeds | {"position_ids": feeds["position_ids"][:, ::-1]}]
        plain, other = (graph.run(each, [graph.output("logits")])[0] for each in runs)
        return float(np.abs(plain - other).max() / np.abs(plain).max())

    ids = feeds["input_ids"][0]
    return _judge(
        graph,
        _gap(last_state, ids, axis=0, seed=seed),
        reversed_positions,
        f"shuffling the {length - 2} tokens before the last moves that token's first attention",
        [f"ids {each.tolist()}" for each in (ids, np.r_[ids[0], np.roll(ids[1:-1], 1), ids[-1]])],
    )


def _gap(read: Callable[[Floats], Floats], x: Floats, **options: Any) -> float:
    return permutation_gap(read, x, **options) / float(np.abs(read(x)).max())


def _judge(graph: Graph, gap: float, later: Callable[[], float], moved: str, inputs: list[str]) -> Check:
    """`later` measures how far order moves the output, in a way that only positions can."""
    detail = f"{moved} by {gap:.2g} of its size"
    check = _check(value=gap, threshold=ROUNDING[graph.precision], detail=detail)
    if gap > ROUNDING[graph.precision]:
        return check
    if gap > ROUNDING["fp32"]:
        return check.warning(f"could not decide: {detail}, as rounding can", "Audit the fp32 graph.")
    if not later() <= MOVED_OUTPUT[graph.precision]:
        advice = "Positions may enter in a later layer, where they cannot be told from other causes."
        return check.warning(f"could not decide: {detail}, yet order moves the output", advice)
    advice = "Its positions are missing or all alike. Check that they are added, and export it again."
    return check.failing(f"the model is order-blind: {detail}", advice, inputs)
