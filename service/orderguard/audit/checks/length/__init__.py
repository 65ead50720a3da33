"""Checks that order lasts up to the model's length limit, by looking for two positions that collide."""

from orderguard.audit.checks.length.decoder import decoder
from orderguard.audit.checks.length.encoder import encoder

__all__ = ["decoder", "encoder"]
