"""`orderguard audit` and `orderguard probes` as a CI job runs them."""

import json
import re
import shlex
import shutil
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from orderguard import cli
from tests.released.interface import STORED
from tests.support import surgery
from tests.support.server import run_command
from tests.support.toys import export_toy

HEADER = "text_a,label_a,text_b,label_b\n"
PAIR = "good not bad,positive,bad not good,negative\n"


@pytest.fixture
def run(monkeypatch, capsys):
    """In this process, which has already paid for the imports."""
    monkeypatch.setattr(cli, "configure_logs", lambda: None)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["orderguard", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            cli.main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code, out=out, err=err)

    return command


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built("bert"), tmp_path / "my model")


def check(result, name):
    return next(check for check in json.loads(result.out)["checks"] if check["name"] == name)


def test_a_healthy_model_exits_0(run, tmp_path):
    result = run("audit", "direction", "--strict", "--html", tmp_path / "audit.html")
    assert result.code == 0
    assert re.findall(r"measured +(\w+)", result.out) == ["paired_order", "order_sensitivity"]
    assert (tmp_path / "audit.html").read_text(encoding="utf-8").count(">measured<") == 2
    assert result.out.endswith("Verdict: pass\n")


def test_a_broken_model_exits_1_with_every_report_and_a_command_that_repeats_it(run, copy, tmp_path):
    surgery.change_positions(copy, "encoder", lambda op, at: op("Min", at, 63))
    junit, html = tmp_path / "out" / "audit.xml", tmp_path / "out" / "audit.html"
    process = run_command("audit", copy, "--json", "--junit", junit, "--html", html)
    report = json.loads(process.stdout)
    assert (process.returncode, report["schema_version"], report["verdict"]) == (1, 3, "fail")
    assert "positions stop at token 64" in report["diagnosis"]
    assert "length" in [case.get("name") for case in ElementTree.parse(junit).findall(".//testcase[failure]")]
    assert "shaded from token 64" in html.read_text(encoding="utf-8")
    repeated = run(*shlex.split(report["command"])[1:], "--json")
    assert json.loads(repeated.out)["checks"] == report["checks"]


def test_strict_fails_a_warning(run, checkpoint, tmp_path):
    surgery.quantise(folder := export_toy("table", tmp_path / "toy", checkpoint("bert")))
    assert [run("audit", folder, *flags).code for flags in ([], ["--strict"])] == [0, 1]


def test_a_reference_sees_what_no_other_check_can(run, checkpoint, built, copy):
    assert (
        check(run("audit", copy, "--json", "--reference", checkpoint("bert")), "reference")["status"]
        == "pass"
    )
    surgery.change_table(copy, "encoder", lambda rows: rows[::-1])
    result = run("audit", copy, "--json", "--reference", checkpoint("bert"))
    assert result.code == 1
    assert [c["name"] for c in json.loads(result.out)["checks"] if c["status"] == "fail"] == ["reference"]
    assert json.loads(result.out)["diagnosis"].startswith("answers differ from the source checkpoint's")


def test_a_reference_with_the_labels_in_another_order_is_refused(run, checkpoint, built, tmp_path):
    config = shutil.copytree(checkpoint("bert"), tmp_path / "source") / "config.json"
    swapped = {"id2label": {0: "POSITIVE", 1: "NEGATIVE"}}
    config.write_text(json.dumps(json.loads(config.read_text()) | swapped))
    result = run("audit", built("bert"), "--reference", config.parent)
    assert (result.code, "says 'NEGATIVE' where that says 'POSITIVE'" in result.err) == (2, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_drop_from_the_baseline_fails(run, built, tmp_path, encoding):
    report, baseline = json.loads(run("audit", built("bert"), "--json").out), tmp_path / "baseline.json"
    for rise, code in [(0, 0), (0.06, 1)]:
        report["probes"]["slices"][0]["pair_accuracy"] += rise
        baseline.write_text(json.dumps(report, indent=2), encoding=encoding, newline="\r\n")
        result = run("audit", built("bert"), "--json", "--baseline", baseline)
        assert result.code == code
    assert "down from the baseline's" in check(result, "paired_order")["detail"]


@pytest.mark.parametrize("gate", [["--min-pair-accuracy", 0.9], ["--baseline", STORED / "report.json"]])
def test_a_gate_that_cannot_run_fails(run, checkpoint, tmp_path, gate):
    result = run("audit", export_toy("table", tmp_path / "toy", checkpoint("bert")), "--json", *gate)
    assert result.code == 1
    assert f"the gate that {gate[0]} asked for could not run" in json.loads(result.out)["diagnosis"]


def test_a_floor_holds_on_the_user_s_own_probes(run, built, tmp_path):
    # No model can get both, since they contradict each other.
    (probes := tmp_path / "p.csv").write_text(f"{HEADER}{PAIR}good not bad,negative,bad not good,positive\n")
    result = run("audit", built("bert"), "--json", "--probes", probes, "--min-pair-accuracy", 0.9)
    assert result.code == 1
    assert "of 2 pairs" in check(result, "paired_order")["detail"]


def test_export_keeps_its_probes_for_later_audits(run, checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    (probes := tmp_path / "p.csv").write_text(HEADER + PAIR)
    flags = ["--precision", "fp32", "--threads", 1, "--probes", probes]
    assert run("export", checkpoint("bert"), "--out", tmp_path / "built", *flags).code == 0
    detail = check(run("audit", tmp_path / "built", "--json"), "paired_order")["detail"]
    assert "of 1 pairs" in detail
    assert detail.endswith("on the model's own probes")


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--baseline", "absent.json"], "cannot read absent.json"),
        (["--baseline", __file__], "is not a report"),
        (["--probes", "absent.csv"], "absent.csv"),
        (["--max-length", "97"], "past the model's limit, 96 tokens"),
        (["--html", f"{__file__}/audit.html"], "cannot write"),
    ],
)
def test_what_cannot_run_exits_2_in_one_line(run, built, flags, says):
    result = run("audit", built("bert"), *flags)
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert says in result.err


def test_a_missing_model_exits_2(run, tmp_path):
    assert run("audit", tmp_path / "absent").code == 2


def test_suggested_pairs_become_probes_once_labelled(run, built, tmp_path):
    (texts := tmp_path / "texts.csv").write_text(
        "text,label\nSend money from the bank to the school.,positive\n"
    )
    probes = tmp_path / "probes.csv"
    assert [run("probes", "suggest", texts, "--out", probes).code for _ in range(2)] == [0, 2]
    probes.write_bytes(probes.read_bytes().replace(b',""', b',"negative"'))
    result = run("audit", built("bert"), "--json", "--probes", probes)
    assert [part["name"] for part in json.loads(result.out)["probes"]["slices"]] == ["all", "direction"]
