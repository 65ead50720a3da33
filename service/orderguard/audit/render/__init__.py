"""An audit report for a terminal, as a self-contained HTML page, or as JUnit XML."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined
from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from orderguard.audit.report import Check, ProbeScores, Report, Sensitivity, ShuffledText

__all__ = ["environment", "html", "junit", "terminal"]

SMALLEST_GAP = 1e-9
"""The value at which a logarithmic axis draws zero."""
_STYLES = {"pass": "green", "warn": "bold yellow", "fail": "bold red", "skipped": "dim", "measured": ""}
_LONGEST_INPUT = 400
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_HIDDEN_BY_A_SKIP = {"permutation": "order in a short text", "length": "order far into a long text"}


def printable(text: str) -> str:
    """The text without control characters, which would steer a terminal and which XML forbids."""
    return _UNPRINTABLE.sub("\ufffd", text)


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:.3g}"


def percent(share: float) -> str:
    return f"{share:.1%}"


def run_details(report: Report) -> str:
    host = report.host
    where = f"{host.precision} on {host.provider}, {host.cpu}, ONNX Runtime {host.runtime_version}"
    if report.requests is not None:
        where = (
            f"{report.requests} requests to {host.runtime_version or 'a server'} ({host.provider} protocol)"
        )
    return (
        f"{where}; {report.trigger} audit with seed {report.seed}, {report.duration_seconds:.1f} s, "
        f"finished {report.finished_at:%Y-%m-%d %H:%M:%S %Z}"
    ).strip()


def not_checked(report: Report) -> str:
    """What to say beside the verdict of the faults that the audit could not have found, if any."""
    lacks_reference = any((check.name, check.status) == ("reference", "skipped") for check in report.checks)
    cure = " Most of these show with a --reference." if lacks_reference else ""
    skipped = {
        check.name for check in report.checks if (check.component, check.status) == ("model", "skipped")
    }
    faults = [*(fault for name, fault in _HIDDEN_BY_A_SKIP.items() if name in skipped), *report.unchecked]
    return f"Not checked: {'; '.join(faults)}.{cure}" if faults else ""


def findings(report: Report) -> list[Check]:
    """The checks that failed, then those that warned."""
    return [check for status in ("fail", "warn") for check in report.checks if check.status == status]


def evidence(check: Check) -> list[tuple[str, str]]:
    """What a person needs to act on a finding, under headings."""
    start = [] if check.from_token is None else [("From token", str(check.from_token))]
    advice = [("What to do", check.advice)] if check.advice else []
    return [*start, *advice, *((f"Input {number}", text) for number, text in enumerate(check.inputs, 1))]


def affected(found: Sensitivity) -> list[tuple[str, ShuffledText]]:
    """The texts to show, each with its place in the ranking."""
    ends = [*found.most_affected, *found.least_affected]
    middle = [] if found.median in ends else [found.median]
    groups = {"most": found.most_affected, "median": middle, "least": found.least_affected[::-1]}
    return [(rank, text) for rank, texts in groups.items() for text in texts]


def terminal(report: Report) -> RenderableType:
    """The report for a terminal. The verdict comes last, where a long report leaves the cursor."""
    return Group(*_sections(report))


def _sections(report: Report) -> Iterator[RenderableType]:
    yield Text.assemble(_text(report.model, "bold"), " ", _text(report.digest[:19], "dim"))
    yield _text(run_details(report), "dim")
    yield _checks(report)
    if report.positions:
        table = _table("Component", "Where positions enter", "Proved by")
        for entry in report.positions:
            table.add_row(entry.component, _text(entry.detail), entry.proved_by)
        yield table
    if report.probes:
        yield _slices(report.probes)
    if report.sensitivity:
        yield _shuffled(report.sensitivity)
    for check in findings(report):
        if lines := evidence(check):
            yield _text(f"{check.status}: {check.name} ({check.component})", _STYLES[check.status])
            grid = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
            for heading, text in lines:
                grid.add_row(f"  {heading}", _text(_shortened(text) if text in check.inputs else text))
            yield from (grid, Text())
    if report.unchecked:
        yield _text(not_checked(report))
    if not report.diagnosis:  # A diagnosis ends with the command.
        yield Text.assemble(("Repeat with: ", "dim"), _text(report.command))
    verdict = _text(f"Verdict: {report.verdict}", _STYLES[report.verdict])
    yield Text.assemble(verdict, _text(f". {report.diagnosis}" if report.diagnosis else ""))


def _checks(report: Report) -> Table:
    table = _table("Status", "Check", "Value", "Detail")
    for check in report.checks:
        name, value = Text(check.name), Text(figure(check.value))
        if check.component != "model":
            name.append(f"\n{check.component}", "dim")
        if check.threshold is not None:
            value.append(f"\nvs {figure(check.threshold)}", "dim")
        table.add_row(_text(check.outcome, _STYLES[check.outcome]), name, value, _text(check.detail))
    for column in table.columns[:3]:
        column.no_wrap = True
    return table


def _slices(scores: ProbeScores) -> Table:
    table = _table("Slice", "Pairs", "Both sides right", "95% interval", "Single sides right")
    for column in table.columns[1:]:
        column.justify = "right"
    for part in scores.slices:
        interval = " to ".join(map(percent, part.interval))
        both, single = percent(part.pair_accuracy), percent(part.item_accuracy)
        table.add_row(_text(part.name), str(part.pairs), both, interval, single)
    return table


def _shuffled(found: Sensitivity) -> Table:
    table = _table("Affected", "Your text, then shuffled", "Answer")
    for rank, each in affected(found):
        texts = _text(f"{_shortened(each.text)}\n").append(_text(_shortened(each.shuffled), "dim"))
        table.add_row(rank, texts, _text(_shortened(each.effect)))
    table.columns[0].no_wrap = True
    return table


def _table(*headers: str) -> Table:
    columns = (Column(header, overflow="fold") for header in headers)
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)


def _text(text: str, style: str = "") -> Text:
    """Literal text, since Rich would read a plain string as markup."""
    return Text(printable(text), style)


def _shortened(text: str) -> str:
    """The text without its middle, since two long inputs may differ at either end."""
    if len(text) <= _LONGEST_INPUT:
        return text
    half = _LONGEST_INPUT // 2
    return f"{text[:half]} […{len(text) - 2 * half} characters: see --json…] {text[-half:]}"


def html(report: Report) -> str:
    return printable(environment().get_template("report.html").render(report=report))


def environment(*loaders: BaseLoader) -> Environment:
    """The Jinja environment. Another page adds its loader to use report.css and parts.html."""
    pages = Environment(
        loader=ChoiceLoader([*loaders, PackageLoader("orderguard.audit.render")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for function in (run_details, not_checked, evidence, figure, findings, affected, percent, axes):
        pages.filters[function.__name__] = function
    return pages


@dataclass(frozen=True, slots=True)
class Axes:
    """Maps tokens (across) and gaps (up, logarithmic) to percentages of a plot from its top left corner."""

    last_token: int
    lowest: int
    highest: int

    def x(self, position: float) -> float:
        return round(100 * position / self.last_token, 2)

    def y(self, gap: float) -> float:
        power = min(_power(gap), self.highest)
        return round(100 * (self.highest - power) / (self.highest - self.lowest), 2)

    @property
    def x_ticks(self) -> range:
        return range(0, self.last_token + 1, 2 ** max(0, math.ceil(math.log2(self.last_token / 5))))

    @property
    def y_ticks(self) -> list[float]:
        step = math.ceil((self.highest - self.lowest) / 5)
        powers = range(self.highest, self.lowest - 1, -step)
        return [10.0**power for power in powers if power >= _power(SMALLEST_GAP)]


def axes(check: Check) -> Axes:
    gaps = [point.gap for point in check.curve] + [check.threshold or math.nan]
    powers = [_power(gap) for gap in gaps if math.isfinite(gap)] or [0.0]
    last_token = max(1, check.from_token or 0, *(point.position for point in check.curve))
    return Axes(last_token, math.floor(min(powers) - 0.1), math.ceil(max(powers) + 0.1))


def _power(gap: float) -> float:
    return math.log10(max(SMALLEST_GAP, gap))


def junit(report: Report, *, strict: bool) -> str:
    """The report as JUnit XML, one test case for each check. A warning fails only when `strict`."""
    failing = ("fail", "warn") if strict else ("fail",)
    totals = {
        "tests": str(len(report.checks)),
        "failures": str(sum(check.status in failing for check in report.checks)),
        "errors": "0",
        "time": f"{report.duration_seconds:.3f}",
    }
    root = Element("testsuites", totals, name="orderguard audit")
    skipped = str(sum(check.status == "skipped" for check in report.checks))
    finished = f"{report.finished_at:%Y-%m-%dT%H:%M:%S}"
    suite = SubElement(root, "testsuite", totals, name=report.model, skipped=skipped, timestamp=finished)
    properties = SubElement(suite, "properties")
    facts = report.model_dump(include={"verdict", "digest", "seed", "command"}) | report.host.model_dump(
        exclude_defaults=True
    )
    for name, value in facts.items():
        SubElement(properties, "property", name=name, value=str(value))
    for check in report.checks:
        case = SubElement(suite, "testcase", classname=f"{report.model}.{check.component}", name=check.name)
        if check.status in failing:
            failure = SubElement(case, "failure", message=check.detail, type=check.status)
            failure.text = f"{_case_text(check)}\nRepeat with: {report.command}"
        elif check.status == "skipped":
            SubElement(case, "skipped", message=check.detail)
        else:
            SubElement(case, "system-out").text = _case_text(check)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{printable(tostring(root, encoding="unicode"))}\n'


def _case_text(check: Check) -> str:
    figures = [("Value", figure(check.value)), ("Threshold", figure(check.threshold))]
    lines = [(check.outcome, check.detail), *figures, *evidence(check)]
    return "\n".join(f"{heading}: {text}" for heading, text in lines if text)
