"""A model behind another server's URL. It offers only answers to texts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from orderguard.errors import InvalidInputError, ModelError
from orderguard.runtime.files import sha256
from orderguard.runtime.profile import LONGEST_BY_DEFAULT, Direction, Pooling, Profile
from orderguard.runtime.remote.client import Client, RefusedError, ServerError
from orderguard.runtime.remote.protocols import Input, find_protocol
from orderguard.settings import ModelSettings, server_key
from orderguard.types import Floats

MAX_TEXTS, MAX_CHARACTERS = 32, 40_000
"""What one request holds. The first is text-embeddings-inference's default limit."""
TARGETS = ("es", "de", "fr")
"""The languages to try, in turn, on a translator for which none is named."""
FIRST_TEXTS = ("Who bit the man?", "The dog bit the man.")


class RemoteModel:
    """Making one sends a first request, to learn the model's labels or its width.

    It is for one thread. A server that gives no usable reply raises ServerError.
    """

    kind, precision = "remote", "unknown"

    def __init__(
        self,
        url: str,
        *,
        name: str | None = None,
        model: str | None = None,
        protocol: str | None = None,
        key: str | None = None,
        source: str | None = None,
        target: str | None = None,
        max_length: int | None = None,
    ) -> None:
        """`model` is the server's own name for it. `source` and `target` are a translator's languages."""
        self.client = Client(url, key)
        self.name, self.protocol = name or self.client.url, find_protocol(self.client.path, protocol)
        self.served_name = model or ""
        """What the server calls the model, if it says."""
        self.revision = ""
        """Tells apart two models that the route has served, for a caller that saw it change."""
        self._fields: dict[str, str] = {"model": model} if model else {}
        self.profile = Profile(task=self.protocol.task, max_length=max_length or LONGEST_BY_DEFAULT, pad_id=0)
        self._labels: list[str] = []
        if self.protocol.takes_languages:
            self._fields |= {"api_key": key} if key else {}
            direction = self._find_direction(source or "en", [target] if target else TARGETS)
            self._describe(directions=(direction,))
        elif source or target:
            raise InvalidInputError("--source and --target are only for a translator")
        elif self.protocol.gives_vectors:
            self._request([(FIRST_TEXTS[0], None)])
            self._describe(pooling=Pooling())
        else:
            self._labels = sorted(self._request([FIRST_TEXTS])[0])
            self._describe(labels=tuple(map(self.client.quote, self._labels)), head="identity")

    @classmethod
    def from_settings(cls, settings: ModelSettings, name: str | None = None) -> Self:
        return cls(
            settings.source,
            name=name,
            model=settings.model,
            protocol=settings.protocol,
            key=server_key(settings.server_key_file),
            source=settings.source_language,
            target=settings.target_language,
            max_length=settings.max_length,
        )

    @property
    def provider(self) -> str:
        return self.protocol.name

    @property
    def digest(self) -> str:
        """Identifies the route and what it says that it serves. The weights cannot be seen."""
        described = [self.client.url, self.served_name, self.revision, self.profile.model_dump_json()]
        return f"sha256:{sha256(' '.join(described).encode())}"

    def scores(self, inputs: Sequence[Input]) -> Floats:
        """A row for each input: its vector, or a score for each of the profile's labels."""
        answers = self._answers(inputs)
        try:
            if self._labels:
                answers = [[answer[label] for label in self._labels] for answer in answers]
            rows = np.array(answers, np.float64)
        except (KeyError, TypeError, ValueError, OverflowError):
            rows = np.empty(0)
        if rows.ndim != 2 or not rows.size:
            raise ServerError(f"{self.client.url} did not give the same count of numbers for every text")
        if not np.isfinite(rows).all():
            raise ModelError("the server answers with NaN, infinity or null in place of a number")
        return rows

    def translations(self, texts: Sequence[str]) -> list[str]:
        answers = self._answers([(text, None) for text in texts])
        if not all(isinstance(answer, str) for answer in answers):
            raise ServerError(f"{self.client.url} gave a translation that is not text")
        return answers

    def _describe(self, **facts: Any) -> None:
        self.profile = self.profile.model_copy(update=facts)

    def _find_direction(self, source: str, targets: Sequence[str]) -> Direction:
        for target in targets:
            self._fields |= {"source": source, "target": target}
            try:
                self.translations(FIRST_TEXTS[:1])
                return Direction(source=source, target=target)
            except RefusedError as error:
                refusal = error
        raise ServerError(f"{refusal}. Name its languages with --source and --target")

    def _answers(self, inputs: Sequence[Input]) -> list[Any]:
        answers: dict[int, Any] = {}
        for batch in self._batches(inputs):
            answers.update(zip(batch, self._request([inputs[index] for index in batch]), strict=True))
        return [answers[index] for index in range(len(inputs))]

    def _batches(self, inputs: Sequence[Input]) -> Iterator[list[int]]:
        groups = defaultdict(list)
        for index, (text, _) in enumerate(inputs):
            groups[text if self.protocol.one_query else ""].append(index)
        for group in groups.values():
            batch: list[int] = []
            characters = 0
            for index in group:
                size = sum(len(text or "") for text in inputs[index])
                if batch and (len(batch) == MAX_TEXTS or characters + size > MAX_CHARACTERS):
                    yield batch
                    batch, characters = [], 0
                batch.append(index)
                characters += size
            yield batch

    def _request(self, inputs: Sequence[Input]) -> list[Any]:
        reply = self.client.post(self.protocol.body(inputs) | self._fields)
        try:
            answers = self.protocol.read(reply)
            is_whole = isinstance(answers, list) and len(answers) == len(inputs)
        except (KeyError, TypeError):
            is_whole = False
        if not is_whole:
            raise ServerError(
                f"{self.client.url} did not give one answer for each of {len(inputs)} texts, in the form of "
                f"the {self.protocol.name} protocol: {self.client.quote(str(reply))}"
            )
        if isinstance(reply, dict) and isinstance(reply.get("model"), str):
            self.served_name = self.client.quote(reply["model"])
        return answers
