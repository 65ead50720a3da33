"""A subword tokenizer that keeps case, accents and punctuation, and can spell any text."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

from orderguard.errors import ModelError, first_line
from orderguard_models.networks import END

SPECIAL_TOKENS = ("<pad>", "<s>", "</s>")
SMALLEST_VOCABULARY = len(SPECIAL_TOKENS) + 256
PLAIN_QUOTES = {"‘": "'", "’": "'", "“": '"', "”": '"'}


def learn_tokenizer(texts: Sequence[str], vocabulary: int) -> Tokenizer:
    """Byte-pair encoding with at most `vocabulary` pieces. It appends the end token."""
    tokenizer = Tokenizer(models.BPE())
    spacing = [normalizers.Replace(Regex(r"\s+"), " "), normalizers.Strip()]
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), *spacing, *_quote_folds(texts)])
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Strip(" ", left=1)])
    end = SPECIAL_TOKENS[END]
    tokenizer.post_processor = processors.TemplateProcessing(single=f"$A {end}", special_tokens=[(end, END)])
    trainer = trainers.BpeTrainer(
        vocab_size=vocabulary,
        min_frequency=2,
        special_tokens=list(SPECIAL_TOKENS),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def read_tokenizer(file: Path) -> Tokenizer:
    try:
        tokenizer = Tokenizer.from_file(str(file))
    except Exception as error:  # The library raises bare exceptions.
        raise ModelError(f"cannot read {file}: {first_line(error)}; pass --restart") from error
    tokenizer.encode_special_tokens = True  # "<pad>" in a text is text
    return tokenizer


def _quote_folds(texts: Sequence[str]) -> list[normalizers.Normalizer]:
    """Normalisers that straighten curly quotes, which phones type, if the data has almost none."""
    counts = Counter(character for text in texts for character in text)
    return [
        normalizers.Replace(curly, plain)
        for curly, plain in PLAIN_QUOTES.items()
        if 100 * counts[curly] < counts[plain]
    ]
