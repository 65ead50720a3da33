"""--cors-origin. test_page.py has a real browser call the server from another origin."""

import pytest

from orderguard.errors import InvalidInputError
from orderguard.settings import load_settings

ALLOWED = "access-control-allow-origin"


def preflight(server, origin):
    asked = {"access-control-request-method": "POST", "access-control-request-headers": "authorization"}
    return server.options("/v1/classify", headers={"origin": origin} | asked)


def test_only_the_named_origins_are_allowed_and_asking_needs_no_key(locked, server):
    for origin in ("https://shop.example", "http://localhost"):
        assert preflight(locked, origin).raise_for_status().headers[ALLOWED] == origin
    assert ALLOWED not in preflight(locked, "https://other.example").headers
    assert ALLOWED not in preflight(server, "https://shop.example").headers


def test_a_page_can_read_an_error(locked):
    reply = locked.post("/translate", json={}, headers={"origin": "https://shop.example"})
    assert (reply.status_code, reply.headers[ALLOWED]) == (403, "https://shop.example")


def test_a_variable_holds_several():
    given = {"ORDERGUARD_CORS_ORIGIN": "https://a.example:443, http://[::1]:3000/"}
    assert load_settings(environment=given).cors_origin == ["https://a.example", "http://[::1]:3000"]


@pytest.mark.parametrize("origin", ["shop.example", "https://shop.example/cart", "https://*.example"])
def test_what_no_browser_sends_is_refused(origin):
    with pytest.raises(InvalidInputError, match="a scheme and a host"):
        load_settings(environment={}, cors_origin=[origin])
