"""Decoder-only embedders. Each case takes the command's options."""

from contextlib import ExitStack

import numpy as np

from benchmarks.speed import llama_cpp, models
from benchmarks.speed.cases import LAYOUTS, columns
from benchmarks.speed.contenders import in_process, ours, serving
from benchmarks.speed.encoders import CALIBRATION_SENTENCES, joined
from benchmarks.speed.rounds import alternate, fastest, show
from orderguard.runtime.hub import download

SENTENCES, PASSAGES, A_PASSAGE = 128, 16, 14
CALLERS, A_REQUEST = 16, 8
FLAGS = "--pooling", "mean", "--max-length", 512
QWEN3_SIZES = {"hidden_size": 1024, "intermediate_size": 3072, "vocab_size": 151669, "head_dim": 128}
QWEN3_SIZES |= {"num_hidden_layers": 28, "num_attention_heads": 16, "num_key_value_heads": 8}


def smollm(options):
    """SmolLM2-135M with mean pooling, beside llama-server and OpenVINO"""
    samples, sentences, passages = _texts(options)
    exact = models.mean_states("smollm-exact", models.SMOLLM, sentences + passages)
    compressed = models.compressed("smollm-openvino", models.SMOLLM, samples, "feature-extraction")
    quantized = llama_cpp.as_q8_0("smollm-gguf", models.SMOLLM)

    with ExitStack() as stack:
        server = stack.enter_context(serving(models.built("smollm", models.SMOLLM, "auto", *FLAGS)))
        llamas = [stack.enter_context(llama_cpp.llama_server(quantized, slots)) for slots in (1, 8)]
        peer = "OpenVINO int8", "openvino", "openvino_embedder.py", compressed
        workers, threads = (stack.enter_context(in_process(*peer, *layout)) for layout in LAYOUTS)

        def compare(title, texts, wanted, a_request, batches):
            def quality(answers):
                cosines = (_unit(np.array(answers)) * _unit(wanted[: len(answers)])).sum(axis=1)
                return f"cosine to fp32: least {cosines.min():.4f}, mean {cosines.mean():.4f}"

            texts = texts[: round(len(texts) * options.scale)]
            print(f"\n### {len(texts)} {title}\n")
            trial = texts[: max(2, len(texts) // 4)]
            settings = [
                *(workers(max_batch_size=size) for size in batches),
                threads(max_batch_size=batches[-1]),
            ]
            contenders = [
                ours(server, "embed", CALLERS, a_request),
                fastest([each(CALLERS, a_request) for each in llamas], trial),
                fastest(settings, trial),
            ]
            show(alternate(contenders, texts, options.rounds), quality)

        compare("sentences", sentences, exact, A_REQUEST, [4, 8])
        compare("passages", passages, exact[SENTENCES:], 1, [1])


def qwen3(options):
    """The memory of a model of Qwen3-Embedding-0.6B's size, with random weights"""
    folder = models.built("qwen3", _qwen3_sized("qwen3-checkpoint"), "int8", *FLAGS)
    print(models.export_log("qwen3").read_text())
    with serving(folder) as server:
        contender = ours(server, "embed", CALLERS)
        contender.run(_texts(options)[2][:4])
        print(f"The server's peak resident memory: {contender.peak_megabytes():.0f} MB")


@models.stored
def _qwen3_sized(folder):
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.Qwen3Config(**QWEN3_SIZES, max_position_embeddings=32768)
    transformers.AutoModel.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(download(models.SMOLLM)).save_pretrained(folder)


def _texts(options):
    """News for OpenVINO's calibration, then other sentences, and passages of about 350 tokens."""
    (news,) = columns(options.data / "ntrex-en-de-es.tsv", "en")
    samples, rest = news[:CALIBRATION_SENTENCES], news[CALIBRATION_SENTENCES:]
    return samples, rest[-SENTENCES:], joined(rest, PASSAGES, A_PASSAGE)


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
