import random
from dataclasses import replace

import pytest
import torch

from orderguard.errors import ModelError
from orderguard_models.networks import Shape, Translator
from orderguard_models.training import fit
from orderguard_models.training.fit import Example, batches
from orderguard_models.training.run import diagnosis

rng = random.Random(0)
EXAMPLES = [
    Example(ids, ids[::-1]) for ids in (rng.sample(range(3, 20), rng.randint(2, 9)) for _ in range(60))
]


def trainer(state_file, device="cpu", **options):
    torch.manual_seed(0)
    return fit.Trainer(
        network=Translator(Shape(width=32, layers=1, feedforward=32, vocabulary=20, max_length=9)),
        predict=fit.predict_tokens,
        training=EXAMPLES[:50],
        held_out=EXAMPLES[50:],
        schedule=fit.Schedule(epochs=3, batch_tokens=64, learning_rate=1e-2),
        device=torch.device(device),
        state_file=state_file,
        **options,
    )


def test_an_interrupted_run_ends_with_the_very_same_weights(tmp_path, monkeypatch):
    def interrupt(done, total):
        if len(broken.history) == 1 and done == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(fit, "SECONDS_BETWEEN_SAVES", -1)
    whole, broken = trainer(tmp_path / "whole"), trainer(tmp_path / "broken", on_batch=interrupt)
    list(whole.epochs())
    with pytest.raises(KeyboardInterrupt):
        list(broken.epochs())
    resumed = trainer(tmp_path / "broken")
    assert (len(resumed.history), resumed.progress.batches) == (1, 2)
    list(resumed.epochs())
    torch.testing.assert_close(resumed.network.state_dict(), whole.network.state_dict(), rtol=0, atol=0)
    assert [replace(e, seconds=0) for e in resumed.history] == [replace(e, seconds=0) for e in whole.history]


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="torch sees no GPU")
def test_a_run_on_a_gpu_learns_and_resumes_on_a_cpu(tmp_path):
    first, *_, last = trainer(tmp_path / "state", "cuda").epochs()
    assert last.training_accuracy > first.training_accuracy
    assert trainer(tmp_path / "state").history[-1] == last


def test_a_damaged_state_and_a_diverged_run_say_what_to_do(tmp_path):
    (tmp_path / "damaged").write_bytes(b"half a file")
    with pytest.raises(ModelError, match=r"damaged.*--restart"):
        trainer(tmp_path / "damaged")
    diverged = trainer(tmp_path / "state")
    diverged.network.tokens.weight.data.fill_(torch.inf)
    with pytest.raises(ModelError, match="lower --learning-rate"):
        list(diverged.epochs())


def test_the_gradient_and_the_count_are_those_of_torch():
    torch.manual_seed(0)
    logits, wanted = torch.randn(40, 3, requires_grad=True), torch.randint(3, (40,))
    torch.nn.functional.cross_entropy(logits, wanted, label_smoothing=fit.SMOOTHING).backward()
    torch.testing.assert_close(fit.loss_gradient(logits.detach(), wanted), logits.grad)
    assert fit.count_right(logits.detach().clone(), wanted) == (logits.argmax(1) == wanted).sum()


def test_batches_hold_each_example_once_within_their_size():
    first, second = batches(EXAMPLES, 32, "a"), batches(EXAMPLES, 32, "b")
    assert first != second and len(first) == len(second)
    assert sorted(example for batch in first for example in batch) == sorted(EXAMPLES)
    assert max(len(batch) * max(example.length for example in batch) for batch in first) <= 32


def test_a_missing_input_is_told_from_overfitting():
    def finding(training, held_out):
        return diagnosis(fit.Epoch(training, held_out, None, 1.0), 0.5, "learned")

    assert "missing input, not overfitting" in finding(0.543, 0.503)
    assert "That is overfitting" in finding(1.0, 0.503)
    assert finding(1.0, 0.97) is None
