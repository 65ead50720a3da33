"""Flags, ORDERGUARD_ variables and the TOML file."""

import inspect
import re
from pathlib import Path

import pytest

from orderguard.cli.serve import serve, watch
from orderguard.errors import InvalidInputError
from orderguard.settings import URL_SETTINGS, Settings, load_settings

NAMES = Settings.model_fields.keys() - {"version"}


@pytest.fixture
def load(tmp_path):
    def loaded(toml="", models=(), flags=None, **variables):
        config = tmp_path / "serve.toml"
        config.write_bytes(toml if isinstance(toml, bytes) else toml.encode())
        environment = {f"ORDERGUARD_{name}": value for name, value in variables.items()}
        return load_settings(models, config=config, environment=environment, **flags or {})

    return loaded


def test_every_setting_is_a_flag_and_is_documented():
    assert inspect.signature(serve).parameters.keys() == NAMES - {*URL_SETTINGS} | {"config"}
    assert inspect.signature(watch).parameters.keys() == NAMES | {"config"}
    page = (Path(__file__).parents[1] / "docs" / "configuration.md").read_text()
    assert set(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)) == NAMES - {"models"}


def test_a_flag_beats_a_variable_which_beats_the_file(load):
    flags = {"port": 3, "threads": None}
    settings = load("port = 1\nthreads = 1\nworkers = 1", flags=flags, PORT="2", THREADS="2", WORKERS="")
    assert (settings.port, settings.threads, settings.workers) == (3, 2, 1)


def test_a_models_table_beats_them_all_and_inherits_the_rest(load):
    toml = 'timeout = 9\n[models.a]\nsource = "x/a"\non-fail = "block"\n[models.b]\nsource = "x/b"'
    a, b = load(toml, flags={"on_fail": "warn"}).models.values()
    assert (a.on_fail, b.on_fail, a.timeout, b.timeout) == ("block", "warn", 9, 9)


def test_the_file_can_be_named_by_a_variable(tmp_path):
    (tmp_path / "serve.toml").write_text("port = 7")
    assert load_settings(environment={"ORDERGUARD_CONFIG": str(tmp_path / "serve.toml")}).port == 7


def test_paths_in_the_file_start_from_its_folder(load, tmp_path):
    (tmp_path / "here").mkdir()
    models = load('[models.a]\nsource = "here"\nprobes = "p.csv"\n[models.b]\nsource = "owner/b"').models
    assert (models["a"].source, models["a"].probes) == (str(tmp_path / "here"), tmp_path / "p.csv")
    assert models["b"].source == "owner/b"


@pytest.mark.parametrize(
    ("argument", "name", "source"),
    [
        ("models/sst2/", "sst2", "models/sst2/"),
        ("mood=models/sst2", "mood", "models/sst2"),
        ("google-t5/t5-small@v1.0", "t5-small", "google-t5/t5-small@v1.0"),
        ("owner/model@refs/pr/1", "model", "owner/model@refs/pr/1"),
        ("runs/lr=0.1", "lr-0.1", "runs/lr=0.1"),
        ("http://tei:8080/embed?key=s3cret", "tei-8080", "http://tei:8080/embed?key=s3cret"),
        ("search=http://tei/embed?v=1", "search", "http://tei/embed?v=1"),
        ("/srv/my model", "my-model", "/srv/my model"),
    ],
)
def test_a_models_name(load, argument, name, source):
    assert {name: own.source for name, own in load(models=[argument]).models.items()} == {name: source}


def test_models_from_a_variable_give_way_to_arguments(load):
    assert list(load(MODELS="a=x/a, x/b x/c").models) == ["a", "b", "c"]
    assert list(load(models=["x/d"], MODELS="x/b").models) == ["d"]


def test_kubernetes_service_links_are_ignored(load, caplog):
    address = "tcp://192.0.2.1:80"
    links = {"PORT": address, "PORT_80_TCP": address, "METRICS_PORT": address, "PORT_80_TCP_PORT": "80"}
    links |= {"SERVICE_HOST": "192.0.2.1", "SERVICE_PORT": "80", "SERVICE_PORT_HTTP": "80"}
    assert load(**links, PORT_80_TCP_PROTO="tcp", PORT_80_TCP_ADDR="192.0.2.1", VERSION="0.1.0") == load()
    assert not caplog.records


def test_a_variable_far_from_any_setting_only_warns(load, caplog):
    assert load(URL="x") == load()
    assert "ORDERGUARD_URL is not a setting" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(load, tmp_path, encoding):
    (tmp_path / "key").write_bytes("clé\r\n".encode(encoding))
    settings = load('# café\r\napi_key_file = "key"\r\n'.encode(encoding))
    assert settings.api_key.get_secret_value() == "clé"
    assert "clé" not in repr(settings)


def test_a_secrets_newline_is_not_part_of_the_key(load):
    assert load(API_KEY="abc\n").api_key.get_secret_value() == "abc"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"AUDIT_INTERVALL": "1"}, "unknown setting ORDERGUARD_AUDIT_INTERVALL: did you mean audit_interval"),
        ({"AUDIT_INTERVAL": "5m"}, "setting audit_interval: .* valid number.*'5m'"),
        ({"TIMEOUT": "nan"}, "setting timeout: .* finite"),
        ({"ON_FAIL": "ignore"}, "'block' or 'warn'"),
        ({"PORT": "70000"}, "setting port"),
        ({"API_KEY": ""}, "must hold one key"),
        ({"API_KEY": "a\nb"}, "must hold one key"),
        ({"API_KEY": "a", "API_KEY_FILE": "b"}, "not both"),
        ({"API_KEY_FILE": "absent"}, "cannot read absent"),
        ({"toml": "port = "}, "not valid TOML.*"),
        ({"toml": b"\0\1\2"}, "not text"),
        ({"toml": "version = 4"}, "setting version"),
        ({"toml": 'models = ["a"]'}, r"\[models.NAME\] table"),
        ({"toml": "[models.a]"}, "models.a.source"),
        ({"toml": '[models.a]\nsourse = "x"'}, "did you mean source"),
        ({"toml": '[models.a]\nsource = "x"\nport = 1'}, "put it above the tables"),
        ({"toml": '[models.v1.2]\nsource = "x"'}, r'\[models."v1.2"\]'),
        ({"toml": "max_queue = 1\nmax-queue = 2"}, "max_queue is set twice"),
        ({"toml": "max_queue = true"}, "max_queue: .*number"),
        ({"models": ["a/x", "b/x"]}, "two models are called x"),
        ({"models": ["a b=x"]}, "cannot name a model"),
    ],
)
def test_a_mistake_is_named(load, given, message):
    with pytest.raises(InvalidInputError, match=message):
        load(**given)
