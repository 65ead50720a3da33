"""Unit tests for your own model. Nothing here imports ONNX Runtime or torch."""

from orderguard.testing.pairs import paired_order_accuracy, paired_order_scores
from orderguard.testing.permutation import assert_permutation_invariant, assert_reads_order, permutation_gap
from orderguard.testing.tables import assert_position_table

__all__ = [
    "assert_permutation_invariant",
    "assert_position_table",
    "assert_reads_order",
    "paired_order_accuracy",
    "paired_order_scores",
    "permutation_gap",
]
