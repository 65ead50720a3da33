"""The comparisons. Each takes the command's options."""

import csv
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from statistics import mean

import numpy as np
import psutil
import sacrebleu

from benchmarks.speed import models
from benchmarks.speed.contenders import in_process, litserve, ours, serving
from benchmarks.speed.rounds import alternate, fastest, show, spread
from orderguard.runtime.devices import available_cores

CALLERS = 64
CORES = available_cores()
LAYOUTS = [(CORES, 1), (1, CORES)]
PREFIX = "translate English to German: "
MOST_TOKENS = 200
FIXED_TOKENS = 24


def translation(options):
    """t5-small, English to German"""
    english, german = columns(options.data / "ntrex-en-de-es.tsv", "en", "de")
    folder, count = models.built("t5", models.T5), options.sentences

    def bleu(answers):
        return f"BLEU {sacrebleu.corpus_bleu(answers, [german[: len(answers)]]).score:.1f}"

    with serving(folder) as server, _ctranslate2(models.converted("t5-ctranslate2", models.T5)) as layouts:

        def compare(title, texts, callers, beam_size, batches):
            print(f"\n### {title}, {len(texts)} sentences\n")
            settings = {
                "beam_size": beam_size,
                "max_decoding_length": MOST_TOKENS,
                "one_by_one": callers == 1,
            }
            peers = _peers(layouts, batches, prefix=PREFIX, **settings)
            request = {"split": False, "beam_size": beam_size, "max_tokens": MOST_TOKENS}
            request |= {"source": "en", "target": "de"}
            contenders = [
                ours(server, "translate", callers, **request),
                fastest(peers, texts[: len(texts) // (8 if callers == 1 else 2)]),
            ]
            show(results := alternate(contenders, texts, options.rounds), bleu)
            return results

        many, peer = compare("Greedy", english[:count], CALLERS, 1, [32, 64])
        print(f"Peak memory: {many.contender.peak_megabytes() / peer.contender.peak_megabytes():.2f}")

        one, peer = compare("One caller", english[: count // 4], 1, 1, [1])
        for rank in (50, 99):
            pairs = zip(one.runs, peer.runs, strict=True)
            ratios = [np.percentile(a.latencies, rank) / np.percentile(b.latencies, rank) for a, b in pairs]
            print(f"Latency at p{rank}: {spread(ratios, '.2f')}")
        alone, together = one.runs[0].answers, many.runs[0].answers
        print(f"The same answer alone as in a batch: {sum(map(str.__eq__, alone, together))} of {len(alone)}")
        compare("Beam 4", english[: count // 4], CALLERS, 4, [16, 32])


def marian(options):
    """A Marian-sized model with random weights, beam 4, outputs of a fixed length"""
    (english,) = columns(options.data / "ntrex-en-de-es.tsv", "en")
    checkpoint, texts = models.marian_sized("marian-checkpoint", english), english[: options.sentences // 4]
    converted = models.converted("marian-ctranslate2", checkpoint)
    with (
        serving(models.built("marian", checkpoint), "--on-fail", "warn") as server,
        _ctranslate2(converted) as layouts,
    ):
        peers = _peers(layouts, [16, 32], prefix="", beam_size=4, max_decoding_length=FIXED_TOKENS)
        product = ours(server, "translate", CALLERS, split=False, beam_size=4, max_tokens=FIXED_TOKENS)
        show(
            alternate([product, fastest(peers, texts[: len(texts) // 2])], texts, options.rounds),
            lambda _: "",
        )


def nllb(options):
    """A model of NLLB-600M's size with random weights, outputs of a fixed length"""
    (english,) = columns(options.data / "ntrex-en-de-es.tsv", "en")
    name = "nllb" if options.scale == 1 else f"nllb-{options.scale:g}"
    checkpoint = models.nllb_sized(f"{name}-checkpoint", english, options.scale)
    folder, converted = models.built(name, checkpoint), models.converted(f"{name}-ctranslate2", checkpoint)
    print(models.export_log(name).read_text())
    flags = "--on-fail", "warn", "--audit-interval", 0, "--timeout", 600, "--max-wait", 600
    with serving(folder, *flags, wait=False) as server, _ctranslate2(converted) as layouts:
        began = time.monotonic()
        server.wait_until_audited(seconds=1800)
        print(f"Loaded and audited in {time.monotonic() - began:.0f} s")
        for title, beam_size, share, batches in (("Greedy", 1, 10, [32]), ("Beam 4", 4, 20, [16])):
            texts = english[: options.sentences // share]
            print(f"\n### {title}, {len(texts)} sentences\n")
            languages = {"source": "eng_Latn", "target": "deu_Latn"}
            peers = _peers(
                layouts, batches, **languages, beam_size=beam_size, max_decoding_length=FIXED_TOKENS
            )
            request = {"split": False, "beam_size": beam_size, "max_tokens": FIXED_TOKENS}
            contenders = [ours(server, "translate", CALLERS, **languages, **request), fastest(peers, texts)]
            show(alternate(contenders, texts, options.rounds), lambda _: "")
        print(f"Tokens written for a sentence: {_tokens_per_request(server, 'output'):.1f} of {FIXED_TOKENS}")


def classification(options):
    """DistilBERT on SST-2 dev"""
    texts, labels = columns(options.data / "sst2-dev.tsv", "sentence", "label")
    folder, stock = models.built("sst2", models.DISTILBERT), models.stock("sst2-stock", models.DISTILBERT)

    def accuracy(answers):
        right = [(answer > 0) == int(label) for answer, label in zip(answers, labels, strict=True)]
        return f"accuracy {mean(right):.2%}"

    with ExitStack() as stack:
        server = stack.enter_context(serving(folder))
        layouts = [
            stack.enter_context(in_process("stock int8", "litserve", "classifier.py", stock, *layout))
            for layout in LAYOUTS
        ]
        settings = [(*LAYOUTS[0], 4), (*LAYOUTS[0], 16), (*LAYOUTS[1], 16)]
        servers = [stack.enter_context(litserve(stock, *setting, CALLERS)) for setting in settings]
        contenders = [
            ours(server, "classify", CALLERS),
            fastest(_peers(layouts, [8, 4, 16]), texts[:400]),
            fastest(servers, texts[:200]),
        ]
        show(alternate(contenders, texts, options.rounds), accuracy)


def crowd(options):
    """Ten times the callers, on DistilBERT"""
    (texts,) = columns(options.data / "sst2-dev.tsv", "sentence")
    folder = models.built("sst2", models.DISTILBERT)
    with serving(folder) as crowded, serving(folder) as usual:
        contenders = [ours(crowded, "classify", 10 * CALLERS), ours(usual, "classify", CALLERS)]
        show(alternate(contenders, texts, options.rounds), lambda _: "")


def audits(options):
    """Periodic audits on and off: two saturated DistilBERT servers, on a core each, trading cores"""
    (texts,) = columns(options.data / "sst2-dev.tsv", "sentence")
    folder, cores = models.built("sst2", models.DISTILBERT), sorted(os.sched_getaffinity(0))[:2]
    flags = "--threads", 1, "--audit-interval"
    with serving(folder, *flags, options.audit_interval) as on, serving(folder, *flags, 0) as off:
        contenders, runs = [ours(server, "classify", CALLERS) for server in (on, off)], []

        def finished():
            return on.metric("orderguard_audit_runs_total", trigger="periodic", verdict="pass")

        wanted, began, supply = finished() + 3, time.monotonic(), cycle(texts)
        with ThreadPoolExecutor(2) as pool:
            while finished() < wanted or len(runs) % 2:
                cores.reverse()
                for contender, core in zip(contenders, cores, strict=True):
                    for thread in psutil.Process(contender.process.pid).threads():
                        os.sched_setaffinity(thread.id, [core])
                batch = list(islice(supply, 400))
                runs.append([run.result() for run in [pool.submit(each.run, batch) for each in contenders]])
    seconds = [sum(run.seconds for run in side) for side in zip(*runs, strict=True)]
    tails = [np.percentile([run.latencies for run in side], 99) for side in zip(*runs, strict=True)]
    print(f"Three audits, {options.audit_interval:g} s apart, finished in {time.monotonic() - began:.0f} s")
    print(
        f"Against audits off: throughput {seconds[1] / seconds[0]:.3f}, p99 latency {tails[0] / tails[1]:.3f}"
    )


@contextmanager
def _ctranslate2(folder):
    with ExitStack() as stack:
        yield [
            stack.enter_context(
                in_process("CTranslate2 int8", "ctranslate2", "translator.py", folder, *layout)
            )
            for layout in LAYOUTS
        ]


def _peers(layouts, batches, **options):
    """Workers with every batch size, and threads with the first."""
    workers, threads = layouts
    return [
        *(workers(max_batch_size=size, **options) for size in batches),
        threads(max_batch_size=batches[0], **options),
    ]


def columns(path, *names):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [[row[name] for row in rows] for name in names]


def _tokens_per_request(server, kind):
    requests = server.metric("orderguard_requests_total", code="200")
    return server.metric("orderguard_tokens_total", direction=kind) / requests
