"""Embedders and taggers get the audit that classifiers get, built and foreign."""

import pytest

from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.inference.loading import open_model
from tests.support import surgery
from tests.support.faults import FAULTS
from tests.support.matrix import Case
from tests.support.reports import doubts

FAMILIES = ["bert+embedder", "bert+tagger"]
CASES = [
    Case(
        fault,
        FAMILIES[(number + turn) % 2],
        kind,
        ("fp32", "int8")[number // 2 % 2],
        "encoder",
        30 + number,
        "",
        number,
    )
    for number, fault in enumerate(FAULTS)
    for turn, kind in enumerate(["built", "foreign"])
    if fault.fits("bert", kind, "encoder")
]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", ["fp32", "int8", "foreign"])
def test_a_healthy_one_passes_every_check(specimens, family, kind):
    folder = specimens.foreign(family) if kind == "foreign" else specimens.built(family, kind)
    options = AuditOptions(reference=specimens.reference(family), require_probes=True)
    report = run_audit(open_model(folder), options, seed=0, trigger="manual")
    assert doubts(report) == []
    skipped = {check.name for check in report.checks if check.status == "skipped"}
    assert skipped == ({"integrity"} if kind == "foreign" else set())


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_fault_gets_its_own_diagnosis(specimens, tmp_path, case):
    report = case.audit(specimens, case.open(specimens, tmp_path / "model"))
    assert report.verdict == "fail"
    assert report.diagnosis.startswith(case.expected)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_blind_one_gets_no_pair_and_no_shuffle_moves_it(specimens, tmp_path, family):
    folder = surgery.copy_export(specimens.built(family), tmp_path / "model")
    surgery.change_table(folder, "encoder", lambda rows: rows * 0)
    only = ["paired_order", "order_sensitivity"]
    blind, healthy = (
        run_audit(open_model(each), AuditOptions(), seed=0, trigger="manual", only=only)
        for each in (folder, specimens.built(family))
    )
    assert [check.value for check in blind.checks] == [0, 0]
    assert healthy.checks[1].value > 0.5
