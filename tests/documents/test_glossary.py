import pytest

from orderguard.documents.glossary import Glossary, GlossaryFile, find_terms, read_glossary
from orderguard.errors import InvalidInputError
from orderguard.settings import load_settings
from tests.support.documents import split, translate

TERMS = Glossary({"cart": "Korb", "gift cart": "geschenk & co", "Apple": "", "C++": "C++", "東京": "Tokio"})


@pytest.mark.parametrize(
    ("text", "format", "sentence", "expected"),
    [
        ("Put the gift  cart in a cart.", "text", "Put the X1 in a X2.", "Put the geschenk & co in a Korb."),
        ("Gift cart for carts", "html", "X1 for carts", "Geschenk &amp; co for carts"),
        ("Apple has an apple in C++.", "text", "X1 has an apple in X2.", "Apple has an apple in C++."),
        ("THE CART IS FULL", "text", "The X1 is full", "THE KORB IS FULL"),
        ("See {cart} at /x `cart`", "text", "See X1 at /x X2", "See {cart} at /x `cart`"),
        ("私は東京へ", "text", "私はX1へ", "私はTokioへ"),
        ("A *gift* cart here", "markdown", "A X1 here", "A *geschenk & co* here"),
    ],
)
def test_terms_are_hidden_from_the_model_and_rendered(text, format, sentence, expected):
    assert split(text, format, glossaries=[TERMS]).sentences == [sentence]
    assert translate(text, str, format, glossaries=[TERMS]) == expected


def test_a_term_matches_whichever_apostrophe_or_hyphen_was_typed():
    glossary = Glossary({"user's guide": "Handbuch", "driver’s seat": "Sitz", "e-mail": "Mail"})
    text = "a user’s guide, a driver's seat, an e\u2011mail"
    assert translate(text, str, glossaries=[glossary]) == "a Handbuch, a Sitz, an Mail"


def test_the_first_glossary_wins_unless_the_second_has_a_longer_term():
    glossaries = [Glossary({"cart": "Wagen", "gift": "Gabe"}), TERMS]
    assert translate("cart, gift cart", str, glossaries=glossaries) == "Wagen, geschenk & co"


@pytest.mark.parametrize(
    ("name", "content", "terms"),
    [
        ("a.json", '{"cart": "Körbe", "Acme": ""}', {"cart": "Körbe", "Acme": "Acme"}),
        ("a.csv", "cart;Körbe\r\nAcme;\r\n", {"cart": "Körbe", "Acme": "Acme"}),
        ("a.csv", "Note,Term,Translation\nx,cart,Körbe\n", {"cart": "Körbe"}),
        ("a.csv", "en,de,fr\ncart,Körbe,panier\n", {"cart": "Körbe"}),
        (
            "a.csv",
            "de,en,es\nKörbe,cart,carro\nKörbe,basket,\nWagen,,\n",
            {"cart": "Körbe", "basket": "Körbe"},
        ),
        ("a.csv", "ID,French,German,en_US\n1,panier,Körbe,cart\n", {"cart": "Körbe"}),
        ("a.csv", "de,term\nKörbe,cart\n", {"cart": "Körbe"}),
        ("a.txt", "Acme, Inc.\ncart\tKörbe\n", {"Acme, Inc.": "Acme, Inc.", "cart": "Körbe"}),
    ],
)
def test_files(tmp_path, name, content, terms):
    (tmp_path / name).write_bytes(content.encode("utf-16"))
    glossary = read_glossary(tmp_path / name).between("en", "de")
    assert {term: translate(term, str, glossaries=[glossary]) for term in terms} == terms
    assert len(list(find_terms(" ".join(terms), [glossary]))) == len(terms)


def test_any_two_columns_make_a_direction(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("de,en,eu\nKorb,cart,saski\nKorb,basket,otar\n")
    file = read_glossary(tmp_path / "a.csv")
    assert translate("basket", str, glossaries=[file.between("en-GB", "eu")]) == "otar"
    assert (file.between("fr", "de"), file.between("en", "fr"), caplog.text) == (None, None, "")
    assert translate("Korb", str, glossaries=[file.between("de", "en")]) == "cart"
    assert "line 3 gives 'Korb' a second translation" in caplog.text


@pytest.mark.parametrize(
    ("content", "says"),
    [("a,b\nc,d\na,e\n", "line 3 gives 'a' a second"), ("a,b\n,d\n", "line 2 must be a term"), ("", "empty")],
)
def test_a_wrong_file(tmp_path, content, says):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InvalidInputError, match=says):
        read_glossary(tmp_path / "a.csv")


def test_a_model_s_settings_name_a_file_or_hold_the_terms(tmp_path):
    (tmp_path / "terms.csv").write_text("en,de\ncart,Korb\n")
    (config := tmp_path / "serve.toml").write_text(
        'version = 2\n[models.a]\nsource = "x"\nglossary = "terms.csv"\n'
        '[models.b]\nsource = "x"\nglossary = { "gift-card" = "vale" }\n'
    )
    a, b = (model.glossary for model in load_settings(config=config, environment={}).models.values())
    assert a.between("en", "de-AT") and not a.between("en", "fr")
    assert b == GlossaryFile.of({"gift-card": "vale"})
    (tmp_path / "terms.csv").unlink()
    with pytest.raises(InvalidInputError, match=r"glossary: .*cannot read .*terms\.csv"):
        load_settings(config=config, environment={})


@pytest.mark.parametrize("header", ["sw,en", "Swahili,English"])
def test_a_header_with_one_common_language(tmp_path, header):
    (tmp_path / "a.csv").write_text(f"{header}\nkikapu,basket\n")
    assert (
        translate("basket", str, glossaries=[read_glossary(tmp_path / "a.csv").between("en", "sw")])
        == "kikapu"
    )
