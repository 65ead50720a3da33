"""Makes one vector of a text's hidden states, as sentence-transformers does."""

from typing import Any

import numpy as np

from orderguard.runtime.model import Model
from orderguard.runtime.profile import Pooling, PoolingMode, Profile
from orderguard.types import Floats


def pooling_of(profile: Profile) -> Pooling:
    assert profile.pooling
    return profile.pooling


def with_prompt(rules: Pooling, prompt: str, text: str) -> str:
    return (prompt + text).lower() if rules.lowercase else prompt + text


def prompt_tokens(model: Model, prompt: str) -> int:
    """How many of a text's first tokens are left out of its vector."""
    rules = pooling_of(model.profile)
    if rules.include_prompt or not prompt:
        return 0
    ids = model.tokenizer.encode(with_prompt(rules, prompt, "")).ids
    return len(ids) - (ids[-1] in model.tokenizer.special_ids)


def pool(rules: Pooling, states: Floats, skip: int = 0) -> Floats:
    """One vector from a text's [tokens, width]. Some foreign graphs have pooled it already."""
    if states.ndim == 1:
        return states
    skip = min(skip, len(states) - 1)
    tokens = states[skip:]

    def pooled(mode: PoolingMode) -> Any:
        if mode in ("cls", "lasttoken"):
            return tokens[0 if mode == "cls" else -1]
        if mode == "max":
            return tokens.max(axis=0)
        if mode == "weightedmean":
            return np.average(tokens, axis=0, weights=np.arange(skip, len(states), dtype=np.float32) + 1)
        return tokens.sum(axis=0) / len(tokens) ** (1 if mode == "mean" else 0.5)

    return np.concatenate([pooled(mode) for mode in rules.modes])


def unit(vector: Floats) -> Floats:
    return vector / max(float(np.sqrt(np.square(vector).sum())), 1e-12)
