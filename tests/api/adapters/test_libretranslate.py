import json
from urllib.error import HTTPError

import pytest
from libretranslatepy import LibreTranslateAPI

from tests.support.fleet import KEY, TEXTS

ASK = {"q": TEXTS[0], "source": "en", "target": "es"}


def refusal(call, *arguments):
    with pytest.raises(HTTPError) as caught:
        call(*arguments)
    with caught.value as reply:
        body = json.load(reply)
    assert body.keys() == {"error"}
    return reply.code, body["error"]


def test_the_client_gets_the_native_answers(server, translated):
    client = LibreTranslateAPI(server.url)
    texts = [*TEXTS, "Tea & coffee?\r\n\r\n  1 + 1 is 100%.", ""]
    assert [client.translate(text, "en", "es") for text in texts] == translated(texts)


def test_the_client_lists_languages(server):
    languages = {language.pop("code"): language for language in LibreTranslateAPI(server.url).languages()}
    assert languages["en"] == {"name": "English", "targets": ["de", "es", "fr", "ro"]}
    assert languages["de"] == {"name": "German", "targets": []}


def test_the_client_detects_among_the_served_languages(server):
    client = LibreTranslateAPI(server.url)
    ((found,), (nearest,)) = map(client.detect, ["Der Hund hat den Mann gebissen.", "O cão mordeu um homem."])
    assert found["language"] == "de" and 90 < found["confidence"] <= 100
    assert nearest["language"] in [language["code"] for language in client.languages()]


def test_libretranslate_s_own_page_gets_its_alternatives(server):
    form = ASK | {"source": "auto", "format": "text", "alternatives": "3", "api_key": ""}
    reply = server.post("/translate", files={name: (None, value) for name, value in form.items()}).json()
    assert len({reply["translatedText"], *reply["alternatives"]}) == 4
    assert server.post("/translate", json=form | {"q": [TEXTS[0], ""]}).json()["alternatives"] == [
        reply["alternatives"],
        [],
    ]


def test_a_url_can_name_the_model(server):
    client = LibreTranslateAPI(f"{server.url}/models/t5")
    assert [language["code"] for language in client.languages()] == ["de", "en", "fr"]
    assert refusal(client.translate, "Hi", "en", "es") == (
        400,
        "t5 translates en to de, en to fr: set `source` and `target` to match",
    )


def test_the_client_is_told_of_a_blocked_model(server):
    status, error = refusal(LibreTranslateAPI(server.url).translate, "Hi", "en", "ro")
    assert status == 503 and "order-blind" in error


def test_the_client_sends_the_key_in_its_form(locked, translated):
    assert [LibreTranslateAPI(locked.url, KEY).translate(TEXTS[0])] == translated(TEXTS[0])
    assert refusal(LibreTranslateAPI(locked.url, "wrong").translate, "Hi")[0] == 403
    status, error = refusal(LibreTranslateAPI(locked.url).translate, "Hi")
    assert status == 403 and "`api_key`" in error
    status, error = refusal(LibreTranslateAPI(locked.url, KEY).translate, "a" * 2000)
    assert status == 400 and "2000 bytes" in error
    assert LibreTranslateAPI(locked.url, KEY).languages()
    assert refusal(LibreTranslateAPI(locked.url).languages)[0] == 403


@pytest.mark.parametrize(
    "sent",
    [
        {"json": ASK | {"api_key": KEY, "format": "text", "alternatives": 0}},
        {"json": ASK, "headers": {"authorization": f"Bearer {KEY}"}},
        {"data": ASK | {"alternatives": "0", "format": ""}, "params": {"api_key": KEY}},
        {"params": ASK | {"api_key": KEY}},
        {"files": {name: (None, value) for name, value in (ASK | {"api_key": KEY}).items()}},
    ],
    ids=["json", "bearer", "form", "query", "multipart"],
)
def test_every_way_to_send_the_fields(locked, translated, sent):
    assert locked.post("/translate", **sent).json() == {"translatedText": translated(TEXTS[0])[0]}


def test_the_reply_is_shaped_like_q(server, translated):
    def ask(**fields):
        return server.post("/translate", json=ASK | fields).json()

    assumed = {"language": "en", "confidence": 0}
    assert ask(q=TEXTS[:1]) == {"translatedText": translated(TEXTS[:1])}
    assert ask(q=TEXTS, source="auto") == {
        "translatedText": translated(TEXTS),
        "detectedLanguage": [assumed] * 3,
    }
    assert ask(source="auto")["detectedLanguage"] == assumed
    page = "<p>I like <b>tea</b>.</p><script>I like tea.</script>"
    assert (
        [ask(q=page, format="html")["translatedText"]] == translated(page, format="html") != translated(page)
    )
    assert ask(q=["Hi", ""], target="de")["finishReason"] == ["length", "stop"]


@pytest.mark.parametrize(
    ("sent", "says"),
    [
        ({"json": ASK | {"alternatives": -1}}, "`alternatives`"),
        ({"json": ASK | {"secret": "x"}}, "`secret`"),
        ({"json": ASK | {"format": "pdf"}}, "`format`"),
        ({"json": ASK | {"target": "ja"}}, "no model has those languages"),
        ({"json": ASK | {"target": ""}}, "`target`"),
        ({"json": ASK | {"model": "nope"}}, "no model is called"),
        ({"json": [ASK]}, "JSON object"),
        ({"data": {"source": "en", "target": "es"}}, "`q`"),
        ({"data": ASK | {"q": ["a", "b"]}}, "`q` was sent twice"),
        ({"content": b"q=caf%E9&source=en&target=es"}, "UTF-8"),
        ({"content": json.dumps(ASK)}, "application/json"),
        ({"files": {"q": ("a.txt", b"Hi")}}, "not as a file"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(server, sent, says):
    reply = server.post("/translate", **sent)
    assert reply.status_code == 400 and says in reply.json()["error"]
