"""Every example in /docs works on the server that shows it."""

import pytest

from orderguard.api.examples import fit_examples


def examples(document):
    """Each operation's method, URL, query and JSON, as /docs fills them in."""
    for path, operations in document["paths"].items():
        for method, operation in () if "_file" in path else operations.items():  # Those need a file.
            given = {
                each["name"]: each["example"] for each in operation.get("parameters", ()) if "example" in each
            }
            query = {name: value for name, value in given.items() if f"{{{name}}}" not in path}
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            yield method, path.format(**given), query, body.get("example")


@pytest.mark.parametrize("first", [None, "t5"], ids=["as served", "three languages"])
def test_each_example_is_answered(server, first):
    """Two classifiers and three translators are served, so no example can leave the model out."""
    statuses = sorted(server.service.statuses(), key=lambda status: status.name != first)
    document = server.get("/openapi.json").json()
    document = fit_examples(document, statuses) if first == "t5" else document
    asked = [
        each
        for each in examples(document)
        if not each[1].endswith(("/audit", "/reload", "health", "health/ready", "/ping"))
    ]
    replies = [server.request(method, url, params=query, json=body) for method, url, query, body in asked]
    assert len(replies) > 25
    assert [(reply.request.url.path, reply.text) for reply in replies if reply.status_code != 200] == []


def test_a_route_with_no_model_says_so(locked):
    paths = locked.get("/openapi.json").json()["paths"]
    assert "No model" in paths["/v1/tag"]["post"]["description"]
    assert "No model" not in paths["/v1/classify"]["post"].get("description", "")
