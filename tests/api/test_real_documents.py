"""Messages, pages and files through t5-small, from English to German. What is not prose must be exact."""

import re
from pathlib import Path

import django
import pytest
from babel.messages.pofile import read_po

import orderguard
from tests.support.server import run_command
from tests.support.tools import run_tool

pytestmark = [pytest.mark.hub, pytest.mark.large]


@pytest.fixture(scope="module")
def folder(hub, made_once):
    def export(out):
        result = run_command("export", hub("google-t5/t5-small"), "--out", out)
        assert result.returncode == 0, result.stderr

    return made_once("t5-small", export)


@pytest.fixture(scope="module")
def german(folder):
    with orderguard.load(folder) as model:
        yield (
            lambda text, format="text", **options: (
                model.translate(text, target="de", format=format, **options).text
            )
        )


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        (
            "You have {count, plural, one {# new message} other {# new messages}} in your inbox.",
            r"Sie haben \{count, plural, one \{# neue \w+\} other \{# neue \w+\}\} in Ihre[^{}]*",
        ),
        (
            "{role, select, admin {You can edit this page.} other {You can read this page.}}",
            r"\{role, select, admin \{Sie können[^{}]*\} other \{Sie können[^{}]*\}\}",
        ),
        ("The upload is 100%% complete for %s.", r"D[^%]*100 ?%%[^%]*%s[^%]*"),
        ("Click <0>here</0> to open your account.", r"Klicken Sie <0>hier</0>[^<>]*"),
        ("The page shows [[ total ]] results today.", r"Die Seite.*\[\[ total \]\].*"),
        (
            'Read the {% link "terms" {"tab":1} %} before you pay.',
            r'Lesen.*\{% link "terms" \{"tab":1\} %\}.*',
        ),
        (f"Introduction {'.' * 26} 3", r"Ein\w+ \.{26} 3"),
    ],
)
def test_messages(german, text, pattern):
    assert re.fullmatch(pattern, german(text))


def test_invisible_characters_and_capitals(german):
    hyphenated = "The gov\xadern\xadment opened a new hos\xadpi\xadtal."
    assert german(hyphenated) == german("The government opened a new hospital.")
    assert german("The wea\u200bther is good today.") == german("The weather is good today.")
    assert (
        german("PLEASE CLOSE THE DOOR WHEN YOU LEAVE.")
        == german("Please close the door when you leave.").upper()
    )


def test_markdown_and_subtitles(german):
    page = "---\ntitle: {}\n---\n\n    print(the red door)\n"
    assert german(page.format("The red door"), "markdown") == page.format(german("The red door"))
    cues = "1\n00:00:01,000 --> 00:00:02,000\n{}\n\n2\n00:00:02,000 --> 00:00:03,000\n{}\n"
    spread = re.fullmatch(
        cues.format("(.+)", "(.+)"),
        german(cues.format("I think that we should", "leave the city tonight."), "srt"),
    )
    assert " ".join(spread.groups()) == german("I think that we should leave the city tonight.")


@pytest.mark.parametrize(
    ("page", "pattern"),
    [
        ("<p>Press the <x-key>green button</x-key> to start the machine.</p>", r"<x-key>grüne[^<]*</x-key>"),
        ('<p>Send me <label for="n">three</label> letters a week.</p>', ' <label for="n">drei</label> '),
        ("<p>The train leaves<br>at seven in the morning.</p>", r"\w<br>\w"),
        (
            "<p><span>The old </span><span>man reads </span><span>a long book.</span></p>",
            r"^<p>(<span>[^<]+</span> ?){3}</p>$",
        ),
    ],
)
def test_a_sentence_with_elements_is_translated_whole(german, page, pattern):
    def shown(markup):
        return re.sub("<.*?>", "", markup.replace("<br>", " "))

    result = german(page, "html")
    assert shown(result) == german(shown(page)) and re.search(pattern, result)


def test_images_and_icons(german):
    image, icon = '<img src="a.png" alt="the red door">', '<i class="material-icons">search</i>'
    assert german(f"<p>Click on {image} to open the menu.</p>", "html") == "<p>{}</p>".format(
        german("Click on {it} to open the menu.").replace("{it}", image)
    )
    assert (
        german(f"<button>{icon} Find a book</button>", "html")
        == f"<button>{icon} {german('Find a book')}</button>"
    )


def test_a_page_for_a_site(german):
    link = '[{}]({{{{< relref "prices/summer.md" >}}}})'
    page = german(f"Read {link.format('the price list')} before you order.", "markdown")
    assert link.format("die Preisliste") in page
    page = '[Go](#our-prices)\n\n## Our prices\n\n!!! warning "Hot water"\n\n    Wait ten minutes.\n'
    assert german(page, "markdown").endswith(
        f'## <a id="our-prices"></a>{german("Our prices")}\n\n'
        f'!!! warning "{german("Hot water")}"\n\n    {german("Wait ten minutes.")}\n'
    )


@pytest.mark.parametrize(
    ("msgid", "pattern"),
    [
        ("Sa&ve the file", r"&Speichern[^&]*"),
        ("Sho_w the window", r"[^_]*_\w[^_]*Fenster[^_]*"),
        ("Search && replace", r"Such\w+ && [^&]+"),
        ("Loaded in %.0fms", r"In %\.0fms \w+"),
        (r"\033[1mThe disk is full.\033[0m", r"\\033\[1mDie .*\\033\[0m"),
        ("Type the following command::", r"Geben .*\w::"),
        ("This step is **very important**.", r"Dieser .*\*\*sehr wichtig\*\*\."),
    ],
)
def test_a_menu_s_catalogue(german, msgid, pattern):
    assert re.fullmatch(f'msgstr "{pattern}"', german(f'msgid "{msgid}"\nmsgstr ""\n', "po").splitlines()[-1])


def test_django_s_catalogue_passes_msgfmt(folder, tmp_path):
    source, out = Path(django.__file__).parent / "conf/locale/en/LC_MESSAGES/django.po", tmp_path / "de.po"
    result = run_command("translate", folder, source, "--target", "de", "--out", out)
    assert result.returncode == 0, result.stderr
    run_tool("msgfmt", "--check", "--use-fuzzy", "--output-file", tmp_path / "de.mo", out)
    with source.open("rb") as before, out.open("rb") as after:
        english, catalogue = read_po(before), read_po(after)
    entries = [entry for entry in catalogue if entry.id]
    assert [entry.id for entry in entries] == [entry.id for entry in english if entry.id]
    assert all(
        entry.fuzzy and (all(entry.string) if entry.pluralizable else entry.string) for entry in entries
    )
    assert catalogue["Enter a valid date."].string.startswith("Geben Sie")
