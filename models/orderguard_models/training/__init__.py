"""Trains our own networks on a table."""

from orderguard_models.training.fit import choose_device
from orderguard_models.training.options import Options
from orderguard_models.training.run import train

__all__ = ["Options", "choose_device", "train"]
