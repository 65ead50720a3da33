"""How a server shares its cores and its interpreter. Each case takes the command's options."""

import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks.speed import models
from benchmarks.speed.cases import CALLERS, MOST_TOKENS, columns
from benchmarks.speed.contenders import ours, serving
from benchmarks.speed.rounds import spread
from tests.support.server import serve_command

GREEDY = {"target": "de", "split": False, "beam_size": 1, "max_tokens": MOST_TOKENS}
SAMPLES_A_SECOND, SAMPLED_SECONDS = 100, 15


def two_models(options):
    """DistilBERT and t5-small in one server: both saturated, against each alone in turn"""
    (reviews,) = columns(options.data / "sst2-dev.tsv", "sentence")
    (news,) = columns(options.data / "ntrex-en-de-es.tsv", "en")
    sources = f"sst2={models.built('sst2', models.DISTILBERT)}", f"t5={models.built('t5', models.T5)}"
    with serve_command(*sources, "--device", "cpu") as server, ThreadPoolExecutor(2) as pool:
        classify = ours(server, "classify", CALLERS, model="sst2").run
        translate = ours(server, "translate", CALLERS, model="t5", **GREEDY).run
        # Each model gets as many seconds of work, so that neither is left alone for long.
        news = news[: options.sentences // 2]
        count = translate(news).seconds * classify(reviews[: len(news)]).rate
        work = [(classify, list(islice(cycle(reviews), round(count)))), (translate, news)]
        ratios = []
        print("| Seconds alone: DistilBERT, t5-small | Seconds together |\n|---|---|")
        for number in range(options.rounds):
            seconds = {}
            for each in (map, pool.map)[:: -1 if number % 2 else 1]:
                seconds[each] = list(each(lambda job: job[0](job[1]).seconds, work))
            alone, together = seconds[map], seconds[pool.map]
            print("| {:.1f}, {:.1f} | {:.1f}, {:.1f} |".format(*alone, *together))
            ratios.append(sum(alone) / max(together))
    print(f"\nThroughput together, against in turn: {spread(ratios, '.2f')}")


def gil(options):
    """The share of time that a saturated server holds the GIL, by `py-spy record --gil`"""
    (reviews,) = columns(options.data / "sst2-dev.tsv", "sentence")
    (news,) = columns(options.data / "ntrex-en-de-es.tsv", "en")
    print("| Model | GIL held | Samples that could not be read | Cores busy |\n|---|---|---|---|")
    for title, folder, task, texts, request in (
        ("DistilBERT", models.built("sst2", models.DISTILBERT), "classify", reviews, {}),
        ("t5-small, greedy", models.built("t5", models.T5), "translate", news, GREEDY),
    ):
        with ThreadPoolExecutor(1) as pool, serving(folder) as server:
            product = ours(server, task, CALLERS, **request)
            product.run(texts[:CALLERS])
            # The load is cut short when the server stops.
            load = pool.submit(product.run, 50 * texts)
            time.sleep(2)
            process = psutil.Process(server.process.pid)
            process.cpu_percent()
            held, unread = _sample_gil(process.pid, max(1, round(SAMPLED_SECONDS * options.scale)))
            assert not load.done(), load.exception() or "the load ended before the sampling"
            print(f"| {title} | {held:.1%} | {unread:.1%} | {process.cpu_percent() / 100:.2f} |")


def _sample_gil(pid, seconds):
    """The shares of samples in which a thread held the GIL, and of those that failed."""
    with tempfile.TemporaryDirectory() as scratch:
        stacks = Path(scratch, "stacks")
        flags = "--gil", "--nonblocking", "--format", "raw", "--rate", SAMPLES_A_SECOND, "--duration", seconds
        command = [models.program("py-spy", "py-spy"), "record", *flags, "--output", stacks, "--pid", pid]
        said = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout
    held, unread = map(int, re.search(r"Samples: (\d+) Errors: (\d+)", said).groups())
    return held / (SAMPLES_A_SECOND * seconds), unread / (SAMPLES_A_SECOND * seconds)
