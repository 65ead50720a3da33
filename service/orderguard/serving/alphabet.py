"""Which characters a model's vocabulary has."""

from collections.abc import Callable
from functools import lru_cache
from weakref import WeakKeyDictionary, proxy

from orderguard.runtime.tokenizer import Tokenizer

REMEMBERED = 8192

_tests: WeakKeyDictionary[Tokenizer, Callable[[str], bool]] = WeakKeyDictionary()


def known_characters(tokenizer: Tokenizer) -> Callable[[str], bool]:
    if tokenizer not in _tests:
        # A strong reference would keep every swapped-out model's tokenizer alive.
        _tests[tokenizer] = lru_cache(REMEMBERED)(_test(proxy(tokenizer)))
    return _tests[tokenizer]


def _test(tokenizer: Tokenizer) -> Callable[[str], bool]:
    """An unknown character adds the unknown token to the special tokens that every text has."""
    unknown = tokenizer.special_ids - set(tokenizer.encode("").ids)
    return lambda character: unknown.isdisjoint(tokenizer.encode(character).ids)
