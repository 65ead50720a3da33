"""No request can hold the server: large work leaves the event loop, takes turns, and ends with its caller."""

import itertools
import json
import socket
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from urllib.parse import quote_plus, urlencode

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orderguard.api import bodies, forms
from orderguard.api.bodies import LARGEST_BODIES
from orderguard.api.replies import write_json
from orderguard.api.server import EXECUTOR_THREADS
from orderguard.cancellation import stop_if_cancelled
from orderguard.documents import sections
from orderguard.inference import translation
from orderguard.serving import planning
from tests.support.engines import stalled
from tests.support.server import serve, wait_for

KEY = 'the "kéy" & more'
BODY_BYTES = 300_000
JSON = {"content-type": "application/json"}
LIBRE = {"source": "en", "target": "es"}
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)


@pytest.fixture(scope="module")
def server(releases, built):
    models = {"sorter": releases["first"], "en-es": "en-es"}
    models |= {head: built(f"bert+{head}") for head in ("embedder", "tagger")}
    with serve(models, api_key=KEY, max_body_bytes=BODY_BYTES, audit_interval=0) as client:
        client.headers = {"authorization": f"Bearer {KEY}".encode()}
        yield client


@pytest.fixture
def keyless(server):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
        yield client


@contextmanager
def connected(server, sent=b""):
    with socket.create_connection((server.base_url.host, server.base_url.port), timeout=60) as connection:
        connection.sendall(sent)
        yield connection


def held(server):
    return server.server.app.state.uploads


def status(connection):
    return int(connection.recv(4096).split()[1])


def head(path, size, key=KEY):
    authorization = f"authorization: Bearer {key}\r\n" if key else ""
    lines = f"content-type: application/json\r\ncontent-length: {size}\r\n{authorization}"
    return f"POST {path} HTTP/1.1\r\nhost: test\r\n{lines}\r\n".encode()


def posted(server, path, body):
    content = json.dumps(body).encode()
    return connected(server, head(path, len(content)) + content)


def set_timeout(server, monkeypatch, name, seconds):
    served = server.service.models[name]
    monkeypatch.setattr(served, "settings", served.settings.model_copy(update={"timeout": seconds}))


@pytest.fixture
def endless_splitting(monkeypatch):
    """Splitting a long text never ends by itself. Returns the events of its start and its end."""
    started, ended, test_ended = (threading.Event() for _ in range(3))
    split = translation.split_document

    def spin(text, **options):
        if len(text) < 1000:
            return split(text, **options)
        started.set()
        try:
            while not test_ended.is_set():
                stop_if_cancelled()
        finally:
            ended.set()

    monkeypatch.setattr(translation, "split_document", spin)
    yield started, ended
    test_ended.set()


def test_splitting_holds_up_nobody_and_ends_when_its_caller_hangs_up(server, endless_splitting):
    started, ended = endless_splitting
    with ExitStack() as callers:
        for _ in range(EXECUTOR_THREADS - 1):
            callers.enter_context(posted(server, "/v1/translate", {"text": "A dog. " * 20_000}))
        assert started.wait(60)
        assert server.get("/health/live").status_code == 200
        assert server.post("/v1/translate", json={"text": "A dog."}).status_code == 200
        assert server.post("/v1/classify", json={"text": ["a dog"] * 500}).status_code == 200
        assert not ended.is_set()
    assert ended.wait(60)
    assert server.post(
        "/v1/classify", json={"text": ["a dog" + " " * 50] * 2000, "truncate": True}
    ).is_success


def test_splitting_ends_at_the_model_s_deadline(server, endless_splitting, monkeypatch):
    set_timeout(server, monkeypatch, "en-es", 1)
    assert server.post("/v1/translate", json={"text": "a\n" * 50_000}).status_code == 504
    assert endless_splitting[1].wait(60)


def test_large_requests_take_turns_at_tokenising(server, monkeypatch):
    tokenizer, order, both_sent = server.service.models["sorter"].model.tokenizer, [], threading.Event()
    encode = tokenizer.encode

    def noting(text, *arguments, **options):
        both_sent.wait(60)
        order.append(text.strip())
        return encode(text, *arguments, **options)

    monkeypatch.setattr(tokenizer, "encode", noting)
    monkeypatch.setattr(planning, "TURN_SECONDS", 0)
    with ThreadPoolExecutor(2) as pool:
        texts = [{"text": [word.ljust(80)] * 1000, "truncate": True} for word in ("dog", "cat")]
        replies = [pool.submit(server.post, "/v1/classify", json=body) for body in texts]
        wait_for(lambda: held(server).authenticated_bytes > 160_000)
        both_sent.set()
    assert [reply.result().status_code for reply in replies] == [200, 200]
    assert sum(this != that for this, that in itertools.pairwise(order)) > 100


