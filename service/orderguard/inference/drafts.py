"""One text on its way through a translator: its jobs, and the translation that their results make."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.completeness import has_lost_its_words
from orderguard.documents.document import Document
from orderguard.documents.segments import Phrase, without_placeholders
from orderguard.errors import InvalidTextError
from orderguard.inference.batching import Job
from orderguard.inference.retries import Searches
from orderguard.inference.search import Hypothesis
from orderguard.types import FinishReason


@dataclass(slots=True)
class Draft:
    document: Document
    searches: Searches | None
    """None for a text that comes back as it is."""
    is_unread: bool
    """Whether that is because the model does not read its language."""
    _places: list[int] = field(default_factory=list)
    """The place of each job among the document's sentences. The others stay as they are."""
    _found: dict[int, Hypothesis] = field(default_factory=dict)

    def jobs(self, index: int, keeps: Callable[[str], bool]) -> Iterator[Job]:
        """A job for each sentence, unless `keeps` says that it needs no translation."""
        for place, sentence in enumerate(self.document):
            if not self.searches or keeps(sentence):
                continue
            job, model = self.searches.job(sentence), self.searches.prompt.model
            if (count := len(job.encoding.ids)) > (limit := model.profile.max_length):
                raise InvalidTextError(
                    index,
                    f"has {count} tokens, and {model.name} takes {limit}: shorten it, or turn `split` on",
                )
            self._places.append(place)
            yield job

    def take(self, results: Iterator[Hypothesis]) -> None:
        """Takes this text's results from those of the whole request."""
        self._found = dict(zip(self._places, results, strict=False))

    @property
    def finish_reason(self) -> FinishReason:
        """Known once `text` has been called."""
        if self.sentences_that_ended("length"):
            return "length"
        untranslated = self.is_unread or self.document.untranslated_lines
        return "incomplete" if untranslated or self.sentences_that_ended("incomplete") else "stop"

    def sentences_that_ended(self, reason: FinishReason) -> list[str]:
        """Their sources, with an ellipsis for protected text."""
        places = [place for place, found in self._found.items() if found.finish_reason == reason]
        sentences = self.document.sentences if places else []
        return [
            without_placeholders(sentences[at], "…") for at in places if not isinstance(sentences[at], Phrase)
        ]

    def text(self) -> str:
        return self._join(self._found)

    def alternatives(self, best: str) -> Iterator[str]:
        """The document with each sentence's second hypothesis, then its third, and so on, without repeats."""
        seen = {best}
        ranked = {
            place: [
                each for each in found.alternatives if each.finish_reason in ("stop", found.finish_reason)
            ]
            for place, found in self._found.items()
        }
        for rank in range(max(map(len, ranked.values()), default=0)):
            others = {place: own[rank] for place, own in ranked.items() if rank < len(own)}
            if (text := self._join(self._found | others)) not in seen:
                seen.add(text)
                yield text

    def _join(self, chosen: dict[int, Hypothesis]) -> str:
        texts = self.document.sentences
        for place, found in chosen.items():
            stop_if_cancelled()
            assert self.searches
            text = self.searches.text(found)
            # The source's own words are better than none.
            if not (found.finish_reason == "incomplete" and has_lost_its_words(texts[place], text)):
                texts[place] = text
        return self.document.join(texts)
