"""A reload switches to a healthy candidate with no failed request, and to no other."""

import gc
import hashlib
import itertools
import json
import re
import shutil
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from orderguard.runtime.sources import BUNDLED
from orderguard.serving import served
from tests.support.checkpoints import sentences
from tests.support.engines import stalled, wait_for_queue
from tests.support.releases import AnswerKey, point
from tests.support.server import serve, wait_for
from tests.support.traffic import Call, traffic

CALLS = [Call("/v1/classify", {"text": sentences(count, seed=count)}) for count in range(1, 9)]


@pytest.fixture(scope="module")
def answers(releases):
    return AnswerKey("sorter", releases, CALLS)


@pytest.fixture(scope="module")
def folder(releases, tmp_path_factory):
    return shutil.copytree(releases["first"], tmp_path_factory.mktemp("live") / "sorter")


@pytest.fixture(scope="module")
def server(folder):
    with serve({"sorter": folder}, audit_interval=0) as client:
        yield client


def overwrite(folder, release):
    """In place, as `cp` does, which would change a memory-mapped model."""
    return shutil.copytree(release, folder, dirs_exist_ok=True)


def reload(server, name="sorter"):
    return server.post(f"/v1/models/{name}/reload")


def answer(server):
    return server.post("/v1/classify", json=CALLS[-1].body).raise_for_status().json()


def edit_manifest(folder, edit):
    manifest = json.loads((folder / "orderguard.json").read_text())
    edit(manifest)
    (folder / "orderguard.json").write_text(json.dumps(manifest))


def test_swaps_under_load_lose_nothing(server, folder, releases, answers):
    with traffic(server.url, itertools.cycle(CALLS), 30) as replies:
        for release, status in [("second", 200), ("blind", 409), ("first", 200)]:
            overwrite(folder, releases[release])
            assert reload(server).status_code == status
            wait_for(lambda seen=len(replies): len(replies) > seen + 10)  # noqa: B008
    assert answers.rejects(replies) == []
    assert len({reply.json()["digest"] for reply in replies}) == 2


def cut_short(name):
    return lambda folder, _: (folder / name).write_bytes((folder / name).read_bytes()[:200])


