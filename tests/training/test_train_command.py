import sys

import pytest
import torch
from filelock import FileLock
from tokenizers import Tokenizer

from orderguard import cli
from orderguard_models.networks import END, START
from orderguard_models.networks.saved import Saved
from tests.support.server import serve
from tests.training.tables import REQUESTS, TRANSLATIONS, write

TINY = "--width 32 --layers 1 --max-length 32 --dropout 0 --learning-rate 0.01 --threads 1 --device cpu"


@pytest.fixture
def train(tmp_path, monkeypatch, capsys):
    """Runs the command in a scratch folder, and gives its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "configure_logs", lambda: None)
    write(tmp_path / "requests.tsv", REQUESTS, ("text", "label"))
    write(tmp_path / "toy-en-es.tsv", TRANSLATIONS)
    write(tmp_path / "toy.tsv", TRANSLATIONS)

    def run(arguments):
        monkeypatch.setattr(sys, "argv", f"orderguard train --out model {TINY} {arguments}".split())
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


def from_torch(folder):
    saved = Saved.read(folder)
    return saved.network, Tokenizer.from_buffer(saved.tokenizer)


@pytest.mark.parametrize("positions", ["learned", "sinusoidal", "rotary"])
def test_a_classifier_learns_matches_torch_serves_and_passes(train, tmp_path, positions):
    status, printed = train(f"classifier requests.tsv --positions {positions} --epochs 20 --precision fp32")
    assert status == 0, printed
    assert "training accuracy  held-out accuracy  paired order" in printed
    texts, labels = zip(*REQUESTS[::7], strict=True)
    with serve({"model": tmp_path / "model"}) as client:
        report = client.get("/v1/models/model/audit").json()
        results = client.post("/v1/classify", json={"text": texts}).json()["results"]
    assert report["verdict"] == "pass" and report["probes"]["slices"][0]["pair_accuracy"] == 1
    assert tuple(result["label"] for result in results) == labels
    network, tokenizer = from_torch(tmp_path / "model.checkpoint")
    for text, result in zip(texts, results, strict=True):
        scores = network(torch.tensor([tokenizer.encode(text).ids])).softmax(-1)[0].tolist()
        assert result["scores"] == pytest.approx(dict(zip(["in", "out"], scores, strict=True)), abs=1e-4)


@pytest.mark.parametrize("positions", ["learned", "sinusoidal", "rotary"])
def test_a_translator_learns_matches_torch_serves_and_passes(train, tmp_path, positions):
    status, printed = train(f"translator toy-en-es.tsv --positions {positions} --epochs 40 --precision fp32")
    assert status == 0, printed
    texts, targets = zip(*TRANSLATIONS[::7], strict=True)
    with serve({"model": tmp_path / "model"}) as client:
        assert client.get("/v1/models/model/audit").json()["verdict"] == "pass"
        reply = client.post("/v1/translate", json={"text": texts, "source": "en", "target": "es"}).json()
    served = [translation["text"] for translation in reply["translations"]]
    assert sum(map(str.__eq__, served, targets)) >= 0.9 * len(targets)
    network, tokenizer = from_torch(tmp_path / "model.checkpoint")
    for text, translation in zip(texts, served, strict=True):
        source, written = torch.tensor([tokenizer.encode(text).ids]), [START]
        while written[-1] != END and len(written) < 32:
            written.append(int(network(source, torch.tensor([written]))[0, -1].argmax()))
        assert tokenizer.decode(written) == translation


def test_a_blind_model_keeps_its_checkpoint_and_gets_no_folder(train, tmp_path):
    command = "classifier requests.tsv --positions none --epochs 3"
    status, printed = train(command)
    assert status == 1 and "missing input, not overfitting" in printed and "order-blind" in printed
    assert not (tmp_path / "model").exists()
    assert Saved.read(tmp_path / "model.checkpoint").config.shape.positions == "none"
    status, printed = train(f"{command} --allow-failed-audit")
    assert status == 0 and "Already trained" in printed
    assert (tmp_path / "model").is_dir()


def test_a_model_with_no_paired_order_number_gets_no_folder(train, tmp_path):
    status, printed = train("translator toy.tsv --epochs 1")
    assert status == 1 and "No paired-order probes fit" in printed
    assert not (tmp_path / "model").exists()
    status, printed = train("translator toy.tsv --epochs 1 --source-language en --target-language es")
    assert status == 0 and "Already trained" in printed, printed


def test_a_run_is_resumed_only_by_its_own_command(train, tmp_path):
    command = "classifier requests.tsv --epochs 1"
    assert train(command)[0] == 0
    assert "Resuming from epoch 2, batch 1" in train(f"{command} --epochs 2")[1]
    with FileLock(tmp_path / "model.checkpoint" / ".lock"):
        assert "another run is using" in train(command)[1]
    status, printed = train(f"{command} --seed 1")
    assert status == 2 and "seed 0, not 1" in printed
    write(tmp_path / "requests.tsv", REQUESTS[2:])
    assert "a run with other data" in train(command)[1]
    status, printed = train(f"{command} --restart")
    assert status == 0 and "Already trained" not in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("classifier missing.tsv", "cannot read missing.tsv"),
        ("classifier requests.tsv --epochs 0", "--epochs: Input should be greater than 0"),
        ("classifier requests.tsv --width 30", "multiple of 8 times the 4 heads"),
        ("classifier requests.tsv --device cuda:63", "cannot use --device cuda:63"),
        ("classifier requests.tsv --checkpoint model/run", "must be outside --out"),
        ("classifier requests.tsv --checkpoint .", "holds something other than a run"),
        ("translator toy.tsv --max-length 8 --vocabulary 259", "the limit is 8"),
        ("translator toy.tsv --source-language en", "give both"),
    ],
)
def test_a_mistake_is_named_before_any_training(train, tmp_path, arguments, message):
    status, printed = train(arguments)
    assert status == 2 and message in printed
    assert not list(tmp_path.glob("**/state.pt"))