def test_a_request_is_planned_one_part_ahead_and_answered_in_order(server, monkeypatch):
    texts = [f"{number} dog" for number in range(100)]
    whole = server.post("/v1/classify", json={"text": texts}).json()["results"]
    tokenizer, seen = server.service.models["sorter"].model.tokenizer, set()
    encode = tokenizer.encode
    monkeypatch.setattr(planning, "PART_JOBS", 10)
    with stalled(server, "sorter") as send:
        monkeypatch.setattr(tokenizer, "encode", lambda text, *rest: seen.add(text) or encode(text, *rest))
        reply = send(texts)
        wait_for(lambda: len(seen) >= 20)
        assert server.post("/v1/embed", json={"text": texts}).status_code == 200
        assert len(seen) == 20
    scores = [[each["score"] for each in results] for results in (reply.result().json()["results"], whole)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/classify", {"text": ["a dog", "Zoe"]}),
        ("/v1/translate", {"text": 'Say "hi". Go.', "alternatives": 1}),
        ("/v1/embed", {"text": ["a dog"]}),
        ("/v1/tag", {"text": ["Zoe paid Max", ""]}),
        ("/v1/embeddings", {"input": ["a"]}),
        ("/translate", {"q": ["Hello."]} | LIBRE),
        ("/predict", {"inputs": [["a"], ["b"]]}),
        ("/models/en-es", {"inputs": "Hello."}),
        ("/models/tagger", {"inputs": ["Zoe paid Max"]}),
    ],
)
def test_a_reply_written_in_pieces_off_the_loop_is_the_same(server, monkeypatch, path, body):
    threads = []
    monkeypatch.setattr("orderguard.api.replies.SCALARS_AT_ONCE", 5)
    monkeypatch.setattr(
        "orderguard.api.replies.write_json",
        lambda *a, **k: threads.append(threading.current_thread().name) or write_json(*a, **k),
    )
    small, padded = (server.post(path, content=json.dumps(body).ljust(n), headers=JSON) for n in (0, 5000))
    assert (padded.status_code, padded.content) == (200, small.content)
    assert [name.partition("_")[0] for name in threads] == ["requests"]


@pytest.mark.parametrize("format", ["text", "html", "markdown"])
def test_a_very_long_paragraph_is_split_in_sections_into_the_same_sentences(monkeypatch, format):
    text = "The dog &amp; I saw www.a.org today. Did {name} pay? " * 40

    def split():
        return translation.split_document(text, format=format, language="en", fits=lambda sentence: True)

    whole = split().sentences
    monkeypatch.setattr(sections, "SECTION_CHARACTERS", 200)
    assert (document := split()).sentences == whole
    assert document.join(whole) == text


def test_a_very_long_text_is_tokenised_and_tagged_in_sections(server, monkeypatch):
    text, pair = "Zoe paid  Max.\nThe dog bit über, 狗 . " * 30, "a cat saw " * 50
    tokenizer = server.service.models["sorter"].model.tokenizer

    def encodings():
        return (
            tokenizer.encode_with_spans(text, pair),
            tokenizer.encode(text),
            tokenizer.encode(pair, text, limit=40),
        )

    def entities(texts):
        return [each["entities"] for each in server.post("/v1/tag", json={"text": texts}).json()["results"]]

    whole = encodings()
    monkeypatch.setattr(sections, "SECTION_CHARACTERS", 200)
    assert encodings() == whole
    parts = list(sections.sections(text))
    (found,), alone = entities([text]), entities([text[part] for part in parts])
    assert len(parts) > 5
    assert all(text[each["start"] : each["end"]] == each["text"] for each in found)
    starts = {part.start + each["start"] for part, own in zip(parts, alone, strict=True) for each in own}
    assert len(starts) - len(parts) < len(found)
    assert {each["start"] for each in found} <= starts


values = st.recursive(
    st.none() | st.integers() | st.text('a",[]{}\\é'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('a":[]\\', max_size=5), inner),
    max_leaves=12,
)


@seeded
@given(values)
def test_json_is_written_as_it_is(value):
    assert json.loads(write_json(value)) == value


