"""The command and /translate_file treat a file alike. tests/documents covers each format."""

import json

import httpx
import pytest

from tests.support.server import run_command

PAGE = '!!! note "Hot water"\n\n    I like tea.\n\ncar[](a.md)\n'
TERMS = {"car": "Auto!"}
"""An exclamation mark would turn the link into an image."""


def upload(server, name, content, **fields):
    data = {"source": "en", "target": "es", "model": "en-es", **fields}
    return server.post("/translate_file", data=data, files={"file": (name, content)})


def test_a_passage_that_keeps_its_source_is_reported_with_its_line(server, translated, tmp_path):
    (file := tmp_path / "page.md").write_text(PAGE)
    (terms := tmp_path / "terms.json").write_text(json.dumps(TERMS))
    result = run_command("translate", "en-es", file, "--glossary", terms)
    assert result.returncode == 0 and f"warning: {file}, line 5: a passage keeps its source" in result.stderr
    reply = upload(server, "page.md", PAGE, glossary=json.dumps(TERMS)).json()
    assert (reply["finishReason"], reply["untranslatedLines"]) == ("incomplete", [5])
    for page in (result.stdout, httpx.get(reply["translatedFileUrl"], trust_env=False).text):
        assert page.endswith(f"\n    {translated('I like tea.')[0]}\n\ncar[](a.md)\n")
    body = {"text": PAGE, "format": "markdown", "target": "es", "glossary": TERMS}
    assert server.post("/v1/translate", json=body).json()["translations"][0]["untranslated_lines"] == [5]


@pytest.mark.parametrize("name", ["page.mdx", "Localizable.strings", "strings.xml", "letter.docx"])
def test_an_extension_that_is_not_read_is_refused_by_name(server, tmp_path, name):
    (file := tmp_path / name).write_bytes(b"PK\0")
    result, reply = run_command("translate", "en-es", file), upload(server, name, b"PK\0")
    assert result.returncode != 0 and reply.status_code == 400 and "--format text" in result.stderr
    for message in (result.stderr, reply.json()["error"]):
        assert f"{file.suffix} files are not translated" in message and ".md, .markdown" in message


def test_text_needs_no_extension_and_can_be_forced(server, translated, tmp_path):
    (tea,) = translated("I like tea.")
    (file := tmp_path / "notes.log").write_text("I like tea.")
    assert run_command("translate", "en-es", file, "--format", "text").stdout == tea
    for reply in (
        upload(server, "README", "I like tea."),
        upload(server, "a.log", "I like tea.", format="text"),
    ):
        assert httpx.get(reply.json()["translatedFileUrl"], trust_env=False).text == tea
