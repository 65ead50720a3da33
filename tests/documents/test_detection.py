import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from orderguard.documents.detection import _identifier, _load, detect_language, detect_source

SPANISH = "El perro mordió al hombre."


def test_the_detector_ranks_as_the_library_s_own_does():
    own = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    for text in ("The dog bit the man.", "El perro mordió al hombre.", "Собака укусила", "狗咬了人", "?"):
        assert _identifier().rank(text) == own.rank(text)


def test_the_first_use_needs_no_writable_folder_and_loads_once_for_all_threads(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
    _load.cache_clear()
    with ThreadPoolExecutor(8) as pool:
        found = set(pool.map(lambda _: detect_language(SPANISH, ("en", "es")).language, range(8)))
    assert (found, _load.cache_info().misses) == ({"es"}, 1)


@pytest.mark.parametrize(
    ("sentences", "sources", "target", "language"),
    [
        ([SPANISH], "en", "es", "es"),
        (["Gracias"], "en", "es-MX", "es-MX"),
        ([SPANISH], "en fr es", "es", "es"),
        ([SPANISH] * 50 + ["Please keep this receipt for your records."], "en", "es", "en"),
        (["Le chien a mordu l'homme."], "en", "es", "fr"),
        (["Собака укусила"], "en", "es", "ru"),
        (["这只狗咬了那个男人。"], "zho_Hans zho_Hant", "zh-TW", "zho_Hans"),
        (["這隻狗咬了那個男人。"], "zho_Hans zho_Hant", "zh-TW", "zh-TW"),
        (["Me din de Kofi na mefiri Kumasi."], "tw", "en", "tw"),
        ([SPANISH], "mul", "en", "es"),
    ],
)
def test_a_text_may_be_in_the_target_or_in_a_language_that_is_not_read(sentences, sources, target, language):
    assert detect_source(sentences, tuple(sources.split()), target).language == language


@pytest.mark.parametrize("target", ["es", "de", "fr", "ro"])
def test_short_english_texts_and_names_are_taken_for_english(target):
    texts = (
        "No|Error|Total|Menu|Radio|Hotel|Cancel|Die|Gift|Chat|Salsa|Real estate|Go!|Los Angeles|Pyongyang|42|"
    )
    for text in texts.split("|"):
        assert detect_source([text], ("en",), target).language == "en", text