def flip_a_bit(folder, _):
    content = bytearray((folder / "weights.bin").read_bytes())
    content[len(content) // 2] ^= 1
    (folder / "weights.bin").write_bytes(content)


DAMAGE = {
    "blind": (lambda folder, others: overwrite(folder, others["blind"]), "failed its audit"),
    "one bit": (flip_a_bit, "weights.bin"),
    "old weights": (
        lambda folder, others: shutil.copy(others["first"] / "weights.bin", folder),
        "weights.bin",
    ),
    "half the weights": (cut_short("weights.bin"), "weights.bin"),
    "half the manifest": (cut_short("orderguard.json"), "orderguard.json"),
    "half the tokenizer": (cut_short("tokenizer.json"), "tokenizer"),
    "no manifest yet": (lambda folder, _: (folder / "orderguard.json").unlink(), "sorter"),
    "gone": (lambda folder, _: shutil.rmtree(folder), "no model folder"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_candidate_is_refused_and_reported(server, folder, releases, damage, caplog):
    before, refused = answer(server), server.metric("orderguard_reloads_total", result="refused")
    spoil, cause = DAMAGE[damage]
    spoil(overwrite(folder, releases["second"]), releases)
    reply = reload(server)
    assert reply.status_code == 409
    assert cause in reply.json()["detail"]
    assert "was not swapped" in caplog.text
    assert server.metric("orderguard_reloads_total", result="refused") == refused + 1
    assert answer(server) == before
    assert server.get("/health").status_code == 200


@pytest.mark.parametrize(("release", "status"), [("second", 200), ("blind", 409)])
def test_a_dry_run_judges_the_candidate_and_changes_nothing(server, folder, releases, release, status):
    def state():
        counts = [server.metric("orderguard_reloads_total", result=each) for each in ("swapped", "refused")]
        return answer(server), server.get("/v1/models/sorter/audit").json(), counts

    before = state()
    overwrite(folder, releases[release])
    reply = server.post("/v1/models/sorter/reload", json={"dry_run": True})
    assert reply.status_code == status
    assert reply.json().get("digest") != before[0]["digest"]
    assert state() == before


@pytest.mark.parametrize(
    ("action", "body"),
    [
        ("reload", {"json": {"dryrun": True}}),
        ("reload", {"json": {"dry_run": "true"}}),
        ("reload", {"data": {"dry_run": "true"}}),
        ("reload", {"content": '{"dry_run": true}'}),
        ("reload", {"params": {"dry_run": "true"}}),
        ("audit", {"json": {"dry_run": True}}),
    ],
)
def test_an_option_that_is_not_understood_is_refused(server, action, body):
    before = server.get("/v1/models/sorter/audit").json()
    assert server.post(f"/v1/models/sorter/{action}", **body).status_code == 422
    assert server.get("/v1/models/sorter/audit").json() == before


def test_the_running_model_passes_an_audit_after_its_files_are_overwritten(server, folder, releases):
    overwrite(folder, releases["blind"])
    assert server.post("/v1/models/sorter/audit").json()["verdict"] != "fail"


def test_a_model_for_another_task_is_refused(releases, built, tmp_path):
    with serve({"sorter": point(tmp_path / "current", releases["first"])}) as server:
        point(tmp_path / "current", built("t5"))
        assert "for translation" in reload(server).json()["detail"]


def test_a_relative_folder_that_is_gone_is_not_looked_for_on_the_hub(releases, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("orderguard.runtime.sources.download", lambda name, _: pytest.fail(name))
    link = point(tmp_path / "sorter", releases["first"])
    with serve({"sorter": "sorter"}) as server:
        link.unlink()
        assert "no model folder" in reload(server).json()["detail"]


def test_a_candidate_that_is_worse_on_the_same_probes_is_refused(tmp_path):
    """Its labels are the wrong way round, which no other check can see. Then so are its own probes'."""
    folder = overwrite(tmp_path / "sorter", BUNDLED / "direction" / "built")
    with serve({"sorter": folder}) as server:
        edit_manifest(folder, lambda manifest: manifest["profile"]["labels"].reverse())
        assert "down from the baseline's" in reload(server).json()["detail"]

        opposite = {"incoming": "outgoing", "outgoing": "incoming"}
        probes = folder / "probes.tsv"
        probes.write_text(re.sub("|".join(opposite), lambda label: opposite[label[0]], probes.read_text()))
        digest = hashlib.sha256(probes.read_bytes()).hexdigest()
        edit_manifest(folder, lambda manifest: manifest["hashes"].update({probes.name: digest}))
        assert "down from the baseline's" in reload(server).json()["detail"]


@pytest.fixture
def relabel(tmp_path):
    """Serves `direction`. The function renames its labels, and asks for a swap."""
    folder = overwrite(tmp_path / "sorter", BUNDLED / "direction" / "built")
    with serve({"sorter": folder}, audit_interval=0) as server:

        def swap(rename, **body):
            edit_manifest(folder, lambda old: old["profile"].update(labels=rename(old["profile"]["labels"])))
            return server.post("/v1/models/sorter/reload", json=body)

        yield swap


def test_labels_that_the_probes_no_longer_fit_must_be_meant(relabel, caplog):
    refused = relabel(lambda _: ["LABEL_0", "LABEL_1"])
    assert refused.status_code == 409
    assert all(words in refused.json()["detail"] for words in ("to [LABEL_0, LABEL_1]", "accept_changes"))
    renamed, unchecked = relabel(list, accept_changes=True).json()["changes"]
    assert "no longer fit" in unchecked
    assert f"was swapped: {renamed}" in caplog.text
    # With no probes left to lose, a new order needs no consent.
    assert relabel(lambda labels: labels[::-1]).json()["changes"] == [
        "the order of the labels changed from [LABEL_0, LABEL_1] to [LABEL_1, LABEL_0]"
    ]


def test_respelled_labels_are_named_and_still_held_to_the_running_score(relabel):
    backwards = relabel(lambda labels: [label.upper() for label in labels[::-1]])
    assert "down from the baseline's" in backwards.json()["detail"]
    (change,) = relabel(lambda labels: labels[::-1]).json()["changes"]
    assert "INCOMING" in change


def test_a_lower_score_can_be_accepted_and_a_better_release_undone(relabel):
    def turn_round(**body):
        return relabel(lambda labels: labels[::-1], **body)

    assert "accept_changes" in turn_round().json()["detail"]
    worse = relabel(list, accept_changes=True).json()
    assert any("`all` pairs fell" in change for change in worse["changes"])
    better = turn_round().raise_for_status().json()
    assert (
        better["probes"]["slices"][0]["pair_accuracy"] > worse["probes"]["slices"][0]["pair_accuracy"] + 0.5
    )
    assert turn_round().raise_for_status().json()["digest"] == worse["digest"]
    assert turn_round().status_code == 200
    # The same low score is still refused in files that have never been served.
    assert relabel(lambda labels: [label.upper() for label in labels[::-1]]).status_code == 409


def test_a_swap_revives_a_blocked_model(releases, tmp_path):
    with serve({"sorter": point(tmp_path / "current", releases["blind"])}) as server:
        assert server.get("/health/ready").status_code == 503
        point(tmp_path / "current", releases["first"])
        assert reload(server).status_code == 200
        assert server.get("/health/ready").status_code == 200


def test_warn_does_not_let_a_blind_model_replace_a_healthy_one(releases, tmp_path):
    with serve({"sorter": point(tmp_path / "current", releases["first"])}, on_fail="warn") as server:
        point(tmp_path / "current", releases["blind"])
        assert reload(server).status_code == 409
        assert server.post("/v1/models/sorter/reload", json={"accept_changes": True}).status_code == 409


def test_models_swap_one_at_a_time_while_both_answer(releases, monkeypatch):
    loading, released, load = [], threading.Event(), served.load_model

    def slow_load(name, *arguments):
        loading.append(name)
        released.wait(60)
        return load(name, *arguments)

    with serve(dict.fromkeys("ab", releases["first"])) as server, ThreadPoolExecutor(2) as pool:
        monkeypatch.setattr(served, "load_model", slow_load)
        swaps = [model.request("reload") for model in server.service.models.values()]
        wait_for(lambda: loading)
        replies = pool.map(lambda name: server.post("/v1/classify", json={"text": "a", "model": name}), "ab")
        assert [reply.status_code for reply in (*replies, server.get("/health"))] == [200] * 3
        assert len(loading) == 1
        released.set()
        assert [swap.result(120).verdict for swap in swaps] == ["warn", "warn"]


def test_replaced_and_refused_models_are_freed(releases, tmp_path, monkeypatch, request):
    engines, load = weakref.WeakSet(), served.load_model

    def watched_load(*arguments):
        model = load(*arguments)
        engines.add(model.engine)
        return model

    monkeypatch.setattr(served, "load_model", watched_load)
    request.addfinalizer(gc.enable)
    gc.disable()
    with serve({"sorter": point(tmp_path / "current", releases["first"])}) as server:
        for release in ("second", "blind"):
            with stalled(server, "sorter"), pytest.raises(httpx.ReadTimeout):
                server.post("/v1/classify", json={"text": "a"}, timeout=httpx.Timeout(60, read=0.3))
            wait_for_queue(server, "sorter", 0)
            assert server.post("/v1/classify", json={"text": " dog" * 200}).status_code == 422
            point(tmp_path / "current", releases[release])
            reload(server)
        wait_for(lambda: len(engines) == 1, seconds=60)
