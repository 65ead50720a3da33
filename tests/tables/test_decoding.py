import pytest

from orderguard.decoding import decode
from orderguard.errors import InvalidInputError

SPANISH = "¿Dónde está el baño, señor?\r\nÉl compró piñas.\r\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((SPANISH, name) for name in ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]),
        ("", "utf-8"),
        ("\x1b[32mGood\x1b[0m café\n", "utf-8"),
        ("Send €50 from Zoë to me\n", "cp1252"),
        ("Wyślij 50 złotych od Żanety do mnie, proszę.\n", "cp1250"),
        ("очень хороший фильм\nужасно скучно\n", "cp1251"),
        ("今日はとても良い天気ですね。散歩に行きましょう。\n", "cp932"),
        ('<meta charset="iso-8859-2"><p>Łódź</p>', "iso-8859-2"),
        ('<meta charset="iso-8859-2"><p>Łódź</p>', "utf-8"),
        ('<meta charset="iso-8859-1"><p>“é”</p>', "cp1252"),
    ],
)
def test_text_comes_back(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_the_first_accent_may_come_late_but_a_late_code_page_is_not_guessed():
    text = "The dog is small.\n" * 50_000 + SPANISH
    assert decode(text.encode()) == text
    with pytest.raises(InvalidInputError, match="line 50001 is not valid UTF-8"):
        decode(text.encode("cp1252"))


def test_a_damaged_line_is_named():
    with pytest.raises(InvalidInputError, match="line 20001 is not valid UTF-8"):
        decode(SPANISH.encode() * 10_000 + b"caf\xe9\n")


def test_binary_data_is_refused():
    with pytest.raises(InvalidInputError, match="not text"):
        decode(b"%PDF-1.7\0\0\x01 binary data")
