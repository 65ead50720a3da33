"""CTranslate2 in int8: `python translator.py FOLDER WORKERS THREADS`. It sorts its input by length."""

import sys
from functools import cache

# CTranslate2 imports these if it can, for its converters alone. They would triple its memory.
sys.modules["torch"] = sys.modules["transformers"] = None

import ctranslate2  # noqa: E402
import sentencepiece  # noqa: E402
from piped import answer_requests  # noqa: E402

folder, workers, threads = sys.argv[1], *map(int, sys.argv[2:])
reader, writer = (
    sentencepiece.SentencePieceProcessor(f"{folder}/{side}.spm") for side in ("source", "target")
)


@cache
def load(device, compute_type):
    kind, _, index = device.partition(":")
    where = {"device": kind, "device_index": int(index or 0)}
    return ctranslate2.Translator(
        folder, **where, compute_type=compute_type, inter_threads=workers, intra_threads=threads
    )


def prepare(prefix="", source=None, target=None, device="cpu", compute_type="int8", **options):
    """`source` and `target` are a multilingual model's language tokens."""
    translator = load(device, compute_type)

    def translate(texts):
        first = [source] if source else []
        tokens = [[*first, *reader.encode(prefix + text, out_type=str), "</s>"] for text in texts]
        starts = [[target]] * len(texts) if target else None
        results = translator.translate_batch(tokens, target_prefix=starts, **options)
        return [writer.decode(result.hypotheses[0][bool(target) :]).replace("▁", " ") for result in results]

    return translate


answer_requests(prepare)
