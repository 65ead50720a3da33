"""Networks that follow no family's design: only their behaviour says where order enters."""

import pytest

from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.inference.loading import open_model
from tests.support import surgery
from tests.support.matrix import UNAIDED
from tests.support.toys import export_toy


@pytest.fixture(params=["fp32", "int8"])
def audit(request, checkpoint, tmp_path):
    def run(order, **options):
        folder = export_toy(order, tmp_path / "toy", checkpoint("bert"), **options)
        if request.param == "int8":
            surgery.quantise(folder)
        return run_audit(open_model(folder), AuditOptions(), seed=0, trigger="manual", only=UNAIDED)

    return run


@pytest.mark.parametrize(
    ("order", "kind"),
    [
        ("table", "table"),
        ("mask from pad id", "table"),
        ("convolution", "convolution"),
        ("recurrence", "recurrence"),
        ("later", "later"),
    ],
)
def test_order_may_enter_anywhere(audit, order, kind):
    report = audit(order)
    assert report.verdict != "fail", report.diagnosis
    assert [entry.kind for entry in report.positions] == [kind]


@pytest.mark.parametrize(
    ("order", "options", "says"),
    [
        ("never added", {}, "the encoder is order-blind"),
        ("averaged away", {}, "the encoder is order-blind"),
        ("table", {"cut": 40}, "in the encoder, positions stop at token 40:"),
        ("sliced", {"cut": 40}, "the encoder handles at most 40 tokens"),
        ("pools padding", {}, "padding changes the encoder's answer"),
        ("across the batch", {}, "rows leak into each other"),
    ],
)
def test_a_mistake_is_named(audit, order, options, says):
    report = audit(order, **options)
    assert report.verdict == "fail"
    assert report.diagnosis.startswith(says)
