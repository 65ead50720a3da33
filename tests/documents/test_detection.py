from py3langid.langid import MODEL_FILE, LanguageIdentifier

from orderguard.documents.detection import _identifier


def test_the_mapped_detector_ranks_as_the_library_s_own_does():
    own = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    for text in ("The dog bit the man.", "El perro mordió al hombre.", "Собака укусила", "狗咬了人", "?"):
        assert _identifier().rank(text) == own.rank(text)
