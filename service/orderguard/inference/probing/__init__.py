"""How the audit probes each task's models for word order."""

from orderguard.inference.probing.base import Probing
from orderguard.inference.probing.classification import ClassifierProbing
from orderguard.inference.probing.embedding import EmbedderProbing
from orderguard.inference.probing.tagging import TaggerProbing
from orderguard.inference.probing.translation import TranslatorProbing
from orderguard.runtime.profile import Profile
from orderguard.types import TaskName

PROBINGS: dict[TaskName, type[Probing]] = {
    "classification": ClassifierProbing,
    "tagging": TaggerProbing,
    "embedding": EmbedderProbing,
    "translation": TranslatorProbing,
}


def probing_of(profile: Profile) -> Probing:
    return PROBINGS[profile.task](profile)
