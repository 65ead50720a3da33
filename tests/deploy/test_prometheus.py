"""A real Prometheus, with the Compose file's configuration, scrapes a real server."""

import itertools
import json
import math
import re
import shutil
from pathlib import Path

import httpx
import pytest
import yaml

from tests.support.server import serve, wait_for
from tests.support.tools import daemon, free_port, run_tool
from tests.support.traffic import Call, traffic

DEPLOY = Path(__file__).parents[2] / "deploy"
DASHBOARD = json.loads((DEPLOY / "helm/files/dashboard.json").read_text())
QUERIES = [(panel["title"], target) for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]
VARIABLES = {"$model": ".*", "$instance": ".*", "$__rate_interval": "10m"}
# A rate needs two scrapes, and the first sample comes by chance.
TRAFFIC_SEEN = "rate(orderguard_tokens_total[10m]) > 0 and on (model) orderguard_traffic_order_samples"


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    """Asks its API. The server has the bundled `direction`, in use, and its blind twin."""
    folder, address = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{free_port()}"
    shutil.copy(DEPLOY / "helm/files/alerts.yml", folder)
    config = (DEPLOY / "compose/prometheus.yml").read_text().replace("15s", "1s")
    call = Call("/v1/classify", {"model": "good", "text": "send 50 from Ana to me"})
    arguments = [f"--config.file={folder / 'prometheus.yml'}", f"--storage.tsdb.path={folder / 'data'}"]
    arguments += [f"--web.listen-address={address}"]

    def ask(route, **parameters):
        reply = httpx.get(f"http://{address}/api/v1/{route}", params=parameters, trust_env=False, timeout=60)
        return reply.raise_for_status().json()["data"]

    with serve({"good": "direction", "blind": "direction-blind"}, traffic_sample=0.1) as server:
        (folder / "prometheus.yml").write_text(
            config.replace("orderguard:8000", server.base_url.netloc.decode())
        )
        with daemon("prometheus", *arguments, log=folder / "log", ready=f"http://{address}/-/ready"):
            with traffic(server.url, itertools.repeat(call), 5):
                wait_for(lambda: ask("query", query=TRAFFIC_SEEN)["result"], 300, 0.5)
            yield ask


@pytest.mark.parametrize(("title", "target"), QUERIES, ids=[title for title, _ in QUERIES])
def test_every_dashboard_query_returns_data(prometheus, title, target):
    query = target["expr"]
    for variable, value in VARIABLES.items():
        query = query.replace(variable, value)
    found = [
        series
        for series in prometheus("query", query=query)["result"]
        if math.isfinite(float(series["value"][1]))
    ]
    assert found
    assert set(re.findall(r"\{\{(\w+)\}\}", target["legendFormat"])) <= found[0]["metric"].keys()


def test_the_blind_model_raises_the_alerts_and_the_healthy_one_none(prometheus):
    def alerts():
        return {
            (alert["labels"]["alertname"], alert["labels"].get("model"))
            for alert in prometheus("alerts")["alerts"]
        }

    wait_for(
        lambda: {("OrderguardAuditFailed", "blind"), ("OrderguardModelBlocked", "blind")} <= alerts(),
        pause=0.5,
    )
    assert "good" not in {model for _, model in alerts()}


def test_the_alerts_and_the_manual_name_exactly_what_is_exported(prometheus):
    exported = {name for name in prometheus("label/__name__/values") if name.startswith("orderguard_")}
    assert set(re.findall(r"orderguard_\w+", (DEPLOY / "helm/files/alerts.yml").read_text())) <= exported
    documented = re.findall(
        r"^\| `(orderguard_\w+)`", (DEPLOY.parent / "docs/monitoring.md").read_text(), re.MULTILINE
    )
    assert set(documented) == {re.sub(r"_(bucket|count|sum)$", "", name) for name in exported}


@pytest.mark.parametrize("key", [{}, {"ORDERGUARD_API_KEY": "abc", "COMMAND": "watch"}])
def test_the_compose_file_is_valid_and_mounts_what_exists(key):
    config = run_tool("docker-compose", "--file", DEPLOY / "compose/compose.yaml", "config", env=key)
    services = yaml.safe_load(config)["services"]
    mounts = [volume for service in services.values() for volume in service["volumes"]]
    assert all(Path(mount["source"]).exists() for mount in mounts if mount["type"] == "bind")
    assert Path(services["orderguard"]["build"]["context"], "Dockerfile").exists()
    assert services["orderguard"]["environment"]["ORDERGUARD_API_KEY"] == key.get("ORDERGUARD_API_KEY")
    assert services["orderguard"]["command"] == [key.get("COMMAND", "serve")]
