"""An evaluation for a terminal, or as a self-contained HTML page."""

from collections.abc import Iterator

from jinja2 import PackageLoader
from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from orderguard.audit.render import environment, printable
from orderguard.evaluation.results import Comparison, Difference, Evaluation, Figure
from orderguard.evaluation.tasks import Key

TITLES = {"bleu": "BLEU", "chrf": "chrF", "spearman": "Spearman", "f1": "F1"}
ROWS_SHOWN = 5


def title(key: Key) -> str:
    metric, part = key
    words = [TITLES.get(word, word) for word in metric.removesuffix("_by_slice").split("_")]
    return " ".join(words) + (f": {part}" if part else "")


def number(value: float, metric: str, sign: str = "") -> str:
    if "spearman" in metric:
        return f"{value:{sign}.3f}"
    return f"{value if _is_in_points(metric) else 100 * value:{sign}.1f}"


def place(value: float, metric: str) -> str:
    """Where a value lies on its metric's whole range, for a plot."""
    return (
        f"{(value + 1) / 2 if 'spearman' in metric else value / 100 if _is_in_points(metric) else value:.1%}"
    )


def _is_in_points(metric: str) -> bool:
    return "bleu" in metric or "chrf" in metric


def with_interval(found: Figure | Difference, metric: str) -> str:
    value, sign = (found.value, "") if isinstance(found, Figure) else (found.difference, "+")
    low, high = (number(each, metric, sign) for each in found.interval)
    return f"{number(value, metric, sign)} ({low} to {high})"


def keys(evaluation: Evaluation) -> list[Key]:
    """Every figure that some model has, with each metric's together."""
    every = list(dict.fromkeys(key for model in evaluation.models for key in model.figures))
    metrics = [metric for metric, _ in every]
    return sorted(every, key=lambda key: metrics.index(key[0]))


def by_key(comparison: Comparison) -> dict[Key, Difference]:
    return {(each.metric, each.part): each for each in comparison.differences}


def summary(comparison: Comparison, rows: int) -> Iterator[str]:
    """The comparison in words."""
    real = [(key, each) for key, each in by_key(comparison).items() if each.beyond_chance]
    for word, sign in (("Worse", -1), ("Better", 1)):
        moved = [
            f"{title(k)} ({number(d.difference, d.metric, '+')})" for k, d in real if sign * d.difference > 0
        ]
        if moved:
            yield f"{word} beyond chance: {'; '.join(moved)}."
    if len(real) < len(comparison.differences):
        yield f"No {'other ' * bool(real)}difference is beyond chance."
    if comparison.neighbour_overlap:
        overlap = with_interval(comparison.neighbour_overlap, "")
        yield f"Overlap of each text's nearest neighbours, in percent: {overlap}."
    if comparison.changed is not None:
        yield f"{len(comparison.changed):,} of {rows:,} rows have another answer."


def terminal(evaluation: Evaluation) -> RenderableType:
    parts: list[RenderableType] = [_table(evaluation)] if keys(evaluation) else []
    for comparison in evaluation.comparisons:
        parts.append(_text(f"\n{comparison.model} against {comparison.baseline}", "bold"))
        parts += map(_text, summary(comparison, len(evaluation.rows)))
        for row in (comparison.changed or [])[:ROWS_SHOWN]:
            wanted = f" (right: {row.expected[:80]})" if row.expected else ""
            change = f"{row.before[:80]} -> {row.after[:80]}{wanted}"
            parts.append(_text(" ".join(f"line {row.line}: {change}: {row.text[:80]}".split()), "dim"))
    return Group(*parts, *(_text(f"\n{note}", "yellow") for note in evaluation.notes))


def _table(evaluation: Evaluation) -> Table:
    names = [f"{each.model} ({each.dtype})" if each.dtype else each.model for each in evaluation.models]
    names += [
        f"change in {each.model}" if len(evaluation.models) > 2 else "change"
        for each in evaluation.comparisons
    ]
    columns = (Column(_text(name), justify="right", overflow="fold") for name in ["rows", *names])
    first = Column("(95% interval)", overflow="fold")
    table = Table(
        first, *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    changes = [by_key(each) for each in evaluation.comparisons]
    for key in keys(evaluation):
        figures = [model.figures.get(key) for model in evaluation.models]
        cells = [_cell(each, key[0]) for each in (*figures, *(own.get(key) for own in changes))]
        table.add_row(_text(title(key)), f"{next(filter(None, figures)).rows:,}", *cells)
    return table


def _cell(found: Figure | Difference | None, metric: str) -> Text:
    style = ""
    if isinstance(found, Difference) and found.beyond_chance:
        style = "green" if found.difference > 0 else "bold red"
    return Text(with_interval(found, metric) if found else "", style)


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def html(evaluation: Evaluation) -> str:
    pages = environment(PackageLoader("orderguard.evaluation"))
    helpers = {each.__name__: each for each in (title, place, with_interval, keys, by_key, summary)}
    return printable(pages.get_template("evaluation.html").render(evaluation=evaluation, **helpers))
