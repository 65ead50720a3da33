"""Catalogues that their apps can load: plural categories, settings, accelerators, escapes and marks."""

import gettext
import io
import json
import subprocess

import pytest
import yaml
from pyicumessageformat import Parser

from tests.support.documents import backwards, split, translate
from tests.support.tools import tool

BOOKS = {"book_one": "{{count}} book", "book_other": "{{count}} books", "choice_other": "Other"}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    ("target", "added"), [("de", []), ("ja", []), ("ro", ["few"]), ("ar", ["zero", "two", "few", "many"])]
)
def test_i18next_gets_the_targets_categories(target, added, indent):
    result = translate(json.dumps(BOOKS, indent=indent), str.upper, "json", target=target)
    forms = {f"book_{name}": "{{count}} BOOKS" for name in [*added, "other"]}
    assert result == json.dumps(
        {"book_one": "{{count}} BOOK", **forms, "choice_other": "OTHER"}, indent=indent
    )


@pytest.mark.parametrize(("target", "added"), [("de", []), ("pl", ["book_few", "book_many"])])
def test_a_key_with_no_category_stays_the_singular(target, added):
    text = '{"book": "A book", "book_other": "{{count}} books"}'
    assert list(json.loads(translate(text, str.upper, "json", target=target))) == [
        "book",
        *added,
        "book_other",
    ]


@pytest.mark.parametrize("pattern", ["MM/DD/YYYY", "h:mm a", "dd MMM yyyy", "MMMM Do, YYYY", "rtl"])
def test_a_dates_pattern_is_no_prose(pattern):
    assert split(json.dumps([pattern, "A day"]), "json").sentences == ["A day"]


@pytest.mark.parametrize("field", ["%<PRIu64>", "%2$*1$d", "%I64d", "%[1]s", "@count", "$(name)", "__name__"])
def test_the_fields_of_other_libraries(field):
    assert split(json.dumps([f"Read {field} bytes"]), "json").sentences == ["Read X1 bytes"]


@pytest.mark.parametrize(
    ("message", "added"), [("Got {n} files", " %s"), ("Use <file> now", " <b>"), ("a car | cars", "|")]
)
def test_the_model_adds_no_field(message, added):
    document = split(message)
    assert document.join([text + added for text in document]) == message
    assert document.untranslated_lines == {1}


def test_rails_gets_them_and_keeps_those_already_written():
    text = "en:\n  book:\n    one: One book\n    other: '%{count} books'\n  sex: {male: Male, other: Other}\n"
    result = translate(text, str.upper, "yaml", target="ru", existing="ru: {book: {few: Knigi}}")
    many = "%{count} BOOKS"  # Russian's `one` is also for 21, which is not "One book".
    assert yaml.safe_load(result)["ru"] == {
        "book": {"one": many, "few": "Knigi", "many": many, "other": many},
        "sex": {"male": "MALE", "other": "OTHER"},
    }


@pytest.mark.parametrize(
    ("target", "message", "selectors"),
    [
        ("ro", "{n, plural, one {# letter} other {# letters}}", ["one", "few", "other"]),
        ("de", "{n, plural, =1 {a letter} other {# letters}}", ["=1", "other"]),
        ("ru", "{n, plural, =1 {a letter} other {# letters}}", ["=1", "one", "few", "many", "other"]),
        ("it", "{n, selectordinal, other {# letters}}", ["many", "other"]),
        ("ro", "{n, select, one {a letter} other {# letters}}", ["one", "other"]),
    ],
)
def test_an_icu_plural_gets_them(target, message, selectors):
    (result,) = json.loads(translate(json.dumps([message]), str.upper, "json", target=target))
    branches = Parser().parse(result)[0]["options"]
    assert list(branches) == selectors and branches[selectors[-2]][-1] in (" LETTERS", "A LETTER")


def test_copies_of_nested_plurals_do_not_multiply():
    message = "{n, plural, other {" * 15 + "days" + "}}" * 15
    assert translate(message, str.upper, target="ar").count("DAYS") == 25


RAILS = """en:
  greeting: Good morning
  date:
    order:{}
    formats: {{long: "%B %d, %Y", iso: "%Y-%m-%dT%H"}}
    day_names: [Sunday]
  phone: {{number: {{format: {{wrong: Too short}}}}}}
  number:
    format: {{round_mode: default}}
    currency: {{format: {{unit: USD, format: "%u%n"}}}}
    human: {{storage_units: {{format: "%n %u", units: {{byte: Bytes}}}}}}
"""


@pytest.mark.parametrize("order", ["\n      - year\n      - month", " [year, month]", " [:year, :month]"])
def test_rails_settings_stay(order):
    assert split(RAILS.format(order), "yaml").sentences == ["Good morning", "Sunday", "Too short", "Bytes"]
    assert translate(RAILS.format(order), str, "yaml") == RAILS.format(order)


