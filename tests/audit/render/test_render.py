import math
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest
from rich.console import Console
from selectolax.lexbor import LexborHTMLParser

from orderguard.audit.probes import Pair, Probes, Side, score_answers
from orderguard.audit.render import html, junit, terminal
from orderguard.audit.report import Check, Entry, Host, Point, Report

ODD = '<script>"[/bold]\x1b[2J'


def make_report(gaps=(1.0, 1.0, 1e-6, 0.0)):
    pairs = (Pair(Side(ODD, "x"), Side("b a", "y"), ODD), Pair(Side("c d", "x"), Side("d c", "y")))
    curve = [Point(position=32 * index, gap=gap) for index, gap in enumerate(gaps)]
    fault = {"advice": "Lengthen the table.", "inputs": [ODD, "b a"], "from_token": 64, "curve": curve}
    return Report(
        model=ODD,
        digest="sha256:abc",
        verdict="fail",
        seed=7,
        diagnosis="positions stop at token 64 --seed 7",
        command="orderguard audit m --seed 7",
        trigger="manual",
        finished_at=datetime(2026, 1, 1, tzinfo=UTC),
        duration_seconds=1.5,
        host=Host(provider="CPUExecutionProvider", precision="int8", cpu="x86", runtime_version="1"),
        checks=[
            Check(name="permutation", component="encoder", status="pass", value=0.5, detail="reads order"),
            Check(name="length", component="encoder", status="fail", threshold=1e-3, detail=ODD, **fault),
            Check(name="batch", component="encoder", status="warn", detail="depends on batch mates"),
            Check(name="reference", component="model", status="skipped", detail="none recorded"),
        ],
        positions=[
            Entry(component="encoder", kind="table", detail="a 64-row table", proved_by="permutation")
        ],
        probes=score_answers(Probes("p.csv", "labels", pairs), lambda _: list("xxxy")),
    )


def test_terminal_says_what_to_do_and_keeps_text_as_text():
    console = Console(width=80, color_system=None)
    with console.capture() as captured:
        console.print(terminal(make_report()))
    text = captured.get()
    for expected in ["Lengthen the table.", "a 64-row table", "9.5% to 90.5%", "--seed 7", "[/bold]"]:
        assert expected in text
    assert text.endswith("Verdict: fail. positions stop at token 64 --seed 7\n")
    assert "\x1b" not in text


@pytest.mark.parametrize(("strict", "failed"), [(False, ["length"]), (True, ["length", "batch"])])
def test_junit(strict, failed):
    suite = ElementTree.fromstring(junit(make_report(), strict=strict).encode()).find("testsuite")
    assert [case.get("name") for case in suite.findall("testcase[failure]")] == failed
    assert [suite.get(count) for count in ("tests", "failures", "skipped")] == ["4", str(len(failed)), "1"]
    assert "Lengthen the table." in suite.find("testcase/failure").text


def test_the_page_is_self_contained_and_keeps_text_as_text():
    page = LexborHTMLParser(html(make_report()))
    assert not page.css("script, link, [src], [href]")
    assert '<script>"[/bold]' in page.css_first("details").text()
    assert "a 64-row table" in page.body.text()
    total = page.css_first("svg.range")
    assert [total.css_first(name).attributes["cx"] for name in (".dot", ".ring")] == ["50.0%", "75.0%"]


def heights(gaps):
    dots = LexborHTMLParser(html(make_report(gaps))).css(".plot circle")
    return [100 - float(dot.attributes["cy"].rstrip("%")) for dot in dots]


def test_the_gap_is_plotted_on_a_logarithmic_axis():
    top, middle, low = heights([1, 1e-3, 1e-6])
    assert top - middle == pytest.approx(middle - low, abs=0.02)
    assert top > low


def test_any_gap_stays_inside_the_plot():
    assert [0 <= height <= 100 for height in heights([0, math.inf, math.nan, 1e30])] == [True] * 4
