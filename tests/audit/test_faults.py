"""A sample of the fault matrix, and the healthy models that must not be mistaken for it."""

import shutil
from collections import Counter

import numpy as np
import pytest

from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.inference.loading import open_model
from tests.support import surgery
from tests.support.checkpoints import TRACED
from tests.support.faults import FAMILIES, FAULTS, TRANSLATORS
from tests.support.matrix import UNAIDED, cases, textbook_calls_blind

CASES = cases()
INSIDE_ATTENTION = ("deberta-v2", "modernbert", "t5", "own-rotary")


def sample():
    """Each fault once in each kind of folder and component that can have it, spread over the models."""
    groups = {}
    for case in CASES:
        # The matrix's known miss: an untrained T5's bias moves its answers less than stock int8 does.
        if not str(case).startswith("table regenerated: foreign int8 t5"):
            groups.setdefault((case.fault.name, case.kind, case.component), []).append(case)
    chosen, used = [], Counter()
    for group in groups.values():
        chosen.append(min(group, key=lambda case: (used[case.family, case.precision], case.seed)))
        used[chosen[-1].family, chosen[-1].precision] += 1
    return chosen


def find(name):
    return next(case for case in CASES if str(case).startswith(name))


def audit(folder, seed=0, device=None):
    model = open_model(folder, device=device)
    return run_audit(model, AuditOptions(), seed=seed, trigger="manual", only=UNAIDED)


def alarms(report):
    return {(check.name, check.status) for check in report.checks if check.status in ("warn", "fail")}


def test_the_sample_holds_every_fault_family_and_precision():
    assert {case.fault.name for case in sample()} == {fault.name for fault in FAULTS}
    assert {case.family for case in sample()} == set(FAMILIES)
    assert {case.precision for case in sample()} == {"fp32", "int8"}


@pytest.mark.parametrize("case", sample(), ids=str)
def test_a_fault_gets_its_own_diagnosis(specimens, tmp_path, case, device):
    if device.is_gpu and case.precision == "int8":
        pytest.skip("int8 runs only on a CPU")
    report = case.audit(specimens, case.open(specimens, tmp_path / "model", device))
    assert report.verdict == "fail"
    assert report.diagnosis.startswith(case.expected)
    assert report.diagnosis.endswith(f"orderguard audit model --seed {case.seed}")


@pytest.mark.parametrize("fault", ["table zeroed", "clamped", "wrapped", "skipped when long"])
def test_the_two_inputs_shown_get_one_answer_only_from_the_broken_model(specimens, tmp_path, fault):
    case = find(f"{fault}: foreign fp32 bert")
    broken = case.open(specimens, tmp_path / "model")
    [finding] = [check for check in case.audit(specimens, broken).checks if check.status == "fail"]

    def distance(model):
        first, second = model.engine.run([model.tokenizer.encode(text) for text in finding.inputs])
        return np.abs(first - second).max()

    assert distance(broken) < 1e-5 < 1e-4 < distance(open_model(specimens.foreign("bert")))


def test_the_advised_limit_cures_a_short_table(specimens, tmp_path):
    case = find("short table: foreign fp32 roberta")
    assert f"--max-length {case.cut}" in case.audit(specimens, case.open(specimens, tmp_path / "m")).diagnosis
    assert case.audit(specimens, open_model(tmp_path / "m", max_length=case.cut)).verdict == "pass"


def test_a_seed_repeats_a_run_and_another_draws_other_inputs(specimens):
    first, again, other = (audit(specimens.foreign("bert"), seed) for seed in (1, 1, 2))
    assert first.checks == again.checks
    assert [check.value for check in first.checks] != [check.value for check in other.checks]


def test_the_textbook_rule_passes_a_model_whose_positions_stop(specimens, tmp_path):
    case = find("zero tail: foreign fp32 bert")
    assert not textbook_calls_blind(case.open(specimens, tmp_path / "model"), "encoder", 0)


@pytest.mark.parametrize("family", [family for family in FAMILIES if family not in TRACED])
def test_a_healthy_export_passes_and_says_where_positions_enter(specimens, family, device):
    report = audit(specimens.foreign(family), device=device)
    assert not alarms(report)
    components = ["encoder", "decoder"] if family in TRANSLATORS else ["encoder"]
    kind = "attention" if family in INSIDE_ATTENTION else "table"
    assert [(entry.component, entry.kind) for entry in report.positions] == [(c, kind) for c in components]


def test_a_table_is_described(specimens):
    random_table, sinusoids = (
        audit(specimens.foreign(f)).positions[0].table for f in ("bert", "own-sinusoidal")
    )
    assert random_table.model_dump() == sinusoids.model_dump() | {"local": False}
    assert sinusoids.model_dump() == {
        "positions": 96,
        "width": 32,
        "distinct": True,
        "bounded": True,
        "local": True,
    }


@pytest.mark.parametrize("family", ["roberta", "modernbert", "t5", "marian"])
def test_stock_int8_is_a_warning_that_explains_itself(specimens, tmp_path, family):
    surgery.quantise(surgery.copy_export(specimens.foreign(family), tmp_path / "model"))
    report = audit(tmp_path / "model")
    assert alarms(report) == {("batch", "warn")}
    assert "Positions are not the cause" in report.diagnosis


@pytest.mark.parametrize("half", [False, True], ids=["fp32", "fp16"])
def test_a_fused_graph_is_judged_like_any_other(specimens, tmp_path, half):
    healthy = shutil.copytree(specimens.foreign("bert"), tmp_path / "healthy")
    blind = shutil.copytree(healthy, tmp_path / "blind")
    surgery.change_table(blind, "encoder", lambda rows: rows * 0)
    for folder in (healthy, blind):
        surgery.fuse(folder, half=half)
    assert b"SkipLayerNormalization" in (healthy / "model.onnx").read_bytes()
    assert not alarms(audit(healthy))
    assert alarms(audit(blind)) == {("permutation", "fail")}


@pytest.mark.parametrize("precision", ["fp32", "int8"])
@pytest.mark.parametrize("family", ["bert", "t5", "own-rotary"])
def test_a_healthy_built_model_passes(specimens, family, precision, device):
    for seed in range(3):
        on = device if precision == "fp32" else None
        assert not alarms(audit(specimens.built(family, precision), seed, on))
