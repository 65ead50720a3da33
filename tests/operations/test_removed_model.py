import pytest

from orderguard.api.adapters import oip
from orderguard.errors import UnavailableError
from orderguard.serving.service import Service
from orderguard.settings import load_settings
from tests.support.server import serve


def test_a_model_removed_while_its_request_is_parsed_is_not_found(monkeypatch):
    with serve({"direction": "direction"}) as server:
        read_json = oip.read_json

        def remove_then_read(*arguments):
            server.service.models = {}
            return read_json(*arguments)

        monkeypatch.setattr(oip, "read_json", remove_then_read)
        tensor = {"name": "text", "shape": [1], "datatype": "BYTES", "data": ["send 50 from Ana to me"]}
        assert server.post("/v2/models/direction/infer", json={"inputs": [tensor]}).status_code == 404


def test_a_service_stops_with_a_model_that_has_not_started():
    service = Service(load_settings(["direction"], environment={}))
    service.stop()
    with pytest.raises(UnavailableError, match="no longer served"):
        service.find("direction").request("manual")
