"""Paired-order probes: the same words in two orders, with opposite right answers.

Nothing imported here needs ONNX Runtime, so a trainer can score its own network.
"""

from orderguard.audit.probes.choose import choose_probes, sample_sentences
from orderguard.audit.probes.files import load_probes, parse_probes, probe_file
from orderguard.audit.probes.pairs import Pair, Probes, Side
from orderguard.audit.probes.scoring import score_answers, score_logits, score_translations

__all__ = [
    "Pair",
    "Probes",
    "Side",
    "choose_probes",
    "load_probes",
    "parse_probes",
    "probe_file",
    "sample_sentences",
    "score_answers",
    "score_logits",
    "score_translations",
]
