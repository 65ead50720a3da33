import pytest

from tests.support import fleet as models
from tests.support.server import serve


@pytest.fixture(scope="session")
def fleet(built, made_once):
    return models.make_fleet(built, made_once)


@pytest.fixture(scope="session")
def server(fleet):
    with serve(fleet, audit_interval=0) as client:
        yield client


@pytest.fixture(scope="session")
def locked(fleet):
    """A key, small limits, and one model for each job."""
    limits = {"api_key": models.KEY, "max_body_bytes": 2000, "max_texts": 3, "audit_interval": 0}
    limits["cors_origin"] = ["https://shop.example", "HTTP://localhost:80/"]
    with serve({name: fleet[name] for name in ("en-es", "bert", "ranker")}, **limits) as client:
        yield client


@pytest.fixture(scope="session")
def translated(server):
    """What the native route answers."""

    def ask(text, **options):
        reply = server.post("/v1/translate", json={"text": text, "target": "es"} | options)
        return [item["text"] for item in reply.raise_for_status().json()["translations"]]

    return ask


@pytest.fixture(scope="session")
def classified(server):
    """What the native route answers."""

    def ask(text, **options):
        reply = server.post("/v1/classify", json={"text": text, "model": "bert"} | options)
        return reply.raise_for_status().json()["results"]

    return ask
