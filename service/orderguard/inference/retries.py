"""Checks each sentence's translation as its search ends, and tries again where something was left out."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain

from orderguard.documents.completeness import USUAL_SHARE, is_incomplete, length, parts_to_retry
from orderguard.documents.segments import Phrase
from orderguard.inference.batching import Job
from orderguard.inference.prompts import Prompt
from orderguard.inference.search import RETRY_BEAM_SIZE, Hypothesis, Search, new_search


class Searches:
    """Makes a sentence's first search. Any later ones are its successors, so the sentence stays one job.

    A failed batch runs a search again, so each review takes what it needs as arguments and changes nothing.
    """

    def __init__(self, prompt: Prompt, beam_size: int, max_tokens: int | None, *, retries: bool) -> None:
        self.prompt, self._beam_size, self._max_tokens, self._retries = prompt, beam_size, max_tokens, retries
        self._options = f"{beam_size} {max_tokens} {retries} {prompt.rules.model_dump_json()}"
        self._encode = lru_cache(1024)(prompt.encode)

    def fits(self, sentence: str) -> bool:
        return len(self._encode(sentence).ids) <= self.prompt.model.profile.max_length

    def job(self, sentence: str) -> Job:
        search, is_phrase = self._new_search(self._beam_size), isinstance(sentence, Phrase)
        search.review = None if is_phrase else partial(self._review, sentence)
        return Job(self._encode(str(sentence)), search, options=f"{is_phrase} {self._options}")

    def text(self, found: Hypothesis) -> str:
        if not found.parts:
            return self.prompt.decode(found.ids)
        texts = [self.text(part).strip() for part in found.parts]
        return "".join(text if text.endswith(tuple("。！？，；：")) else f"{text} " for text in texts).strip()

    def _review(self, sentence: str, found: Hypothesis) -> Hypothesis | Search:
        if found.finish_reason == "length":
            return found
        if self._retries and (parts := parts_to_retry(sentence, self.text(found))):
            return self._search(parts[0], partial(self._add_part, sentence, found, parts, ()))
        return self._widen(sentence, found)

    def _add_part(
        self,
        sentence: str,
        whole: Hypothesis,
        parts: list[str],
        done: tuple[Hypothesis, ...],
        found: Hypothesis,
    ) -> Hypothesis | Search:
        done = (*done, found)
        if len(done) < len(parts):
            return self._search(parts[len(done)], partial(self._add_part, sentence, whole, parts, done))
        joined = Hypothesis(list(chain(*(part.ids for part in done))), "stop", parts=done)
        ended = all(part.finish_reason == "stop" for part in done)
        # A whole sentence reads better than its parts, unless they show that it left something out.
        if not ended or length(self.text(whole)) >= USUAL_SHARE * length(self.text(joined)):
            return self._widen(sentence, whole)
        if any(map(is_incomplete, parts, map(self.text, done))):
            return self._try_beam(sentence, replace(joined, finish_reason="incomplete"))
        return joined

    def _widen(self, sentence: str, found: Hypothesis) -> Hypothesis | Search:
        if not is_incomplete(sentence, self.text(found)):
            return found
        found = replace(found, finish_reason="incomplete")
        return self._try_beam(sentence, found) if self._retries else found

    def _try_beam(self, sentence: str, best: Hypothesis) -> Search:
        size = max(self._beam_size, RETRY_BEAM_SIZE)
        return self._search(sentence, partial(self._choose, sentence, best), size)

    def _choose(self, sentence: str, best: Hypothesis, found: Hypothesis) -> Hypothesis:
        """The beam's first hypothesis that is complete, and no shorter than the best so far."""
        for each in (found, *found.alternatives):
            text = self.text(each)
            is_complete = each.finish_reason == "stop" and not is_incomplete(sentence, text)
            if is_complete and length(text) >= length(self.text(best)):
                return replace(each, alternatives=())
        return best

    def _search(
        self, text: str, review: Callable[[Hypothesis], Hypothesis | Search], beam_size: int | None = None
    ) -> Search:
        search = self._new_search(beam_size or self._beam_size)
        search.source, search.review = self.prompt.encode(text), review
        return search

    def _new_search(self, beam_size: int) -> Search:
        # The unknown token decodes to nothing, so the letter that it stands for would vanish.
        avoided = self.prompt.model.tokenizer.unknown_ids
        return new_search(
            self.prompt.rules, beam_size=beam_size, max_tokens=self._max_tokens, avoided=avoided
        )
