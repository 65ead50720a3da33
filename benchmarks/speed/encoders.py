"""Encoders beside their strongest peers. Each case takes the command's options."""

from contextlib import ExitStack

import numpy as np

from benchmarks.speed import models
from benchmarks.speed.cases import CALLERS, LAYOUTS, columns
from benchmarks.speed.contenders import in_process, ours, serving
from benchmarks.speed.rounds import alternate, fastest, show

A_REQUEST, BULK_CALLERS = 32, 8
LONE_SENTENCES = 200
PASSAGES, A_PASSAGE, PASSAGE_CALLERS = 64, 12, 16
CALIBRATION_SENTENCES = 128
BACKENDS = ["torch", "onnx O3", "onnx int8", "openvino", "openvino int8"]


def openvino(options):
    """DistilBERT beside OpenVINO"""
    sentences, labels = columns(options.data / "sst2-dev.tsv", "sentence", "label")
    texts = _share(sentences, options)
    exact = models.exact_answers("sst2-exact", models.DISTILBERT, sentences)[: len(texts)]
    compressed = models.compressed("sst2-openvino", models.DISTILBERT, _news(options))

    def quality(answers):
        error = np.sqrt(np.mean((answers - exact) ** 2))
        right = [(answer > 0) == int(label) for answer, label in zip(answers, labels, strict=False)]
        return f"RMS error in log-odds {error:.3f}, accuracy {np.mean(right):.2%}"

    with ExitStack() as stack:
        server = stack.enter_context(serving(models.built("sst2", models.DISTILBERT)))
        workers, threads = _layouts(stack, "OpenVINO int8", "openvino", "openvino_classifier.py", compressed)
        print(f"### {len(texts)} sentences of SST-2 dev\n")
        settings = [*(workers(max_batch_size=size) for size in (4, 8, 16, 32)), threads(max_batch_size=16)]
        peer = fastest(settings, _typical(texts), passes=2)
        products = [ours(server, "classify", CALLERS), ours(server, "classify", BULK_CALLERS, A_REQUEST)]
        single, bulk, theirs = alternate([*products, peer], texts, options.rounds)
        show([single, theirs], quality)
        show([bulk, theirs], quality)

        news = columns(options.data / "ntrex-en-de-es.tsv", "en")[0][CALIBRATION_SENTENCES:]
        lone = _share(news[:LONE_SENTENCES], options)
        passages = _share(joined(news, PASSAGES, A_PASSAGE), options)
        for title, own, callers, peer in [
            ("news sentences, one at a time", lone, 1, threads(max_batch_size=1, one_by_one=True)),
            (f"passages of {A_PASSAGE} sentences", passages, PASSAGE_CALLERS, workers(max_batch_size=1)),
        ]:
            print(f"\n### {len(own)} {title}")
            peer.run(own)  # It compiles kernels for each new length.
            product = ours(server, "classify", callers)
            show(alternate([product, peer], own, options.rounds), lambda _: "")


def embedding(options):
    """all-MiniLM-L6-v2, beside FastEmbed and sentence-transformers"""
    (reviews,) = columns(options.data / "sst2-dev.tsv", "sentence")
    (news,) = columns(options.data / "ntrex-en-de-es.tsv", "en")
    sentences = np.random.default_rng(0).permutation(reviews + news).tolist()
    texts = _share(sentences, options)
    exact = models.exact_answers("minilm-exact", models.MINILM, sentences)[: len(texts)]
    backends = models.with_backends("minilm-backends", models.MINILM, _news(options))
    optimised = models.for_fastembed("minilm-fastembed", backends)

    def quality(answers):
        cosines = (answers * exact).sum(axis=1) / np.linalg.norm(answers, axis=1)
        return f"cosine to fp32: least {cosines.min():.4f}, mean {cosines.mean():.4f}"

    with ExitStack() as stack:
        server = stack.enter_context(serving(models.built("minilm", models.MINILM)))
        light = _layouts(stack, "FastEmbed", "fastembed", "fastembed_embedder.py", optimised)
        workers, threads = _layouts(
            stack, "sentence-transformers", "sentence-transformers", "sentence_embedder.py", backends
        )
        trial = _typical(texts)
        by_backend = [workers(backend=backend, max_batch_size=16) for backend in BACKENDS]
        backend = BACKENDS[by_backend.index(fastest(by_backend, trial, passes=2))]
        settings = [(workers, 8), (workers, 16), (workers, 32), (threads, 32)]
        contenders = [
            ours(server, "embed", BULK_CALLERS, A_REQUEST),
            fastest([each(backend=backend, max_batch_size=size) for each, size in settings], trial, passes=2),
            fastest([each(max_batch_size=size) for each in light for size in (8, 32)], trial),
        ]
        show(alternate(contenders, texts, options.rounds), quality)


def joined(sentences, count, size):
    """Passages of `size` sentences each."""
    return [" ".join(sentences[at * size : (at + 1) * size]) for at in range(count)]


def _layouts(stack, *peer):
    return [stack.enter_context(in_process(*peer, *layout)) for layout in LAYOUTS]


def _news(options):
    return columns(options.data / "ntrex-en-de-es.tsv", "en")[0][:CALIBRATION_SENTENCES]


def _share(texts, options):
    return texts[: round(len(texts) * options.scale)]


def _typical(texts):
    """The fifth nearest to the median length. A random fifth would pad large batches more than all do."""
    return sorted(texts, key=len)[2 * len(texts) // 5 : 3 * len(texts) // 5]
