"""The mistakes that converters and servers often make, made on purpose with a source checkpoint."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from orderguard.audit.mistakes import text_answers
from orderguard.errors import first_line
from orderguard.inference.tasks import task_of
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Template
from orderguard.runtime.remote import Input
from orderguard.types import Floats
from orderguard_models.readers import Checkpoint
from orderguard_models.references.source import SourceEngine

log = logging.getLogger(__name__)

POOLINGS = {
    "cls": "the first token (CLS) is pooled",
    "mean": "the mean of the tokens is pooled",
    "lasttoken": "the last token is pooled",
    "max": "the maximum over the tokens is pooled",
}
ROTARY_BASES = (10_000, 100_000, 1_000_000)
TABLE = re.compile(r"(position_embeddings|embed_positions|wpe)\.weight$")
FREQUENCIES = re.compile(r"inv_freq$")


class Variant(NamedTuple):
    cause: str
    detail: str
    model: Model
    network: Callable[[], AbstractContextManager[Any]] = nullcontext
    """Changes the source's network for as long as it is entered."""


def mistaken_answers(
    checkpoint: Checkpoint, source: Model, inputs: Sequence[Input]
) -> Iterator[tuple[str, str, Floats]]:
    """Each mistake's cause and detail, with the answers that it gives."""
    for cause, detail, model, network in (
        *_in_settings(source),
        *_in_inputs(checkpoint, source),
        *_in_network(checkpoint, source),
    ):
        try:
            with network():
                answers = text_answers(model, inputs)
        except Exception as error:  # Whatever the model's own code raises: then no server runs so either.
            log.debug("%s cannot run with %s: %s", source.name, cause, first_line(error))
        else:
            yield cause, detail, answers


def _in_settings(source: Model) -> Iterator[Variant]:
    def pooled(**changes: Any) -> Model:
        assert rules
        return replace(
            source, profile=source.profile.model_copy(update={"pooling": rules.model_copy(update=changes)})
        )

    if rules := source.profile.pooling:
        for mode, detail in POOLINGS.items():
            own = "+".join(rules.modes)
            yield Variant(
                "other pooling", f"{detail}, where the source's mode is {own}", pooled(modes=(mode,))
            )
    if (template := source.profile.template()).prompt or template.chat:
        bare = pooled(default_prompt="") if rules else source
        profile = bare.profile.model_copy(update={"templates": {"": Template(lowercase=template.lowercase)}})
        lost = (
            "the chat template is not applied"
            if template.chat
            else f"{template.prompt!r} does not come first"
        )
        yield Variant("no prompt", lost, replace(bare, profile=profile))


def _in_inputs(checkpoint: Checkpoint, source: Model) -> Iterator[Variant]:
    special = source.tokenizer.special_ids - source.tokenizer.unknown_ids

    def without(is_dropped: Callable[[int, Encoding], bool], row: Encoding) -> Encoding:
        kept = [at for at, token in enumerate(row.ids) if not (token in special and is_dropped(at, row))]
        return Encoding([row.ids[at] for at in kept], row.segments and [row.segments[at] for at in kept])

    def fed(edit: Callable[[Encoding], Encoding]) -> Model:
        return replace(source, engine=SourceEngine(checkpoint, edit))

    if task_of(source.profile).takes_pairs:
        unsegmented = fed(lambda row: Encoding(row.ids, row.segments and [0] * len(row.ids)))
        yield Variant("no segment ids", "both texts of a pair get token type 0", unsegmented)
    yield Variant("no special tokens", "none is added", fed(partial(without, lambda at, row: True)))
    is_last = partial(without, lambda at, row: at == len(row.ids) - 1)
    yield Variant("no special tokens", "the end token is not added", fed(is_last))


def _in_network(checkpoint: Checkpoint, source: Model) -> Iterator[Variant]:
    if (module := checkpoint.module) is None:
        return

    def variant(cause: str, detail: str, change: Callable[..., Any], *how: Any) -> Variant:
        return Variant(cause, detail, replace(source, engine=SourceEngine(checkpoint)), partial(change, *how))

    named = [*module.named_parameters(), *module.named_buffers()]
    tables, frequencies = (
        [each for name, each in named if kind.search(name)] for kind in (TABLE, FREQUENCIES)
    )
    if tables or frequencies:
        yield variant(
            "no positions", "every token has the same one", _changed, tables + frequencies, torch.zeros_like
        )
    for rows in (1, 2, -1, -2) if tables else ():
        detail = f"the position table is read {abs(rows)} {'late' if rows > 0 else 'early'}"
        yield variant(
            "shifted positions", detail, _changed, tables, partial(torch.roll, shifts=-rows, dims=0)
        )
    for base in ROTARY_BASES if frequencies else ():
        detail = f"the base of the rotary positions is {base}, with no scaling"
        yield variant("another rotary base", detail, _changed, frequencies, partial(_frequencies, base))
    if is_causal(checkpoint):
        yield variant("no causal mask", "tokens attend to later ones", _masked, module, False)
        yield variant("no sliding window", "every layer attends to the whole text", _masked, module, True)
    else:
        yield variant("a causal mask", "tokens attend only to earlier ones", _masked, module, True)
        yield variant("no sliding window", "every layer attends to the whole text", _masked, module, False)


def is_causal(checkpoint: Checkpoint) -> bool:
    """Whether all its attention is. A translator's or a BART classifier's encoder reads both ways."""
    modules = checkpoint.module.modules() if checkpoint.module else ()
    flags = [vars(module)["is_causal"] for module in modules if "is_causal" in vars(module)]
    return bool(flags) and all(flags) and not checkpoint.profile.generation


def _frequencies(base: float, like: Tensor) -> Tensor:
    return torch.pow(base, -torch.arange(len(like), dtype=like.dtype) / len(like))


@contextmanager
def _changed(tensors: Sequence[Tensor], change: Callable[[Tensor], Tensor]) -> Iterator[None]:
    originals = [tensor.data for tensor in tensors]
    try:
        for tensor in tensors:
            tensor.data = change(tensor.data)
        yield
    finally:
        for tensor, original in zip(tensors, originals, strict=True):
            tensor.data = original


def _masked(module: nn.Module, causal: bool) -> AbstractContextManager[Any]:
    """transformers gives a mask with four axes to every layer as it is."""

    def with_mask(_: nn.Module, arguments: Any, keywords: dict[str, Any]) -> Any:
        tokens = (arguments[0] if arguments else keywords["input_ids"]).shape[1]
        future = torch.full((1, 1, tokens, tokens), torch.finfo(torch.float32).min).triu(1)
        return arguments, keywords | {"attention_mask": future if causal else torch.zeros_like(future)}

    # A head may read the mask too, so only the network under it gets this one.
    base = next((part.base_model for part in module.modules() if isinstance(part, PreTrainedModel)), module)
    return base.register_forward_pre_hook(with_mask, with_kwargs=True)
