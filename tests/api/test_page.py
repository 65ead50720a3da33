"""The status page and /docs, in Chromium. The page's clock stands still until a test moves it."""

import json
import os
import re
import shutil
import signal
import threading
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest
from playwright.sync_api import expect, sync_playwright

from orderguard.serving import served
from orderguard.serving.watching import Watcher
from tests.support.engines import intercepted
from tests.support.fleet import KEY, TOO_LONG
from tests.support.server import serve, serve_command, wait_for
from tests.support.stand_in import stand_in, toy_embedder
from tests.support.tools import free_port

MARKUP = "<img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True}
GREEN = "rgb(26, 127, 55)"

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")) and not os.environ.get("CI"):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Fails the test if a page asks for another origin, breaks its own policy or throws."""
    faults, contexts = [], []

    def open_page(server, path="/", also=None, **options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(120_000)
        ours = tuple(f"{each.url}/" for each in (server, also) if each)
        context.route(
            lambda url: not url.removeprefix("blob:").startswith(ours),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        if path != "/docs":
            context.clock.pause_at("2030-01-01T12:00:00Z")
        page = context.new_page()
        page.goto(server.url + path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def lenient(fleet, server, tmp_path_factory):
    """Serves models that fail, and lets the other server's pages call it."""
    entails = shutil.copytree(fleet["bert"], tmp_path_factory.mktemp("page") / "entails")
    manifest = json.loads((entails / "orderguard.json").read_text())
    manifest["profile"]["labels"] = ["contradiction", "entailment"]
    (entails / "orderguard.json").write_text(json.dumps(manifest))
    models = {"good": "direction", "blind": fleet["blind"], "entails": entails}
    with serve(models, on_fail="warn", audit_interval=0, cors_origin=[server.url]) as client:
        yield client


def refresh(page):
    """Moves the clock to the page's next look at the server."""
    page.clock.run_for(4000)


def card(page, name):
    return page.locator(".card").filter(has=page.get_by_role("link", name=name, exact=True))


def greens(page, within="main"):
    script = """(root, green) => [root, ...root.querySelectorAll("*")].filter((each) => {
        const style = getComputedStyle(each);
        return [style.color, style.borderTopColor, style.fill].includes(green);
    }).length"""
    return page.locator(within).evaluate(script, GREEN)


def compare(page, model, *texts):
    page.get_by_role("combobox").select_option(model)
    for name, text in zip("ab", texts, strict=False):
        page.locator(f"[name={name}]").fill(text)
    page.get_by_role("button", name="Compare").click()


def test_it_shows_each_audit_and_fits_a_phone(visit, server):
    page = visit(server, **PHONE)
    expect(page.locator(".card")).to_have_count(len(server.service.models))
    for name in ("en-es", "blind"):
        report, section = server.get(f"/v1/models/{name}/audit").json(), page.locator(f"#model-{name}")
        expect(section.locator("h2")).to_contain_text(f"{name} {report['verdict']}")
        text = section.text_content()
        assert [
            each for each in [*report["positions"], *report["checks"]] if each["detail"] not in text
        ] == []
        for part in report["probes"]["slices"]:
            row = section.locator(f"tr:has(th:text-is('{part['name']}'))")
            expect(row).to_contain_text(f"{part['pair_accuracy']:.1%}")
    expect(page.locator("#model-blind h2")).to_contain_text("blocked")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    # A translator's pairs are scored on given translations, so none of them is what it wrote.
    expect(page.locator("#model-t5 .pairs th").last).to_have_text("Rated likelier")
    expect(page.locator("#model-blind .pairs th").last).to_have_text("Got")


def test_a_blocked_models_card_has_the_cure_and_the_report(visit, server):
    page, checks = visit(server, **PHONE), server.get("/v1/models/blind/audit").json()["checks"]
    cure = next(check["advice"] for check in checks if check["name"] == "permutation")
    expect(card(page, "blind")).to_contain_text(
        re.compile(f"refuses every request.*order-blind.*{cure}", re.S)
    )
    is_cut = "parts => parts.some((part) => part.scrollHeight > part.clientHeight + 8)"
    assert not card(page, "blind").locator("p").evaluate_all(is_cut)
    expect(page.locator("#legend")).to_contain_text("A low score is a gap in its training")
    expect(page.locator("#legend")).to_be_visible()
    card(page, "blind").get_by_role("link", name="Full report").click()
    expect(page).to_have_title("blind: fail · orderguard audit")
    expect(page.locator("h1 .badge")).to_have_css("color", "rgb(196, 32, 44)")


def test_a_link_and_going_back_keep_the_place(visit, server):
    page = visit(server, "/#model-bert")
    expect(page.locator("#model-bert h2")).to_be_in_viewport()
    page.get_by_role("combobox").select_option("ranker")
    page.locator("[name=a]").fill("my own words")
    (
        link := page.locator("#model-blind").get_by_role("link", name="Full report")
    ).scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    link.click()
    page.wait_for_url("**/status/blind")
    page.go_back()
    expect(link).to_be_in_viewport()
    assert page.evaluate("scrollY") == place > 1000
    expect(page.get_by_role("combobox")).to_have_value("ranker")
    expect(page.locator("[name=a]")).to_have_value("my own words")


def test_the_box_serves_every_task_and_text_stays_text(visit, server, translated):
    page = visit(server)
    for model, outcome in [("embedder", "The vectors differ"), ("tagger", "The entities differ")]:
        compare(page, model)
        expect(page.locator("#outcome")).to_contain_text(outcome)
    texts = ["The dog bit the man.", f"The man bit `{MARKUP}`."]
    compare(page, "en-es, en to es", *texts)
    expect(page.locator(".answer")).to_have_text(translated(texts))
    expect(page.locator("#answers")).to_contain_text(MARKUP)

    texts = ["<p>I like <i>tea</i>.</p><script>Open the door.</script>", "<p>The man bit the dog.</p>"]
    page.get_by_label("HTML").check()
    compare(page, "en-es, en to es", *texts)
    expect(page.locator(".answer")).to_have_text(translated(texts, format="html"))
    assert translated(texts, format="html") != translated(texts)

    compare(page, "ranker")
    expect(page.locator(".answer").first).to_contain_text("<i>relevance</i>")
    expect(page.locator("main img, main i")).to_have_count(0)
    compare(page, "bert", "good", "good")
    expect(page.locator("#outcome")).to_contain_text("saw no difference")


@pytest.mark.parametrize(
    ("logits", "outcome", "shown"),
    [
        ([-11.0, -11.4], "The scores differ.", ["0.0000167", "0.0000112"]),
        ([11.0, 11.4], "The scores differ.", ["0.99998", "0.99999"]),
        ([0.0, 0.0009], "The same scores: the model saw no difference.", ["0.500", "0.500"]),
    ],
)
def test_a_rerankers_scores_are_compared_as_logits(visit, server, logits, outcome, shown):
    page, remaining = visit(server), iter(logits)
    with intercepted(server, "ranker", after=lambda rows: [row * 0 + next(remaining) for row in rows]):
        compare(page, "ranker", "good not bad", "bad not good")
        expect(page.locator("#outcome")).to_have_text(outcome)
    assert sorted(text.split()[-1] for text in page.locator(".answer .muted").all_inner_texts()) == sorted(
        shown
    )


def test_answers_come_into_view_and_go_with_their_text(visit, server):
    page = visit(server, viewport={"width": 1366, "height": 768})
    page.get_by_role("button", name="Compare").evaluate("button => button.scrollIntoView(false)")
    compare(page, "en-es, en to es")
    expect(page.locator(".answer")).to_have_count(2)
    expect(page.locator("#result")).to_be_in_viewport(ratio=1)
    page.locator("[name=a]").fill("Other words.")
    expect(page.locator(".answer")).to_have_count(0)
    expect(page.locator("#outcome")).to_be_empty()


def test_a_hidden_second_text_is_not_sent(visit, server):
    page = visit(server)
    page.get_by_role("combobox").select_option("ranker")
    page.get_by_label("Second text").fill("a passage")
    for model, sent in [("bert", None), ("ranker", ["a passage"] * 2)]:
        with page.expect_request("**/v1/classify") as request:
            compare(page, model)
        assert request.value.post_data_json.get("text_pair") == sent
        expect(page.get_by_label("Second text")).to_be_visible(visible=bool(sent))


def test_an_entailment_model_takes_the_readers_own_labels(visit, lenient):
    page = visit(lenient)
    expect(page.get_by_role("combobox")).to_have_value("good")
    expect(page.get_by_label("your own labels")).to_be_hidden()
    page.get_by_role("combobox").select_option("entails")
    page.get_by_label("your own labels").fill("good, bad, good,")
    expect(page.get_by_label("Second text")).to_be_disabled()
    compare(page, "entails")
    expect(page.locator(".answer p:first-child")).to_have_text([re.compile("^(good|bad)$")] * 2)


def test_a_refused_swap_is_shown_until_one_succeeds(visit, lenient):
    weights = Path(lenient.service.find("entails").settings.source, "weights.bin")
    aside = weights.rename(weights.with_name("aside"))
    assert lenient.post("/v1/models/entails/reload").status_code == 409
    aside.rename(weights)
    page = visit(lenient)
    expect(card(page, "entails")).to_contain_text("A swap was refused")
    expect(page.locator("#model-entails")).to_contain_text(f"cannot read {weights}")
    lenient.post("/v1/models/entails/reload").raise_for_status()
    refresh(page)
    expect(card(page, "entails")).not_to_contain_text("A swap was refused")


def test_the_box_words_its_errors_for_a_person(visit, server):
    page = visit(server)
    compare(page, "bert", "good", TOO_LONG)
    expect(page.locator(".answer").last).to_contain_text("too long, so the model read only 96 tokens")
    for model, second, says in [
        ("bert", " ", "Write some words in both boxes."),
        (
            "blind",
            "bad",
            "blind failed its audit, so it answers nothing. Its card says what is wrong and what to do.",
        ),
    ]:
        compare(page, model, "good", second)
        expect(page.locator("#outcome")).to_have_text(says)


def test_a_verdict_that_changes_while_the_page_is_open(visit, lenient):
    page, section = visit(lenient), "#model-good"
    expect(card(page, "good").locator(".badge")).to_have_text("pass")
    expect(card(page, "good")).not_to_contain_text("still answers")
    expect(card(page, "blind")).to_contain_text("It still answers requests")
    assert greens(page, f"{section} h2")
    page.locator("#model-blind").evaluate("element => element.scrollIntoView()")
    top = page.locator("#model-blind").bounding_box()["y"]

    with intercepted(lenient, "good", after=lambda logits: [row + 5 for row in logits]):
        lenient.post("/v1/models/good/audit").raise_for_status()
    refresh(page)
    expect(card(page, "good").locator(".badge")).to_have_text("fail")
    expect(page.locator(section)).to_contain_text("It still answers requests")
    assert not greens(page, f"{section} h2") and not greens(page, ".card:first-child")
    assert page.locator("#model-blind").bounding_box()["y"] == pytest.approx(top, abs=1)

    page.locator(section).get_by_role("button").click()
    expect(page.locator(f"{section} output")).to_have_text("The audit finished.")
    expect(card(page, "good").locator(".badge")).to_have_text("pass")

    plot, history = page.locator(f"{section} .trend").last, lenient.service.find("good").status().history
    times = [f"{history[0].finished_at:%H:%M:%S}", f"{history[-1].finished_at:%H:%M:%S} UTC"]
    expect(plot.locator(".time")).to_have_text(times)
    threshold = next(check.threshold for check in history[-1].checks if check.name == "permutation")
    expect(plot).to_contain_text(f"the threshold, {threshold:.3g}.")
    line, dot = (plot.locator(part).last.bounding_box() for part in (".threshold", "circle"))
    assert dot["y"] < line["y"]
    expect(page.locator(section)).to_contain_text("A gap is the difference")


def test_an_audit_that_cannot_finish_says_so_at_its_button(visit, lenient):
    page, auditor = visit(lenient), lenient.service.find("good").loaded.auditor
    note = page.locator("#model-good output")
    with mock.patch.object(auditor, "audit", side_effect=MemoryError("no memory left")):
        page.locator("#model-good").get_by_role("button").click()
        expect(card(page, "good")).to_contain_text("stale")
    expect(note).to_have_text("No new verdict. The audit could not finish: no memory left.")
    expect(note).to_be_in_viewport()
    assert not greens(page, ".card:first-child") and not greens(page, "#model-good")
    lenient.post("/v1/models/good/audit").raise_for_status()
    refresh(page)
    expect(note).to_be_empty()
    assert greens(page, ".card:first-child")


@contextmanager
def suspended(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def test_a_suspended_server_leaves_nothing_green(visit):
    with serve_command("direction", "--threads", 1, "--cors-origin", "https://a.example") as server:
        page = visit(server, **PHONE)
        expect(page.locator(".card .badge")).to_have_text("pass")
        assert greens(page)
        with suspended(server.process):
            page.get_by_role("button", name="Audit now").click()
            page.clock.run_for(10_000)
            expect(page.get_by_role("alert")).to_contain_text("not answering. What is shown is from 12:00:00")
            expect(page.locator("output")).to_contain_text("may not finish")
            page.locator(".run").scroll_into_view_if_needed()
            expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
            assert not greens(page)
        expect(page.locator("output")).to_have_text("The audit finished.")
        expect(page.get_by_role("alert")).to_be_hidden()
        assert greens(page)

        # A computer that wakes has not heard from the server for hours.
        with suspended(server.process):
            page.clock.fast_forward("02:00:00")
            expect(page.get_by_role("alert")).to_contain_text("may be out of date")
            assert not greens(page)


def test_a_restart_keeps_the_choice_and_the_place_and_another_key_drops_the_cards(visit, fleet, monkeypatch):
    models, port = dict.fromkeys(["first", "second"], fleet["bert"]), free_port()
    with serve(models, port=port) as server:
        page = visit(server)
        page.get_by_role("combobox").select_option("second")
    page.locator("#model-second .run").scroll_into_view_if_needed()
    top = page.locator("#model-second .run").bounding_box()["y"]
    refresh(page)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")

    released, load = threading.Event(), served.load_model

    def second_is_slow(name, *given, **options):
        assert name == "first" or released.wait(120)
        return load(name, *given, **options)

    monkeypatch.setattr(served, "load_model", second_is_slow)
    with serve(models, port=port, wait=False) as server:
        wait_for(lambda: server.service.find("first").loaded)
        refresh(page)
        expect(page.locator(".card .badge")).to_have_text(["warn", "loading"])
        assert page.locator("#model-second .run").bounding_box()["y"] == pytest.approx(top, abs=60)
        assert not greens(page, "#model-second")
        page.get_by_role("button", name="Compare").click()
        expect(page.locator("#outcome")).to_have_text("second is not ready. Try again in a moment.")
        released.set()
        server.wait_until_audited()
        refresh(page)
        expect(page.locator(".card .badge")).to_have_text(["warn", "warn"])
        expect(page.get_by_role("combobox")).to_have_value("second")

    with serve({"first": fleet["bert"]}, port=port, api_key=KEY):
        refresh(page)
        expect(page.get_by_label("API key")).to_be_visible()
        assert "first" not in page.content()


def test_the_key_form_recovers_and_a_server_with_only_blocked_models_says_so(visit, fleet):
    settings = {"port": free_port(), "api_key": KEY}
    with serve({"blind": fleet["blind"]}, **settings) as server:
        page = visit(server)
        page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    with serve({"blind": fleet["blind"]}, **settings):
        refresh(page)
        expect(page.locator("#unready")).to_contain_text("This server is unready")
        expect(page.get_by_role("alert")).to_be_hidden()


def test_a_report_in_a_new_tab_asks_for_the_key(visit, locked):
    page = visit(locked, "/status/en-es")
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    expect(page.locator("h1 .badge")).to_have_css("color", GREEN)
    page.reload()
    expect(page).to_have_title("en-es: pass · orderguard audit")


def test_a_watched_server_shows_what_is_unchecked_and_its_words_stay_text(visit):
    replies = [toy_embedder(limit=40)]
    with stand_in(lambda body: replies[-1](body)) as other:
        urls = {"search": f"{other.url}/embed", "absent": f"http://127.0.0.1:{free_port()}/embed"}
        with serve(urls, kind=Watcher, audit_interval=0) as watcher:
            page = visit(watcher)
            expect(page.locator(".card .badge")).to_have_text(["pass", "stale"])
            expect(card(page, "search")).to_contain_text("Not checked: positions that are distinct but wrong")
            expect(card(page, "absent")).to_contain_text("cannot reach")
            expect(page.locator("#trial")).to_be_hidden()
            replies.append(lambda body: (502, {}, MARKUP.encode()))
            page.get_by_role("button", name="Audit now").click()
            expect(card(page, "search")).to_contain_text(MARKUP)
            expect(page.locator("main img")).to_have_count(0)


def tab_to(page, target):
    for _ in range(30):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard cannot reach {target}")


def test_the_key_a_trial_an_audit_and_a_report_by_keyboard(visit, locked):
    page = visit(locked)
    expect(page.get_by_label("API key")).to_be_focused()
    assert "bert" not in page.content()
    assert [locked.get(path).status_code for path in ("/status", "/status/bert")] == [401, 401]
    page.keyboard.type("wrong\n")
    expect(page.get_by_role("alert")).to_have_text("That API key is wrong.")
    page.keyboard.type(f"{KEY}\n")
    expect(page.get_by_role("link", name="en-es")).to_be_focused()

    tab_to(page, page.get_by_role("button", name="Compare"))
    page.keyboard.press("Enter")
    expect(page.locator("#outcome")).to_have_text("The translations differ.")

    section = page.locator("#model-bert")
    dots = section.locator(".trend").first.locator("circle")
    before = dots.count()
    tab_to(page, section.get_by_role("button"))
    page.keyboard.press("Enter")
    expect(dots).to_have_count(before + 1)
    expect(section.get_by_role("button")).to_be_focused()

    with page.expect_popup() as popup:
        page.locator("#model-en-es").get_by_role("link", name="Full report").press("Enter")
    expect(popup.value.locator("h1 .badge")).to_have_css("color", GREEN)

    page.locator("[name=a]").fill("private words")
    page.get_by_role("button", name="Forget the key").click()
    expect(page.locator(".card, .model, option")).to_have_count(0)
    page.keyboard.type(f"{KEY}\n")
    expect(page.locator("[name=a]")).to_have_value(page.locator("option").first.get_attribute("data-a"))


def test_the_api_page_needs_no_internet_and_its_examples_work(visit, server):
    page = visit(server, "/docs", **PHONE)
    expect(page.locator("[data-path='/v1/translate']")).to_be_visible()
    assert page.evaluate("[innerWidth, document.documentElement.scrollWidth]") == [360, 360]
    block = page.locator(".opblock:has([data-path='/v1/classify'])")
    for button in (".opblock-summary-method", ".try-out__btn"):
        block.locator(button).click()
    with page.expect_response("**/v1/classify") as reply:
        block.locator(".execute").click()
    assert reply.value.status == 200, reply.value.text()


def test_the_api_pages_file_form_works_as_it_stands(visit, server):
    page = visit(server, "/docs")
    block = page.locator(".opblock:has([data-path='/translate_file'])")
    for button in (".opblock-summary-method", ".try-out__btn"):
        block.locator(button).click()
    file = {"name": "note.txt", "mimeType": "text/plain", "buffer": b"The dog bit the man."}
    block.locator("[type=file]").set_input_files(file)
    with page.expect_response("**/translate_file") as reply:
        block.locator(".execute").click()
    assert reply.value.status == 200, reply.value.text()


def test_only_a_named_origin_can_call_from_a_browser(visit, server, lenient):
    script = """([url, model]) => fetch(`${url}/v1/classify`, {
        method: "POST",
        headers: {"content-type": "application/json", authorization: "Bearer any"},
        body: JSON.stringify({model, text: "good"}),
    }).then((reply) => [reply.status, reply.headers.has("x-request-id")], () => "refused")"""
    assert visit(server, "/health/live", also=lenient).evaluate(script, [lenient.url, "good"]) == [200, True]
    assert visit(lenient, "/health/live", also=server).evaluate(script, [server.url, "bert"]) == "refused"
