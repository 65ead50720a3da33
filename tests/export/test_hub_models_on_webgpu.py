"""Real checkpoints, served and audited on the WebGPU provider. A software adapter takes many minutes."""

import pytest

from tests.export.test_hub_models import MODELS, classify, translate
from tests.support.server import serve_command

pytestmark = [pytest.mark.hub, pytest.mark.large]
PROBES = """text_a,target_a,text_b,target_b
The dog bit the man.,Der Hund biss den Mann.,The man bit the dog.,Der Mann biss den Hund.
Ana saw Tom.,Ana sah Tom.,Tom saw Ana.,Tom sah Ana.
"""


def german(client):
    texts = {1: "The dog bit the man.", 4: "The man bit the dog."}
    return [translate(client, text, beam_size=beam_size)["text"][:8] for beam_size, text in texts.items()]


def sentiments(client):
    return [classify(client, text)["label"] for text in ("good, not bad", "bad, not good")]


@pytest.mark.parametrize(
    ("name", "ask", "answers"),
    [("sst2", sentiments, ["POSITIVE", "NEGATIVE"]), ("t5", german, ["Der Hund", "Der Mann"])],
    ids=["distilbert", "t5-small"],
)
def test_a_hub_model_passes_its_audit_and_reads_order(hub, webgpu, shared, tmp_path, name, ask, answers):
    hub(MODELS[name])
    flags = ["--device", "webgpu", "--timeout", 600, "--cache-dir", shared / "cache"]
    flags += ["--max-length", 32 if name == "t5" else 64]
    if name == "t5":  # Its built-in probes take a software adapter too long.
        (probes := tmp_path / "probes.csv").write_text(PROBES)
        flags += ["--probes", probes]
    with serve_command(f"{name}={MODELS[name]}", *flags, wait=False) as client:
        client.timeout = 600
        client.wait_until_audited(seconds=3600)
        [model] = client.get("/v1/models").json()["models"]
        assert (model["provider"], model["verdict"]) == (webgpu.provider, "pass"), client.log.read_text()
        assert ask(client) == answers
