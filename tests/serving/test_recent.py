"""A dry run on recent live inputs, and the count of predicted labels."""

import json
import logging
import shutil

import pytest

from orderguard.inference.classification import ClassifyRequest
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.loading import open_model
from orderguard.inference.tagging import TagRequest
from orderguard.inference.tasks import answer
from orderguard.inference.translation import TranslateRequest
from orderguard.serving.recent import KEPT, MOST_CHARACTERS, RecentInputs
from orderguard.settings import ModelOptions
from tests.support.checkpoints import sentences
from tests.support.releases import point
from tests.support.server import serve

TEXTS = [f"{text} zebrafish" for text in sentences(12)]


def relabelled(source, folder, labels):
    manifest = json.loads((shutil.copytree(source, folder) / "orderguard.json").read_text())
    manifest["profile"]["labels"] = labels
    (folder / "orderguard.json").write_text(json.dumps(manifest))
    return folder


def test_a_dry_run_counts_changed_answers_by_label_and_shows_no_text(built, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "orderguard")
    link = point(tmp_path / "current", relabelled(built("bert"), tmp_path / "old", ["a", "b"]))
    with serve({"m": link}, traffic_sample=1, audit_interval=0) as server:
        labels = [
            each["label"] for each in server.post("/v1/classify", json={"text": TEXTS}).json()["results"]
        ]
        usual = max("ab", key=labels.count)
        count = labels.count(usual)
        assert server.metric("orderguard_predicted_labels_total", label=usual) == count

        def dry_run():
            return server.post("/v1/models/m/reload", json={"dry_run": True}).raise_for_status()

        assert dry_run().json()["traffic"].items() >= {"inputs": len(TEXTS), "changed": 0}.items()
        point(
            link, relabelled(built("bert"), tmp_path / "new", ["c" if one == usual else one for one in "ab"])
        )
        traffic = (reply := dry_run()).json()["traffic"]
    assert (traffic["changed"], traffic["refused"]) == (count, 0)
    assert traffic["labels"][usual] == {"before": count, "after": 0, "changed": count}
    assert traffic["labels"]["c"] == {"before": 0, "after": count, "changed": 0}
    assert "zebrafish" not in reply.text + caplog.text


def test_a_callers_labels_become_no_series_and_a_models_need_the_key(built, tmp_path):
    folder = relabelled(built("bert"), tmp_path / "entails", ["contradiction", "entailment"])
    with serve({"m": folder}, traffic_sample=1, audit_interval=0, api_key="k", on_fail="warn") as server:
        server.headers["authorization"] = "Bearer k"
        server.post("/v1/classify", json={"text": "good", "labels": ["zebra", "fish"]}).raise_for_status()
        assert server.metric("orderguard_predicted_labels_total") is None
        traffic = server.post("/v1/models/m/reload", json={"dry_run": True}).json()["traffic"]
        assert traffic == {"inputs": 1, "changed": 0, "refused": 0, "labels": {}}
        server.post("/v1/classify", json={"text": "good"}).raise_for_status()
        assert server.metric("orderguard_predicted_labels_total") == 1
        del server.headers["authorization"]
        assert server.metric("orderguard_predicted_labels_total") is None


@pytest.mark.parametrize(
    ("family", "kind", "options"),
    [
        ("bert+embedder", EmbedRequest, {}),
        ("bert+tagger", TagRequest, {}),
        ("t5", TranslateRequest, {"source": "en", "target": "de", "max_tokens": 6}),
    ],
)
def test_each_task_tells_the_same_answer_from_another(built, family, kind, options):
    model, request = open_model(built(family)), kind(texts=TEXTS[:3], **options)
    recent, answers = RecentInputs(model, 1), answer(model, request)
    recent.draw_from(request, answers)
    assert recent.try_on(model, ModelOptions()).changed == 0
    recent.draw_from(request, answers[1:] + answers[:1])
    assert recent.try_on(model, ModelOptions()).changed > 0


def test_what_is_kept_is_bounded_and_nothing_is_by_default(built):
    model = open_model(built("bert"))
    request = ClassifyRequest(texts=["good"] * KEPT + ["bad", "a " * MOST_CHARACTERS], truncate=True)
    answers, recent, off = answer(model, request), RecentInputs(model, 1), RecentInputs(model, 0)
    for each in (recent, off):
        each.draw_from(request, answers)
    assert recent.try_on(model, ModelOptions()).inputs == KEPT - 1
    assert off.try_on(model, ModelOptions()) is None
