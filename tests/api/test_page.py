"""The status page and /docs, in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.fleet import KEY

MARKUP = "<img src=x onerror=alert(1)>"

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

    def open_page(server, path="/", **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.route(
            lambda url: not url.startswith(f"{server.url}/"),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.goto(server.url + path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def compare(page, model, *texts):
    page.get_by_role("combobox").select_option(model)
    for name, text in zip("ab", texts, strict=False):
        page.locator(f"[name={name}]").fill(text)
    page.get_by_role("button", name="Compare").click()


def test_it_shows_each_audit_and_fits_a_phone(visit, server):
    page = visit(server, viewport={"width": 360, "height": 700}, is_mobile=True)
    expect(page.locator(".card")).to_have_count(len(server.service.models))
    for name in ("en-es", "blind"):
        report, section = server.get(f"/v1/models/{name}/audit").json(), page.locator(f"#model-{name}")
        expect(section.locator("h2")).to_contain_text(f"{name} {report['verdict']}")
        for entry in [*report["positions"], *report["checks"]]:
            expect(section).to_contain_text(entry["detail"])
        for part in report["probes"]["slices"]:
            row = section.get_by_role("row").filter(
                has=page.get_by_role("rowheader", name=part["name"], exact=True)
            )
            expect(row).to_contain_text(f"{part['pair_accuracy']:.1%}")
    expect(page.locator("#model-blind h2")).to_contain_text("blocked")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_two_orders_side_by_side_and_text_stays_text(visit, server, translated):
    page = visit(server)
    texts = ["The dog bit the man.", f"The man bit `{MARKUP}`."]
    compare(page, "en-es, en to es", *texts)
    expect(page.locator(".answer")).to_have_text(translated(texts))
    expect(page.locator("#answers")).to_contain_text(MARKUP)
    compare(page, "ranker")
    expect(page.locator(".answer").first).to_contain_text("<i>relevance</i>")
    expect(page.locator("main img, main i")).to_have_count(0)
    compare(page, "bert", "good", "good")
    expect(page.locator("#outcome")).to_contain_text("saw no difference")
    compare(page, "blind")
    expect(page.locator("#outcome")).to_contain_text("order-blind")


def tab_to(page, target):
    for _ in range(30):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard cannot reach {target}")


def test_the_key_a_trial_and_an_audit_by_keyboard(visit, locked):
    page = visit(locked)
    expect(page.get_by_label("API key")).to_be_focused()
    assert "bert" not in page.content() and locked.get("/status").status_code == 401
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

    page.route("**/status", lambda route: route.abort())
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


def test_the_api_page_needs_no_internet(visit, server):
    page = visit(server, "/docs", viewport={"width": 360, "height": 700}, is_mobile=True)
    expect(page.locator("[data-path='/v1/translate']")).to_be_visible()
    assert page.evaluate("[innerWidth, document.documentElement.scrollWidth]") == [360, 360]


@pytest.mark.parametrize(
    ("model", "outcome"), [("embedder", "The vectors differ"), ("tagger", "The entities differ")]
)
def test_the_box_serves_embedders_and_taggers(visit, server, model, outcome):
    compare(page := visit(server), model)
    expect(page.locator("#outcome")).to_contain_text(outcome)
