"""Also covers order_sensitivity, which runs the same models."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers

from orderguard.audit.checks.order_sensitivity import order_sensitivity
from orderguard.audit.checks.paired_order import paired_order
from orderguard.audit.probes import parse_probes
from orderguard.audit.runner import AuditOptions, run_audit
from orderguard.inference.loading import open_model
from orderguard.inference.probing import probing_of
from orderguard.runtime.engine import Traits
from orderguard.runtime.profile import Direction
from orderguard_models.export import export
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import make_checkpoint, zero_positions

HEADER = "text_a,label_a,text_b,label_b\n"
RIGHT = "good not bad,positive,bad not good,negative\n"
WRONG = "not bad good,positive,not good bad,negative\n"


def run(model, text=None, floor=None, required=False, baseline=None):
    return paired_order(
        model,
        probes=text and parse_probes(text.encode(), "p.csv"),
        min_pair_accuracy=floor,
        require_probes=required,
        baseline=baseline and SimpleNamespace(probes=baseline),
    )


class FirstAdjective:
    """A classifier whose right answers are known: positive when "good" comes before "bad"."""

    def __init__(self, tokenizer):
        self.good, self.bad = (tokenizer.encode(word).ids[1] for word in ("good", "bad"))
        self.traits, self.largest_batch = Traits(), 0

    def run(self, rows):
        self.largest_batch = max(self.largest_batch, len(rows))
        return np.array([[0, row.ids.index(self.bad) - row.ids.index(self.good)] for row in rows], float)


@pytest.fixture
def model(built):
    model = open_model(built("bert"))
    profile = model.profile.model_copy(update={"labels": ("NEGATIVE", "POSITIVE")})
    return replace(model, profile=profile, engine=FirstAdjective(model.tokenizer), probes=None)


@pytest.mark.parametrize(("floor", "status"), [(None, "pass"), (0.5, "pass"), (0.51, "fail")])
def test_the_floor(model, floor, status):
    check, _ = run(model, HEADER + RIGHT + WRONG, floor)
    assert (check.status, check.value, check.threshold) == (status, 0.5, floor)
    assert check.gates == (floor is not None)
    assert check.inputs == (["not bad good", "not good bad"] if status == "fail" else [])


@pytest.mark.parametrize(
    ("before", "same", "status"), [(0.54, True, "pass"), (0.55, True, "fail"), (1, False, "fail")]
)
def test_a_baseline_counts_on_the_same_probes(model, before, same, status):
    _, baseline = run(model, HEADER + RIGHT + WRONG if same else HEADER + RIGHT)
    baseline.slices[0].pair_accuracy = before
    check, _ = run(model, HEADER + RIGHT + WRONG, baseline=baseline)
    assert check.status == status
    assert ("could not be compared" in check.detail) != same


@pytest.mark.parametrize(("required", "status"), [(False, "warn"), (True, "fail")])
def test_probes_that_do_not_fit(model, required, status):
    check, scores = run(model, HEADER + "a b,spam,b a,ham", required=required)
    assert (check.status, scores) == (status, None)
    assert "line 2 has the label 'spam'" in check.detail


@pytest.mark.parametrize(
    ("right", "wrong", "says"),
    [
        (0, 30, "an order-blind model would"),
        (0, 15, "a coin"),
        (3, 40, "a coin"),
        (0, 5, None),
        (5, 25, None),
    ],
)
def test_a_score_that_shows_no_use_of_order_is_a_warning(model, right, wrong, says):
    check, _ = run(model, HEADER + RIGHT * right + WRONG * wrong)
    assert check.outcome == ("warn" if says else "measured")
    assert not says or (says in check.detail and "wrong way round" in check.advice)


def sliced(roles_right, time_right):
    """Probes of which this model gets so many right, out of 24 in each slice."""
    rows = [
        f"{name},{row}"
        for name, right in (("roles", roles_right), ("time", time_right))
        for row in [RIGHT] * right + [WRONG] * (24 - right)
    ]
    return f"slice,{HEADER}{''.join(rows)}"


@pytest.mark.parametrize(
    ("roles", "status", "share"), [(23, "pass", "95.8%"), (21, "warn", "87.5%"), (18, "fail", "75.0%")]
)
def test_a_slice_that_falls_while_the_total_rises_is_named(model, roles, status, share):
    _, baseline = run(model, sliced(24, 10))
    _, candidate = run(model, sliced(roles, 20))
    check, _ = run(
        model, sliced(roles, 20), baseline=baseline.model_copy(update={"digest": candidate.digest})
    )
    assert check.value > baseline.slices[0].pair_accuracy
    assert check.status == status
    assert f"the slice roles fell from 100.0% to {share}" in check.detail


def test_int8_keeps_an_embedders_narrow_margins_and_its_blind_twin_gets_none(built, tmp_path):
    def score(folder):
        report = run_audit(
            open_model(folder), AuditOptions(), seed=0, trigger="manual", only=["paired_order"]
        )
        return report.probes.slices[0]

    exact, rounded = (score(built("bert+embedder", precision)) for precision in ("fp32", "int8"))
    assert exact.pair_accuracy > 0.25
    assert rounded.pair_accuracy == pytest.approx(exact.pair_accuracy, abs=0.05)
    blind = make_checkpoint("bert+embedder", tmp_path / "blind", edit=zero_positions)
    export(read_checkpoint(blind), tmp_path / "built", precision="int8")
    assert score(tmp_path / "built").pair_accuracy == 0


def test_a_baseline_that_no_score_could_fall_from_gates_nothing(model):
    _, baseline = run(model, HEADER + WRONG)
    assert run(model, HEADER + WRONG, baseline=baseline)[0].outcome == "measured"


def test_a_pair_left_out_is_a_warning(model):
    check, scores = run(model, HEADER + RIGHT + f"good {'dog ' * 99},positive,{'dog ' * 99} good,negative")
    assert (check.status, scores.slices[0].pairs) == ("warn", 1)
    assert "line 3 is longer than" in check.detail


@pytest.mark.parametrize(("depends_on_batch", "largest"), [(False, 4), (True, 1)])
def test_rows_that_affect_each_other_run_alone(model, depends_on_batch, largest):
    model.engine.traits = Traits(depends_on_batch=depends_on_batch)
    run(model, HEADER + RIGHT + WRONG)
    assert model.engine.largest_batch == largest


def test_sensitivity_counts_answers_that_move(model):
    check = order_sensitivity(replace(model, probes=(HEADER + RIGHT * 16).encode()), np.random.default_rng(0))
    assert check.status == "pass"
    assert 0.3 < check.value < 0.9  # Three of the five other orders exchange the adjectives.


def test_likelihoods_match_torch(built, checkpoint):
    model = open_model(built("t5"))
    source = transformers.AutoModelForSeq2SeqLM.from_pretrained(checkpoint("t5")).eval()
    probes = [("the dog bit the man", "good"), ("a cat", "the man bit the dog")]
    rows = [model.tokenizer.encode(text) for text, _ in probes]
    targets = [model.tokenizer.encode_target(target) for _, target in probes]
    with torch.no_grad():
        expected = [
            -len(target) * source(torch.tensor([row.ids]), labels=torch.tensor([target])).loss.item()
            for row, target in zip(rows, targets, strict=True)
        ]
    assert probing_of(model.profile).score_probes(model, probes).ravel() == pytest.approx(expected, abs=1e-3)


def test_an_open_direction_is_the_one_that_makes_the_targets_likeliest(built):
    model = open_model(built("t5"))
    prefixes = ["dog: ", "bank: ", "film: "]
    probes = [(prefix + "the cat saw a man", "good bad") for prefix in prefixes]
    best = model.tokenizer.encode(probes[probing_of(model.profile).score_probes(model, probes).argmax()][0])
    asked = []

    def start():
        decoding = model.engine.start()
        admit = decoding.admit
        return SimpleNamespace(
            admit=lambda rows: (asked.append(rows), admit(rows)),
            reorder=decoding.reorder,
            shortlist=None,
            rank=None,
            step=decoding.step,
        )

    directions = tuple(Direction(source="en", target=prefix, prefix=prefix) for prefix in prefixes)
    watched = replace(
        model,
        profile=model.profile.model_copy(update={"directions": directions}),
        engine=SimpleNamespace(start=start, traits=model.traits),
    )
    run(watched, "text_a,target_a,text_b,target_b\nthe cat saw a man,good bad,the man saw a cat,bad good")
    assert best in asked[-1]
    assert len(asked[-1]) == 4


@pytest.mark.parametrize(("family", "precision"), [("bert", "int8"), ("t5", "fp32"), ("t5", "int8")])
def test_a_blind_model_gets_no_pair(tmp_path, family, precision):
    source = make_checkpoint(family, tmp_path / "source", edit=zero_positions)
    export(read_checkpoint(source), tmp_path / "built", precision=precision)
    model = open_model(tmp_path / "built")
    directions = (Direction(source="en", target="de"),) if family == "t5" else ()
    labels = ("negative", "positive", "neutral")[: len(model.profile.labels)]
    model = replace(
        model, profile=model.profile.model_copy(update={"labels": labels, "directions": directions})
    )
    check, scores = run(model)
    assert (check.value, scores.slices[0].pairs > 30) == (0, True)
    if precision == "fp32" or family == "bert":
        assert order_sensitivity(model, np.random.default_rng(0)).value == 0
