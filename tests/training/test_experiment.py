import pytest
import torch

from benchmarks.positions import networks, tiny
from benchmarks.positions.__main__ import SEEDS, main
from orderguard_models.networks import Shape
from orderguard_models.training.fit import Example
from tests.training.tables import TRANSLATIONS, write


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def both(task, seed, folder):
    blind, reading = (tiny.run(task, kind, seed, folder / kind) for kind in ("none", "learned"))
    assert (blind.verdict, reading.verdict) == ("fail", "pass") and "permutation" in blind.failed
    assert blind.gap < 1e-5 and reading.gap > 0.1
    return blind, reading


@pytest.mark.parametrize("seed", SEEDS)
def test_where_order_decides_a_blind_model_cannot_fit_even_its_training_rows(seed, tmp_path):
    blind, reading = both("order", seed, tmp_path)
    assert blind.held_out_accuracy == pytest.approx(0.5, abs=0.05) and blind.training_accuracy < 0.6
    assert min(reading.training_accuracy, reading.held_out_accuracy) >= 0.99


def test_where_the_words_decide_only_the_audit_tells_the_models_apart(tmp_path):
    blind, reading = both("bag", 0, tmp_path)
    assert blind.held_out_accuracy == reading.held_out_accuracy == 1


def test_the_sampled_vocabulary_gives_the_loss_of_the_whole():
    torch.manual_seed(0)
    network = networks.Transformer(Shape(width=32, layers=1, vocabulary=15_000, dropout=0))
    batch = [Example([5, 9, 2], [14_000, 7, 3000, 2]), Example([8, 2], [9000, 2])]
    sampled, whole = (networks.predict(network.train(mode), batch, "cpu") for mode in (True, False))
    assert sampled[0].shape[1] < whole[0].shape[1] / 5
    losses = [torch.nn.functional.cross_entropy(*each, reduction="none") for each in (sampled, whole)]
    torch.testing.assert_close(*losses, atol=0.15, rtol=0)


def test_the_long_runs_write_their_table_and_plot(tmp_path, capsys):
    data = write(tmp_path / "toy.tsv", TRANSLATIONS)
    main(data, tmp_path, only=["none", "gru"], epochs=1, width=32, device="cpu")
    printed = capsys.readouterr().out
    assert "| No positions | 1.0M |" in printed and "| GRU | 1.0M |" in printed
    assert (tmp_path / "experiment.png").read_bytes().startswith(b"\x89PNG")
