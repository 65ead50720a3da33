"""What an audit is asked to hold a model to."""

import shlex
from dataclasses import dataclass
from typing import Self

from orderguard.audit.checks.order_sensitivity import Texts
from orderguard.audit.probes import Probes, load_probes
from orderguard.audit.references import load_reference
from orderguard.audit.report import Report
from orderguard.runtime.manifest import Reference
from orderguard.runtime.remote import is_url
from orderguard.settings import URL_SETTINGS, ModelSettings, flag_of

GRAPH_SETTINGS = "precision", "pooling", "task", "tokenizer"
REPEATED_OPTIONS = (
    *GRAPH_SETTINGS,
    "max_length",
    "probes",
    "min_pair_accuracy",
    "require_probes",
    "reference",
    *URL_SETTINGS,
)


@dataclass(frozen=True, kw_only=True)
class AuditOptions:
    probes: Probes | None = None
    min_pair_accuracy: float | None = None
    require_probes: bool = False
    baseline: Report | None = None
    require_baseline: bool = True
    """Whether to fail if the baseline cannot be compared. A server's own was not asked for."""
    reference: Reference | None = None
    """The source checkpoint's answers, in place of those that the folder recorded."""
    texts: Texts | None = None
    command: str = ""
    """The `orderguard audit ...` line that repeats the run, without its seed."""

    @classmethod
    def from_settings(cls, settings: ModelSettings) -> Self:
        source = settings.source
        # A URL's query may hold a key.
        command = ["orderguard", "audit", source.partition("?")[0] if is_url(source) else source]
        for option in REPEATED_OPTIONS:
            value = getattr(settings, option)
            applies = option not in (GRAPH_SETTINGS if is_url(source) else URL_SETTINGS)
            if applies and value != ModelSettings.model_fields[option].default:
                command += [flag_of(option), *([] if value is True else [str(value)])]
        return cls(
            probes=load_probes(settings.probes) if settings.probes else None,
            min_pair_accuracy=settings.min_pair_accuracy,
            require_probes=settings.require_probes,
            reference=load_reference(settings.reference) if settings.reference else None,
            command=shlex.join(command),
        )
