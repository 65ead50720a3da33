"""Fits a narrow stand-in for a translator's output layer, on text that the model itself writes.

It has only to rank the best token among its first few dozen, which are then scored in full.
"""

import numpy as np

from orderguard.audit.checks.reference import misses
from orderguard.runtime.model import Model
from orderguard.types import Floats
from orderguard_models.export.samples import STEPS, noisy_batches, writing_samples
from orderguard_models.spec import Linear, Shortlist

SIZE = 48
WIDTH_SHARE = 3 / 8
LEAST_VOCABULARY = 16_000
"""The smallest vocabulary. Below it, choosing would cost what the sketch saves."""
FITTING_BATCHES, TRIAL_BATCHES = 8, 3
MOST_MISSES = 0.01
"""The largest share of missed steps. int8 rounding in the whole layer changes nearly as many."""
SHRINKAGE = 0.1
OPTIMISM = 0.35
"""The cosine assumed between the parts of a token and of a hidden state that the sketch leaves out."""


def fit_shortlist(output: Linear, exact: Model, source_vocabulary: int) -> Shortlist | None:
    """A shortlist for the smoothed output layer, unless it would not pay or the rules might ban it all."""
    rules = exact.generation
    if len(output.weight) < LEAST_VOCABULARY or not rules.is_memoryless or len(rules.banned) > SIZE // 4:
        return None
    if exact.profile.languages:
        return None  # A trial could pass on average, and still miss often in some of a hundred languages.
    assert output.smoothing
    batches = noisy_batches(exact, source_vocabulary, FITTING_BATCHES, seed=0)
    hidden, candidates = writing_samples(exact, batches)
    appearances = np.bincount(candidates.ravel(), minlength=len(output.weight))
    smoothed = (hidden - output.smoothing.centre) * output.smoothing.factors
    return Shortlist(*_narrowed(output, smoothed, np.sqrt(appearances + 0.1, dtype=np.float32)), SIZE)


def miss_rate(built: Model, source_vocabulary: int) -> float:
    """The share of steps that the finished graph misses, on texts that the fit did not see."""
    batches = noisy_batches(built, source_vocabulary, TRIAL_BATCHES, seed=1)
    return float(np.mean([missed for rows in batches for missed in misses(built, rows, STEPS)]))


def _narrowed(output: Linear, hidden: Floats, importance: Floats) -> tuple[Linear, Linear]:
    """Two layers whose product is nearest to the output layer, for these states and the likelier tokens."""
    assert output.bias is not None
    centre, covariance = hidden.mean(axis=0), np.cov(hidden.T)
    covariance += SHRINKAGE * (np.diag(covariance.diagonal()) - covariance)
    covariance += np.eye(len(centre)) * (1e-6 * covariance.diagonal().mean() + 1e-12)
    colouring = np.linalg.cholesky(covariance).astype(np.float32)
    # What all tokens share cannot change their order.
    tokens = (output.weight - importance @ output.weight / importance.sum()) @ colouring
    directions = np.linalg.eigh((tokens.T * importance) @ tokens)[1][:, ::-1].copy()
    kept, dropped = np.split(directions, [round(len(centre) * WIDTH_SHARE)], axis=1)
    sketch = np.linalg.solve(colouring.T, kept).T
    doubt = OPTIMISM * dropped.shape[1] ** 0.5 * np.linalg.norm(tokens @ dropped, axis=1)
    usual = output.weight @ centre + output.bias
    return Linear(sketch, -sketch @ centre), Linear(tokens @ kept, usual + doubt)
