"""The chart and the KServe runtime, against a real API server and against our own command line."""

import json
from importlib import metadata
from pathlib import Path

import pytest
import typer
import yaml

from orderguard.cli import app
from orderguard.settings import load_settings
from tests.support.tools import daemon, free_port, run_tool

DEPLOY = Path(__file__).parents[2] / "deploy"
CHART = DEPLOY / "helm"
EVERYTHING = ["--values", Path(__file__).with_name("values.yaml")]
NAMESPACE = {
    "apiVersion": "v1",
    "kind": "Namespace",
    "metadata": {
        "name": "strict",
        "labels": {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")},
    },
}


def render(*options):
    manifests = run_tool("helm", "template", "orderguard", CHART, "--namespace", "strict", *options)
    return {manifest["kind"]: manifest for manifest in yaml.safe_load_all(manifests) if manifest}


@pytest.fixture(scope="module")
def everything():
    return render(*EVERYTHING)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Runs kubectl or helm against an API server with no nodes, in a namespace held to `restricted`."""
    folder = tmp_path_factory.mktemp("cluster")
    store, peers, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    url, key, config = f"https://127.0.0.1:{port}", folder / "accounts.key", folder / "kubeconfig"
    run_tool("openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", key)
    (folder / "tokens").write_text("token,admin,1,system:masters\n")
    entries = {
        "cluster": {"server": url, "insecure-skip-tls-verify": True},
        "user": {"token": "token"},
        "context": {"cluster": "test", "user": "test", "namespace": "strict"},
    }
    sections = {f"{kind}s": [{"name": "test", kind: entry}] for kind, entry in entries.items()}
    config.write_text(json.dumps(sections | {"current-context": "test"}))
    etcd = [f"--data-dir={folder / 'etcd'}", f"--listen-peer-urls={peers}", "--unsafe-no-fsync"]
    etcd += [f"--listen-client-urls={store}", f"--advertise-client-urls={store}"]
    api = [f"--etcd-servers={store}", f"--secure-port={port}", f"--cert-dir={folder}"]
    api += ["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"]
    api += [f"--token-auth-file={folder / 'tokens'}", "--service-cluster-ip-range=10.0.0.0/24"]
    api += [f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"]
    api += [f"--service-account-issuer={url}", "--disable-admission-plugins=ServiceAccount"]
    client = {"verify": False, "headers": {"authorization": "Bearer token"}}

    def run(name, *arguments, **options):
        return run_tool(name, *arguments, env={"KUBECONFIG": str(config), "HOME": str(folder)}, **options)

    with (
        daemon("etcd", *etcd, log=folder / "etcd.log", ready=f"{store}/health"),
        daemon("kube-apiserver", *api, log=folder / "api.log", ready=f"{url}/readyz", **client),
    ):
        run("kubectl", "create", "--filename=-", input=json.dumps(NAMESPACE))
        yield run


def admit(cluster, *manifests):
    arguments = ["create", "--dry-run=server", "--warnings-as-errors", "--validate=strict", "--filename=-"]
    return cluster("kubectl", *arguments, input=yaml.safe_dump_all(manifests))


def pod_of(manifests):
    return manifests["Deployment"]["spec"]["template"]


def parse(arguments):
    """What our command line makes of a container's arguments."""
    command, *rest = arguments
    return typer.main.get_command(app).commands[command].make_context(command, rest).params


def test_helm_installs_and_upgrades_the_chart(cluster):
    run_tool("helm", "lint", "--strict", CHART, *EVERYTHING)
    cluster("helm", "install", "demo", CHART)
    cluster("helm", "upgrade", "demo", CHART, "--set", "models.direction.source=direction")
    deployment = json.loads(cluster("kubectl", "get", "deployment", "demo-orderguard", "--output=json"))
    assert deployment["metadata"]["generation"] == 2
    assert deployment["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"] == 0


def test_every_built_in_kind_is_admitted_as_restricted(cluster, everything):
    custom = ("ServiceMonitor", "PrometheusRule")
    for manifests in (render(), everything):
        built_in = [manifest for kind, manifest in manifests.items() if kind not in custom]
        assert len(admit(cluster, *built_in).splitlines()) == len(built_in)
    assert len(built_in) == 6


def test_the_api_server_does_refuse_a_weaker_pod(cluster):
    with pytest.raises(AssertionError, match="runAsNonRoot"):
        admit(cluster, render("--set", "podSecurityContext.runAsNonRoot=false")["Deployment"])


def test_the_kserve_container_is_admitted_and_its_arguments_parse(cluster):
    runtime = yaml.safe_load((DEPLOY / "kserve.yaml").read_text())["spec"]
    spec = {key: runtime[key] for key in ("containers", "volumes")}
    admit(cluster, {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec})
    (container,) = spec["containers"]
    assert "/tmp" in [mount["mountPath"] for mount in container["volumeMounts"]]
    assert parse(container["args"])["port"] == container["readinessProbe"]["httpGet"]["port"]


def test_the_server_reads_the_settings_that_the_chart_writes(everything, tmp_path):
    pod = pod_of(everything)
    (tmp_path / "api-key").write_text("abc\n")
    config = pod["metadata"]["annotations"]["orderguard/config"]
    (server,) = pod["spec"]["containers"]
    mounts = {mount["name"]: mount["mountPath"] for mount in server["volumeMounts"]}
    assert parse(server["args"])["config"] == Path(mounts["config"], "serve.toml")
    (tmp_path / "serve.toml").write_text(config.replace(mounts["api-key"], str(tmp_path)))
    settings = load_settings(config=tmp_path / "serve.toml", environment={})
    sources = {name: own.source for name, own in settings.models.items()}
    assert sources == {"sst2": "/models/sst2/v3", "T5_v1.1": "/exported/T5_v1.1", "direction": "direction"}
    assert (settings.models["sst2"].max_queue, settings.models["sst2"].audit_interval) == (2_000_000, 60)
    assert (settings.api_key.get_secret_value(), settings.max_body_bytes) == ("abc", 2**23)
    assert pod["spec"]["terminationGracePeriodSeconds"] > settings.drain_delay + 300 == 310


def test_the_chart_can_watch_other_servers(tmp_path):
    url = "http://tei.search:8080/embed"
    manifests = render("--set", f"command=watch,models.search.source={url},models.search.model=minilm")
    (server,) = pod_of(manifests)["spec"]["containers"]
    assert (server["args"][0], parse(server["args"])["port"]) == ("watch", 8000)
    (file := tmp_path / "serve.toml").write_text(
        pod_of(manifests)["metadata"]["annotations"]["orderguard/config"]
    )
    search = load_settings(config=file, environment={}).models["search"]
    assert (search.source, search.model) == (url, "minilm")
    others = render(), render("--set", "replicas=0")
    assert [each["Deployment"]["spec"]["replicas"] for each in (manifests, *others)] == [1, 2, 0]


def test_a_checkpoint_is_exported_for_the_gpu_where_the_server_looks(everything):
    spec = pod_of(everything)["spec"]
    (export,), (server,) = spec["initContainers"], spec["containers"]
    options = parse(export["args"])
    assert (str(options["out"]), options["precision"], options["max_length"]) == (
        "/exported/T5_v1.1",
        "fp32",
        256,
    )
    assert (export["image"], server["image"]) == ("team/orderguard:v7-export", "team/orderguard:v7-cuda")
    assert server["resources"]["limits"]["nvidia.com/gpu"] == 1
    assert "replicas" not in everything["Deployment"]["spec"]


def test_only_readiness_can_depend_on_a_verdict(everything):
    (server,) = pod_of(everything)["spec"]["containers"]
    paths = [server[f"{kind}Probe"]["httpGet"]["path"] for kind in ("startup", "liveness", "readiness")]
    assert paths == ["/health/live", "/health/live", "/health/ready"]


def test_the_monitoring_objects_select_the_service_and_hold_the_files(everything):
    monitor, service = everything["ServiceMonitor"]["spec"], everything["Service"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert service["metadata"]["labels"][monitor["jobLabel"]] == "orderguard"
    assert monitor["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
    assert service["spec"]["selector"].items() <= pod_of(everything)["metadata"]["labels"].items()
    assert everything["PrometheusRule"]["spec"] == yaml.safe_load((CHART / "files/alerts.yml").read_text())
    assert everything["ConfigMap"]["data"]["orderguard.json"] == (CHART / "files/dashboard.json").read_text()
    assert everything["ConfigMap"]["metadata"]["labels"]["grafana_dashboard"] == "1"


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("models.a.path=a/v1", "set modelVolume"),
        ("models.a.timeout=1", "one of path, checkpoint and source"),
        ("ingress.enabled=true", "set ingress.host"),
        ("settings.api_key=abc", "api_key"),
        ("replicaCount=3", "replicaCount"),
    ],
)
def test_a_mistake_in_the_values_is_named(option, cause):
    with pytest.raises(AssertionError, match=cause):
        render("--set", option)


@pytest.mark.parametrize(
    "name", ["helm/Chart.yaml", "kserve.yaml", "compose/compose.yaml", "baked.Dockerfile"]
)
def test_the_files_name_this_version(name):
    assert metadata.version("orderguard") in (DEPLOY / name).read_text()
