import re
import shutil

import pytest

from orderguard.audit.probes import load_probes
from orderguard.runtime.manifest import PROBES
from orderguard.runtime.sources import BUNDLED, bundled_names
from orderguard_models.networks.saved import Saved
from orderguard_models.training import direction
from orderguard_models.training.bundled import rebuild
from tests.support.server import run_command, serve

NAMES = ["direction", "direction-blind", "en-es"]


@pytest.fixture(scope="module")
def client():
    with serve({name: name for name in NAMES}, on_fail="warn") as client:
        yield client


def test_each_has_a_card_and_together_they_fit_in_20_mb():
    assert bundled_names() == NAMES
    assert all((BUNDLED / name / "README.md").is_file() for name in NAMES)
    assert sum(file.stat().st_size for file in BUNDLED.rglob("*") if file.is_file()) <= 20_000_000


@pytest.mark.parametrize(
    ("name", "verdict", "least", "most"),
    [("en-es", "pass", 0.8, 1), ("direction", "pass", 0.99, 1), ("direction-blind", "fail", 0, 0)],
)
def test_the_audit_and_the_pairs_in_int8(client, name, verdict, least, most):
    report = client.get(f"/v1/models/{name}/audit").json()
    assert (report["verdict"], report["host"]["precision"]) == (verdict, "int8")
    assert least <= report["probes"]["slices"][0]["pair_accuracy"] <= most


def test_en_es_translates_both_orders(client):
    reply = client.post("/v1/translate", json={"text": ["Tom called Mary.", "Mary called Tom."]}).json()
    assert [each["text"] for each in reply["translations"]] == ["Tom llamó a Mary.", "Mary llamó a Tom."]


def test_only_the_model_with_positions_tells_the_directions_apart(client):
    def results(model):
        texts = ["send 50 from Ana to me", "send 50 from me to Ana"]
        return client.post("/v1/classify", json={"model": model, "text": texts}).json()["results"]

    assert [result["label"] for result in results("direction")] == ["incoming", "outgoing"]
    first, second = results("direction-blind")
    assert first["scores"] == pytest.approx(second["scores"], abs=0.01)


def test_auditing_the_blind_model_exits_1():
    result = run_command("audit", "direction-blind", "--threads", 1)
    assert result.returncode == 1 and "order-blind" in result.stdout


def test_the_two_classifiers_differ_in_positions_alone():
    reading, blind = (Saved.read(BUNDLED / name / "checkpoint") for name in NAMES[:2])
    assert reading.config.shape.model_copy(update={"positions": "none"}) == blind.config.shape
    assert (reading.tokenizer, reading.probes) == (blind.tokenizer, blind.probes)


def test_the_probes_hold_out_whole_phrasings_and_names(tmp_path):
    direction.main(tmp_path)
    shipped = load_probes(BUNDLED / "direction" / "checkpoint" / PROBES)
    assert load_probes(tmp_path / "direction-probes.tsv").digest == shipped.digest
    seen = set(re.findall(r"\w+", (tmp_path / "direction.tsv").read_text(encoding="utf-8")))
    assert not seen & set(direction.UNSEEN_NAMES)
    assert not set(direction.UNSEEN_PHRASINGS) & set(direction.PHRASINGS)


def test_a_graph_is_rebuilt_from_the_weights_alone(client, tmp_path):
    shutil.copytree(BUNDLED / "direction" / "checkpoint", tmp_path / "direction" / "checkpoint")
    rebuild(tmp_path)
    request = {"model": "direction", "text": "wire the rent from my savings to Ben"}
    with serve({"direction": tmp_path / "direction" / "built"}) as rebuilt:
        new, shipped = (
            each.post("/v1/classify", json=request).json()["results"] for each in (rebuilt, client)
        )
    assert new[0]["scores"] == pytest.approx(shipped[0]["scores"], abs=1e-3)
