"""Documents translated by a plain function in place of a model."""

import re

from orderguard.documents.document import split_document


def split(text, format="text", limit=1000, language="en", **options):
    return split_document(text, format=format, language=language, fits=lambda s: len(s) <= limit, **options)


def translate(text, translator, format="text", **options):
    document = split(text, format, **options)
    return document.join([translator(sentence) for sentence in document])


def backwards(sentence):
    """A model that moves every word."""
    return " ".join(reversed(re.findall(r"X\d+|[^\W\d_]+|\S", sentence)))
