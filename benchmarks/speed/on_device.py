"""The comparisons on one device, all in fp32: with torch, and with CTranslate2 where it has that device."""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from functools import partial

import sacrebleu

from benchmarks.speed import models
from benchmarks.speed.cases import CALLERS, CORES, MOST_TOKENS, PREFIX, columns
from benchmarks.speed.contenders import in_process, ours
from benchmarks.speed.rounds import alternate, fastest, show
from orderguard.runtime.hub import download
from orderguard.settings import SOFTWARE_GPU
from tests.support.server import serve_command

BATCHES = [32, 64, 128]
ACCELERATOR = "import torch; print(torch.accelerator.current_accelerator(check_available=True) or 'cpu')"


def compare(options):
    if os.environ.get(SOFTWARE_GPU):
        print(f"\n{SOFTWARE_GPU} is set: figures from a software adapter say nothing about a GPU.")
    for case in (translation, classification):
        print(f"\n## {case.__doc__}, on {options.device}\n")
        case(options)


def translation(options):
    """t5-small, English to German"""
    english, german = columns(options.data / "ntrex-en-de-es.tsv", "en", "de")

    def bleu(answers):
        return f"BLEU {sacrebleu.corpus_bleu(answers, [german[: len(answers)]]).score:.1f}"

    with ExitStack() as stack:
        server = stack.enter_context(_serving("t5-fp32", models.T5, options.device))
        peers = [stack.enter_context(_torch(models.T5, options.device))]
        if not options.device.startswith("webgpu"):
            converted = models.converted("t5-ctranslate2", models.T5)
            peer = stack.enter_context(
                in_process("CTranslate2", "ctranslate2", "translator.py", converted, 1, CORES)
            )
            peers.append(partial(peer, device=options.device, compute_type="float32"))
        for beam_size, texts in ((1, english[: options.sentences]), (4, english[: options.sentences // 4])):
            print(f"\n### Beam {beam_size}, {len(texts)} sentences\n")
            request = {"target": "de", "split": False, "beam_size": beam_size, "max_tokens": MOST_TOKENS}
            search = {"prefix": PREFIX, "beam_size": beam_size, "max_decoding_length": MOST_TOKENS}
            best = [fastest([peer(max_batch_size=n, **search) for n in BATCHES], texts) for peer in peers]
            contenders = [ours(server, "translate", CALLERS, **request), *best]
            show(alternate(contenders, texts, options.rounds), bleu)


def classification(options):
    """DistilBERT on SST-2"""
    texts, labels = (
        column[: options.sentences] for column in columns(options.data / "sst2-dev.tsv", "sentence", "label")
    )

    def accuracy(log_odds):
        right = sum((odds > 0) == (label == "1") for odds, label in zip(log_odds, labels, strict=True))
        return f"{right / len(labels):.2%}"

    with (
        _serving("sst2-fp32", models.DISTILBERT, options.device) as server,
        _torch(models.DISTILBERT, options.device) as peer,
    ):
        contenders = [
            ours(server, "classify", CALLERS),
            fastest([peer(max_batch_size=size) for size in BATCHES], texts),
        ]
        show(alternate(contenders, texts, options.rounds), accuracy)


def _serving(name, checkpoint, device):
    return serve_command(f"model={models.built(name, checkpoint, 'fp32')}", "--device", device)


@contextmanager
def _torch(checkpoint, device):
    """torch has no WebGPU, so there it takes its own accelerator, or else the CPU. Its name says which."""
    if device.startswith("webgpu"):
        device = subprocess.check_output([models.program("torch"), "-c", ACCELERATOR], text=True).strip()
    with in_process(f"torch on {device}", "torch", "with_torch.py", download(checkpoint), 1, CORES) as peer:
        yield partial(peer, device=device)
