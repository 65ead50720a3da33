"""Does order last up to the limit that the model claims? Looks for two places that it cannot tell apart."""

from orderguard.audit.checks.length.decoder import decoder
from orderguard.audit.checks.length.encoder import encoder

__all__ = ["decoder", "encoder"]
