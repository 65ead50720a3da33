import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from orderguard.inference.ranking import best_tokens


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(9, 5000), st.integers(1, 9), st.integers(0, 99))
def test_the_best_tokens_are_those_of_a_full_sort(vocabulary, count, seed):
    scores = np.random.default_rng(seed).permutation(3 * vocabulary).reshape(3, -1).astype(np.float32)
    tokens, values = best_tokens(scores, count)
    assert tokens.tolist() == np.argsort(-scores)[:, :count].tolist()
    assert values.tolist() == (-np.sort(-scores)[:, :count]).tolist()
