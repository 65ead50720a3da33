"""One model at one moment: what health routes, metrics and the status page all read."""

from dataclasses import dataclass
from typing import Literal

from orderguard.audit.report import Report, Status
from orderguard.runtime import device_health
from orderguard.runtime.model import Model
from orderguard.runtime.remote import RemoteModel

State = Literal["loading", "auditing", "ready", "blocked"]
WORST_FIRST: tuple[Status, ...] = ("fail", "warn", "pass", "skipped")


@dataclass(frozen=True, kw_only=True)
class ModelStatus:
    name: str
    state: State
    model: Model | RemoteModel | None = None
    report: Report | None = None
    history: tuple[Report, ...] = ()
    """Recent reports, oldest first, without their curves and failing pairs."""
    stale: bool = False
    unfinished: str | None = None
    """Why the latest audit could not finish, if it could not."""
    change: str | None = None
    """When and how the model behind a URL last changed, if it has."""
    queue_depth: int = 0
    refusal: str | None = None
    """Why the latest swap was refused, if it was."""
    traffic_changed: tuple[bool, ...] = ()
    """For each of the latest sampled inputs, whether shuffling its words changed the answer."""

    @property
    def ready(self) -> bool:
        return self.state == "ready" and not (self.model and device_health.is_lost(self.model.provider))

    @property
    def checks(self) -> dict[str, Status]:
        """Each check's worst status over the components."""
        found = self.report.checks if self.report else []
        return {
            check.name: min(
                (other.status for other in found if other.name == check.name), key=WORST_FIRST.index
            )
            for check in found
        }

    @property
    def permutation_gaps(self) -> dict[str, float]:
        found = self.report.checks if self.report else []
        return {
            check.component: check.value
            for check in found
            if check.name == "permutation" and check.value is not None
        }

    @property
    def pair_accuracies(self) -> dict[str, float]:
        slices = self.report.probes.slices if self.report and self.report.probes else []
        return {part.name: part.pair_accuracy for part in slices}
