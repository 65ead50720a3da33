"""A translation request: from texts to jobs, and from their results back to texts."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from orderguard.errors import InvalidInputError, InvalidTextError
from orderguard.runtime.model import Model
from orderguard.serving.alphabet import known_characters
from orderguard.serving.batches import Job
from orderguard.serving.directions import choose_direction
from orderguard.serving.search import Hypothesis
from orderguard.settings import ModelOptions
from orderguard.text.documents import split_document
from orderguard.types import TextFormat, Translation


@dataclass(frozen=True, kw_only=True)
class TranslateRequest:
    texts: Sequence[str]
    model: str | None = None
    source: str | None = None
    target: str | None = None
    beam_size: int | None = None
    max_tokens: int | None = None
    """For each sentence."""
    split: bool = True
    format: TextFormat = "text"


class Translating:
    def __init__(self, request: TranslateRequest, model: Model, settings: ModelOptions) -> None:
        self._model = model
        direction, rules, limit = (
            choose_direction(model, request.source, request.target),
            model.generation,
            model.profile.max_length,
        )
        beam_size = (
            _within("beam_size", request.beam_size, settings.max_beam_size)
            or settings.beam_size
            or rules.beam_size
        )
        max_tokens = (
            _within("max_tokens", request.max_tokens, rules.max_tokens)
            or rules.default_tokens
            or rules.max_tokens
        )
        encode = functools.cache(lambda sentence: model.tokenizer.encode(direction.prefix + sentence))
        self._documents = [
            split_document(
                text,
                format=request.format,
                language=direction.source or None,
                fits=lambda sentence: len(encode(sentence).ids) <= limit,
                knows=known_characters(model.tokenizer),
                split=request.split,
            )
            for text in request.texts
        ]
        self.jobs = []
        for index, document in enumerate(self._documents):
            for row in map(encode, document.sentences):
                if len(row.ids) > limit:
                    raise InvalidTextError(
                        index,
                        f"has {len(row.ids)} tokens, and {model.name} takes {limit}: "
                        "shorten it, or let `split` be true",
                    )
                self.jobs.append(Job(row, beam_size, max_tokens))

    def answers(self, results: Sequence[Hypothesis]) -> list[Translation]:
        remaining = iter(results)
        translations = []
        for document in self._documents:
            sentences = [next(remaining) for _ in document.sentences]
            text = document.join([self._model.tokenizer.decode(sentence.ids) for sentence in sentences])
            cut = any(sentence.finish_reason == "length" for sentence in sentences)
            translations.append(Translation(text, "length" if cut else "stop"))
        return translations


def _within(name: str, value: int | None, most: int) -> int | None:
    if value is not None and not 1 <= value <= most:
        raise InvalidInputError(f"`{name}` must be from 1 to {most} for this model, not {value}")
    return value
