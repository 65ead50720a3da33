"""The report in a terminal."""

from collections.abc import Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from orderguard.audit.render.wording import circumstances, evidence, figure, findings, percent, printable
from orderguard.audit.report import ProbeScores, Report

_STYLES = {"pass": "green", "warn": "bold yellow", "fail": "bold red", "skipped": "dim"}
_LONGEST_INPUT = 400


def terminal(report: Report) -> RenderableType:
    """The verdict comes last, where a long report leaves the cursor."""
    return Group(*_sections(report))


def _sections(report: Report) -> Iterator[RenderableType]:
    yield Text.assemble(_text(report.model, "bold"), " ", _text(report.digest[:19], "dim"))
    yield _text(circumstances(report), "dim")
    yield _checks(report)
    if report.positions:
        table = _table("Component", "Where positions enter", "Proved by")
        for entry in report.positions:
            table.add_row(entry.component, _text(entry.detail), entry.proved_by)
        yield table
    if report.probes:
        yield _slices(report.probes)
    for check in findings(report):
        if lines := evidence(check):
            yield _text(f"{check.status}: {check.name} ({check.component})", _STYLES[check.status])
            grid = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
            for heading, text in lines:
                grid.add_row(f"  {heading}", _text(_shortened(text) if text in check.inputs else text))
            yield from (grid, Text())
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
        table.add_row(_text(check.status, _STYLES[check.status]), name, value, _text(check.detail))
    for column in table.columns[:3]:
        column.no_wrap = True
    return table


def _slices(scores: ProbeScores) -> Table:
    table = _table("Slice", "Pairs", "Both sides right", "95% interval", "Single sides right")
    for column in table.columns[1:]:
        column.justify = "right"
    for part in scores.slices:
        interval = " to ".join(map(percent, part.interval))
        table.add_row(
            _text(part.name),
            str(part.pairs),
            percent(part.pair_accuracy),
            interval,
            percent(part.item_accuracy),
        )
    return table


def _table(*headers: str) -> Table:
    return Table(
        *(Column(header, overflow="fold") for header in headers), box=box.SIMPLE_HEAD, pad_edge=False
    )


def _text(text: str, style: str = "") -> Text:
    """A plain string would be read as Rich's markup."""
    return Text(printable(text), style)


def _shortened(text: str) -> str:
    """Two long inputs differ at their ends as often as at their starts."""
    if len(text) <= _LONGEST_INPUT:
        return text
    half = _LONGEST_INPUT // 2
    return f"{text[:half]} […{len(text) - 2 * half} characters: see --json…] {text[-half:]}"