def compiled(entries, model):
    """The translations as gettext gives them to an app, and the file."""
    text = "".join(f'{flags}msgid "{msgid}"\nmsgstr ""\n\n' for flags, msgid in entries)
    result = translate(text, model, "po", target="de")
    command = [tool("msgfmt"), "--check", "--use-fuzzy", "--output-file=-", "-"]
    binary = subprocess.run(command, input=result.encode(), capture_output=True, check=True).stdout
    return gettext.GNUTranslations(io.BytesIO(binary)).gettext, result


@pytest.mark.parametrize(
    ("msgid", "shown", "output", "expected"),
    [
        ("Sa&ve the file", "Save the file", "Datei speichern", "&Datei speichern"),
        ("&Save", "Save", "Datei speichern", "Datei &speichern"),
        ("&Open %s", "Open X1", "X1 laden & zeigen", "%s &laden && zeigen"),
        ("&Save...", "Save...", "保存...", "保存(&S)..."),
        ("Sho_w the window", "Show the window", "Fenster zeigen", "_Fenster zeigen"),
        ("Show hi_dden files", "Show hidden files", "Zeige Dateien", "Zeige _Dateien"),
        ("Search && replace", "Search X1 replace", "Suchen X1 ersetzen", "Suchen && ersetzen"),
        ("Ask R&D or AT&T", "Ask R&D or AT&T", "Frag R&D", "Frag R&D"),
        ("Use Drag&Drop", "Use Drag&Drop", "Nimm Drag&Drop", "Nimm Drag&Drop"),
        ("Drag&&drop", "Drag X1 drop", "Ziehen X1 ablegen", "Ziehen&&ablegen"),
        ("Ask %user about Python_", "Ask X1 about X2", "Frag X1 zu X2", "Frag %user zu Python_"),
        ("Bad user_id", "Bad user_id", "Falsche user_id", "Falsche user_id"),
        ("Set max_length", "Set max_length", "Setze max_length", "Setze max_length"),
        ("Type this::", "Type this", "Tippe.", "Tippe::"),
        ("It is **very good**.", "It is very good.", "Gut ist es, very good.", "Gut ist es, **very good**."),
        ("See :ref:`the setup <first>`.", "See X1.", "X1 lesen.", ":ref:`the setup <first>` lesen."),
        ("Use ``a`` or `b <c>`_ or |d|", "Use X1 or X2 or X3", "X3 X2 X1", "|d| `b <c>`_ ``a``"),
        ("Read [this](a/b) now", "Read this now", "Lies jetzt this", "Lies jetzt [this](a/b)"),
    ],
)
def test_accelerators_and_marks(msgid, shown, output, expected):
    german, _ = compiled([("", msgid), ("", "_Quit")], lambda text: output if text == shown else text)
    assert (german(msgid), german("_Quit")) == (expected, "_Quit")


@pytest.mark.parametrize("field", ["%.0fms", "%dpx", "%5.1fkB", "%lums", "%gms", "%02xh"])
def test_a_printf_field_before_a_letter(field):
    german, _ = compiled([("#, c-format\n", f"Loaded in {field}")], backwards)
    assert german(f"Loaded in {field}") == f"{field} in Loaded"


@pytest.mark.parametrize("escape", [r"\033", r"\x1b"])
def test_po_keeps_its_escapes(escape):
    german, result = compiled([("", rf"{escape}[1mThe disk is full{escape}[0m\a caf\303\251")], str.upper)
    assert rf'msgstr "{escape}[1mTHE DISK IS FULL{escape}[0m\a CAFÉ"' in result
    assert german("\033[1mThe disk is full\033[0m\a café") == "\033[1mTHE DISK IS FULL\033[0m\a CAFÉ"


@pytest.mark.parametrize("escape", ["\033", r"\033", r"\e"])
def test_colour_codes_keep_their_order(escape):
    assert translate(f"A {escape}[1mbig{escape}[0m dog", backwards) == f"dog {escape}[1mbig{escape}[0m A"


@pytest.mark.parametrize("path", ["/etc/app/conf", "docs/the-page.md", "~/.config/app", r"C:\Users\me"])
def test_a_path_is_no_prose(path):
    assert split(f"Open and/or read {path}. Go.").sentences == ["Open and/or read X1.", "Go."]


def test_a_target_with_only_empty_segments_is_unfinished():
    mark = '<mrk mtype="seg" mid="1">{}</mrk>'
    unit = f"<seg-source>{mark.format('Go home.')}</seg-source><target>{mark.format('')}</target>"
    result = translate(f"<xliff><trans-unit>{unit}</trans-unit></xliff>", str.upper, "xliff")
    assert f">{mark.format('GO HOME.')}</target>" in result


@pytest.mark.parametrize(("old", "new"), [("It is shut.", "IT IS SHUT."), ("Es ist zu.", "Es ist zu.")])
def test_in_xliff_2_a_missing_state_is_initial(old, new):
    file = '<xliff version="2.0"><segment><source>It is shut.</source><target>{}</target></segment></xliff>'
    assert f"<target>{new}</target>" in translate(file.format(old), str.upper, "xliff")
