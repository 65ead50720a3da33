"""schemathesis sends what the OpenAPI document allows, and what it does not, to every route."""

import subprocess
import sys
from pathlib import Path

from tests.support.server import serve

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
# Nearly always a served name and language, or the fuzzer would see little but 404s.
CONFIG = """
generation.max-examples = 10

[dictionaries.models]
values = ["sorter", "translator", "embedder", "tagger"]
[dictionaries.sources]
values = ["en"]
[dictionaries.targets]
values = ["de"]

[parameters]
"path.name" = { dictionary = "models", probability = 0.9 }
"path.model" = { dictionary = "models", probability = 0.9 }
"body.model" = { dictionary = "models", probability = 0.9 }
"body.source" = { dictionary = "sources", probability = 0.9 }
"body.target" = { dictionary = "targets", probability = 0.9 }

[[operations]]
include-path-regex = "/(audit|reload)$"
generation.max-examples = 2
"""


def test_no_reply_is_a_500_or_off_its_schema(releases, built, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    models = {"sorter": releases["first"], "translator": built("t5")}
    models |= {"embedder": built("bert+embedder"), "tagger": built("bert+tagger")}
    with serve(models, max_length=32, audit_interval=0) as server:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
        command += ["--checks", ",".join(CHECKS), "--phases", "examples,coverage,fuzzing", "--seed", "1"]
        command += ["--request-timeout", "300", "--suppress-health-check", "all"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=1800)
        assert result.returncode == 0, result.stdout + result.stderr
        assert server.metric("orderguard_requests_total", model="sorter", route="/v1/classify", code="200")
