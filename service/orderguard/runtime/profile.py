"""What a model does and how to call it: labels, limits, languages, and rules for decoding or pooling."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from orderguard.errors import InvalidInputError
from orderguard.settings import PoolingMode
from orderguard.types import Head, TaskName

LONGEST_BY_DEFAULT = 8192
"""Attention's memory grows with the square of the length: past this, one text takes tens of gigabytes."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Direction(Record):
    """A pair of languages, and the text that asks the model for it."""

    source: str
    target: str
    prefix: str = ""


class LanguageToken(Record):
    """One of a multilingual model's languages, any of which it translates into any other."""

    code: str
    id: int


class Generation(Record):
    start_id: int
    end_id: int
    max_tokens: PositiveInt
    """The most tokens that the decoder can write, the end token included."""
    default_tokens: PositiveInt | None = None
    """The limit when a request names none, if it is not `max_tokens`."""
    first_id: int | None = None
    forces_end: bool = False
    """Whether the last token within the limit is always the end token."""
    banned: tuple[tuple[int, ...], ...] = ()
    beam_size: PositiveInt = 1
    length_penalty: float = 1.0
    early_stopping: bool | Literal["never"] = False
    min_tokens: int = 0
    no_repeat_ngram_size: int = 0
    repetition_penalty: float = 1.0
    renormalizes: bool = False
    """Whether the tokens that the rules allow share the probability of those that they forbid."""

    @property
    def is_memoryless(self) -> bool:
        """Whether no rule depends on which tokens have been written."""
        phrases = any(len(tokens) > 1 for tokens in self.banned)
        return self.repetition_penalty == 1 and not (self.no_repeat_ngram_size or phrases)


class Layer(Record):
    """One of sentence-transformers' modules that act on the pooled vector."""

    kind: Literal["Dense", "LayerNorm", "Normalize"]
    width: PositiveInt | None = None
    """How many values a Dense layer gives."""
    activation: Literal["Identity", "Tanh", "ReLU", "GELU", "SiLU", "Sigmoid"] = "Identity"
    use_residual: bool = False
    tensors: dict[str, bytes] = Field({}, exclude=True, repr=False)
    """Flat float32 weights, under sentence-transformers' names. A built folder has a file for them."""


class Pooling(Record):
    """How an embedder makes one vector of a text, in sentence-transformers' terms."""

    modes: tuple[PoolingMode, ...] = ("mean",)
    """The vectors of several modes are concatenated."""
    layers: tuple[Layer, ...] = ()
    normalize: bool = False
    dimensions: PositiveInt | None = None
    """How many of the first values are kept, after normalising."""
    lowercase: bool = False
    prompts: dict[str, str] = {}
    default_prompt: str = ""
    include_prompt: bool = True


class Chat(Record):
    """A chat template that has been rendered with a gap for each text: 0 for the first, 1 for its pair."""

    single: tuple[str | int, ...] = ()
    pair: tuple[str | int, ...] = ()
    """Either is empty if the template has no place for such an input."""
    strips: bool = False
    """Whether it removes the white space around each text."""


class Template(Record):
    """What a model reads around a text: a prompt before it, or a chat that holds the prompt."""

    prompt: str = ""
    chat: Chat | None = None
    lowercase: bool = False


class Profile(Record):
    task: TaskName
    max_length: PositiveInt
    """The most input tokens, special tokens included."""
    pad_id: int
    labels: tuple[str, ...] = ()
    head: Head = "softmax"
    transformers_head: Head | None = None
    """What transformers' pipeline applies, where a CrossEncoder's files state a `head` of their own."""
    directions: tuple[Direction, ...] = ()
    languages: tuple[LanguageToken, ...] = ()
    generation: Generation | None = None
    pooling: Pooling | None = None
    templates: dict[str, Template] = {}
    """By the prompt's name; the default's is empty. An embedder with plain prompts has them in `pooling`."""

    def template(self, prompt_name: str | None = None) -> Template:
        if self.templates or not self.pooling:
            return self.templates.get(prompt_name or "", Template())
        prompt = self.pooling.prompts[prompt_name] if prompt_name else self.pooling.default_prompt
        return Template(prompt=prompt, lowercase=self.pooling.lowercase)

    @property
    def prefixes(self) -> list[str]:
        return [direction.prefix for direction in self.directions] or [""]

    @property
    def default_length(self) -> int:
        """The limit for a checkpoint or a foreign export when the user gives none."""
        return self.max_length if self.generation else min(self.max_length, LONGEST_BY_DEFAULT)

    def limited_to(self, max_length: int | None) -> "Profile":
        if max_length and max_length > self.max_length:
            raise InvalidInputError(
                f"max-length {max_length} is past the model's limit, {self.max_length} tokens"
            )
        return self.model_copy(update={"max_length": max_length or self.max_length})