@seeded
@given(values)
def test_only_what_is_outside_strings_is_counted(value):
    def count(node):
        inner = list(node.values()) if isinstance(node, dict) else node if isinstance(node, list) else None
        return 0 if inner is None else max(1, len(inner)) + sum(map(count, inner))

    text = json.dumps([value, 0]).ljust(10_000)
    assert bodies._has_more_values(text, count([value, 0]) - 1)
    assert not bodies._has_more_values(text, count([value, 0]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("path", ["/models/sorter", "/v1/embed", "/translate", "/v2/models/sorter/infer"])
def test_values_are_counted_before_they_are_validated(server, path, encoding):
    for body in ({"inputs": ['"'] + [""] * 17_000}, dict.fromkeys(map(chr, range(0x4E00, 0x9100)), 0)):
        content = json.dumps(body, separators=(",", ":"), ensure_ascii=False).encode(encoding)
        assert "16384 values" in server.post(path, content=content, headers=JSON).text


@pytest.mark.parametrize("start", ["", "a", "aa"])
def test_a_long_value_in_a_form_is_decoded_whole(start):
    text = start + "é 100% + 狗" * 10_000
    assert forms.read_urlencoded(f"q={quote_plus(text)}".encode()) == [("q", text)]


def test_few_of_many_faults_are_reported(server):
    reply = server.post("/v1/classify", json={"text": "a"} | dict.fromkeys(map(str, range(5000)), 0))
    assert (reply.status_code, reply.text.count("not permitted")) == (422, 3)


def test_a_caller_with_no_key_is_refused_before_its_body(server):
    with connected(server, head("/v1/classify", BODY_BYTES, key=None)) as connection:
        assert status(connection) == 401
    with connected(server, head("/translate", BODY_BYTES, key="wrong")) as connection:
        assert status(connection) == 403


@pytest.mark.parametrize(("key", "expected"), [(KEY, 200), (KEY[:-1], 403), (None, 403)])
@pytest.mark.parametrize("form", ["json", "data", "files", "params"])
def test_a_key_in_a_body_is_found_before_the_body_is_parsed(keyless, monkeypatch, form, key, expected):
    fields = {"q": '{"api_key": "x"} &api_key=x'} | LIBRE | ({"api_key": key} if key else {})
    if expected != 200:
        monkeypatch.setattr("orderguard.api.adapters.libretranslate.read_fields", None)
    sent = {name: (None, value) for name, value in fields.items()} if form == "files" else fields
    assert keyless.post("/translate", **{form: sent}).status_code == expected


def test_stalled_uploads_with_no_key_keep_out_nobody_who_has_one(server, keyless):
    with ExitStack() as uploads:
        stalled_ones = []
        for _ in range(LARGEST_BODIES):
            sent = head("/translate", BODY_BYTES, key=None) + b" " * (BODY_BYTES - 1)
            stalled_ones.append(uploads.enter_context(connected(server, sent)))
        wait_for(lambda: held(server).unauthenticated_bytes > (LARGEST_BODIES - 1) * BODY_BYTES)
        assert status(stalled_ones[0]) == 429
        body = json.dumps({"q": "Hello."} | LIBRE | {"api_key": KEY}).rjust(BODY_BYTES)
        for caller in (server, keyless):
            assert caller.post("/translate", content=body, headers=JSON).status_code == 200
    wait_for(lambda: held(server).unauthenticated_bytes == held(server).authenticated_bytes == 0)


def test_a_long_query_is_answered(server):
    query = urlencode({"q": "Hello." + " " * 60_000} | LIBRE)
    assert server.post(f"/translate?{query}").status_code == 200


def test_a_large_upload_needs_no_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    content = b"Hello.\n" + b" " * 3_000_000
    with serve({"en-es": "en-es"}, audit_interval=0) as server:
        reply = server.post("/translate_file", data=LIBRE, files={"file": ("a.txt", content)})
        translated = server.get(reply.raise_for_status().json()["translatedFileUrl"]).content
    assert translated.endswith(content[6:])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"q": (None, b"caf\xe9")}, "UTF-8"),
        ({"q": ("a.txt", b"Hello.")}, "not as a file"),
        ({str(name): (None, "a") for name in range(forms.MOST_FIELDS)}, "at most 32 fields"),
    ],
)
def test_a_multipart_form_that_cannot_be_read(server, files, cause):
    reply = server.post("/translate", data=LIBRE, files=files)
    assert reply.status_code == 400
    assert cause in reply.json()["error"]
