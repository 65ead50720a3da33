"""Fine-tunes a published classifier, reranker or bare encoder, with LoRA."""

from orderguard_models.tuning.run import Tuned, tune

__all__ = ["Tuned", "tune"]
