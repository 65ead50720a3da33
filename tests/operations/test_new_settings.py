"""SIGHUP reads the settings file again: all of it applies, each model through its audit, or none does."""

import itertools
import signal

import pytest

from tests.support.server import serve_command, wait_for
from tests.support.traffic import Call, traffic

METRIC = "orderguard_settings_reloads_total"
FIRST = '[models.sorter]\nsource = "first"\n'


@pytest.fixture(scope="module")
def server(releases, tmp_path_factory):
    folder = tmp_path_factory.mktemp("settings")
    for name, release in releases.items():
        (folder / name).symlink_to(release)
    (file := folder / "settings.toml").write_text(FIRST)
    with serve_command("--config", file, "--threads", 1) as client:
        client.file = file
        yield client


def hang_up(server, text, result="applied"):
    def counts():
        return {each: server.metric(METRIC, result=each) for each in ("applied", "partial", "refused")}

    before = counts()
    server.file.write_text(text)
    server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: counts() != before, pause=0.2)
    assert counts() == before | {result: before[result] + 1}, server.log.read_text()


def digests(server):
    return {model["name"]: model["digest"] for model in server.get("/v1/models").json()["models"]}


def classify(server, model, texts=1, **options):
    return server.post("/v1/classify", json={"model": model, "text": ["a"] * texts}, **options).status_code


def test_models_are_added_changed_and_removed_with_no_failed_request(server):
    first = digests(server)["sorter"]
    calls = [Call("/v1/classify", {"model": "sorter", "text": "a dog"}), Call("/health/ready")]
    with traffic(server.url, itertools.cycle(calls), 10) as replies:
        hang_up(server, '[models.sorter]\nsource = "second"\n[models.new]\nsource = "first"\nmax_texts = 2')
        assert digests(server)["new"] == first != digests(server)["sorter"]
        assert (classify(server, "new", 2), classify(server, "new", 3)) == (200, 413)
        hang_up(server, FIRST)
    assert {reply.status for reply in replies} == {200}
    assert (digests(server), classify(server, "new")) == ({"sorter": first}, 404)
    assert 'model="new"' not in server.get("/metrics").text


def test_settings_whose_swap_is_then_refused_count_as_partial(server, releases):
    before, link = digests(server), server.file.with_name("first")
    for release, result in (("blind", "partial"), ("first", "applied")):
        link.unlink()
        link.symlink_to(releases[release])
        hang_up(server, FIRST, result)
        assert digests(server) == before


def test_limits_and_the_key_change_and_the_workers_wait_for_a_restart(server):
    hang_up(server, f'max_texts = 1\napi_key = "new"\nworkers = 3\n{FIRST}')
    assert classify(server, "sorter") == 401
    assert classify(server, "sorter", 2, headers={"authorization": "Bearer new"}) == 413
    assert "the change to workers needs a restart" in server.log.read_text()
    hang_up(server, FIRST)
    assert classify(server, "sorter") == 401  # Only a restart can leave the server open.
    server.headers["authorization"] = "Bearer new"
    assert classify(server, "sorter", 2) == 200


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ("[models", "not valid TOML"),
        ("", "they name no model"),
        (f"max_text = 1\n{FIRST}", "did you mean max_texts"),
        ('[models.renamed]\nsource = "./absent"', "no model folder"),
        ('[models.renamed]\nsource = "blind"', "renamed failed its audit"),
        ('[models.good]\nsource = "first"\n[models.sorter]\nsource = "blind"', "sorter would not be swapped"),
    ],
)
def test_a_bad_file_changes_nothing(server, tables, cause):
    before = digests(server), server.metric("orderguard_reloads_total", model="sorter", result="swapped")
    hang_up(server, f"max_texts = 1\n{tables}", "refused")
    wait_for(lambda: cause in server.log.read_text())
    assert (
        digests(server),
        server.metric("orderguard_reloads_total", model="sorter", result="swapped"),
    ) == before
    assert classify(server, "sorter", 2) == 200
    assert 'model="renamed"' not in server.get("/metrics").text
