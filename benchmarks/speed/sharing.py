"""How a server shares its cores. Each case takes the command's options."""

from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

from benchmarks.speed import models
from benchmarks.speed.cases import CALLERS, MOST_TOKENS, columns
from benchmarks.speed.contenders import ours
from benchmarks.speed.rounds import spread
from tests.support.server import serve_command

GREEDY = {"target": "de", "split": False, "beam_size": 1, "max_tokens": MOST_TOKENS}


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
