"""What an evaluation finds, and its JSON form."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from orderguard.evaluation.dataset import Row
from orderguard.evaluation.measures import Interval
from orderguard.evaluation.tasks import Key


class Figure(NamedTuple):
    value: float
    interval: Interval
    rows: int


@dataclass(frozen=True, kw_only=True)
class Scored:
    """One model's results."""

    model: str
    dtype: str | None
    figures: dict[Key, Figure]
    answers: list[str | float]
    confusion: dict[str, dict[str, int]]
    """A classifier's count of rows, by the right label and then by its answer."""

    def as_json(self) -> dict[str, Any]:
        def nested(field: str) -> dict[str, Any]:
            tree: dict[str, Any] = {}
            for (metric, part), figure in self.figures.items():
                (tree.setdefault(metric, {}) if part else tree)[part or metric] = getattr(figure, field)
            return tree

        head = {"model": self.model, "dtype": self.dtype, "paired_accuracy": None, **nested("value")}
        return head | {"intervals": nested("interval"), "rows": nested("rows"), "confusion": self.confusion}


@dataclass(frozen=True, kw_only=True)
class Difference:
    metric: str
    part: str
    difference: float
    interval: Interval
    p: float
    beyond_chance: bool


@dataclass(frozen=True, kw_only=True)
class ChangedRow:
    line: int
    text: str
    expected: str
    before: str
    after: str


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A later model against the first."""

    baseline: str
    model: str
    differences: list[Difference]
    regression: bool
    changed: list[ChangedRow] | None
    """Those that were right come first. None where the answers are numbers."""
    neighbour_overlap: Figure | None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    data: str | None
    rows: list[Row]
    models: list[Scored]
    comparisons: list[Comparison]
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        comparisons = [
            asdict(each) | {"neighbour_overlap": each.neighbour_overlap and each.neighbour_overlap.value}
            for each in self.comparisons
        ]
        models = [model.as_json() for model in self.models]
        return {"data": self.data, "models": models, "comparisons": comparisons, "notes": self.notes}
