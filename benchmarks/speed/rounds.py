"""Runs contenders in turn, and prints what they did."""

import signal
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from benchmarks.speed.contenders import Contender


@dataclass
class Results:
    contender: Contender
    runs: list = field(default_factory=list)

    @property
    def rates(self):
        return [run.rate for run in self.runs]

    def latency(self, percentile):
        return np.percentile([seconds for run in self.runs for seconds in run.latencies], percentile)


def fastest(contenders, texts, passes=1):
    """Tries each of a peer's settings. One that compiles kernels for each new shape needs two passes."""
    rates = []
    for contender in contenders:
        contender.run(texts[:4])
        rates.append(max(contender.run(texts).rate for _ in range(passes)))
        print(f"- tried {contender.name}: {rates[-1]:.1f} texts/s")
    return contenders[rates.index(max(rates))]


def alternate(contenders, texts, rounds):
    """Every other round runs backwards, so that a drifting machine favours nobody."""
    results = [Results(contender) for contender in contenders]
    for contender in contenders:
        contender.run(texts[:4])
    audited = contenders[0].process
    for number in range(rounds):
        for each in results[:: -1 if number % 2 else 1]:
            # Our periodic audits must fall in our own turns, not in a peer's.
            audited.send_signal(signal.SIGCONT if each.contender.process is audited else signal.SIGSTOP)
            each.runs.append(each.contender.run(texts))
    audited.send_signal(signal.SIGCONT)
    return results


def show(results, quality):
    print("\n| Contender | Texts/s, median (range) | Latency p50 / p99, ms | Quality | Peak MB |")
    print("|---|---|---|---|---|")
    for each in results:
        timed = each.runs[0].latencies
        latency = f"{1000 * each.latency(50):.0f} / {1000 * each.latency(99):.0f}" if timed else ""
        cells = spread(each.rates, ".1f"), latency, quality(each.runs[0].answers)
        print(f"| {each.contender.name} | {' | '.join(cells)} | {each.contender.peak_megabytes():.0f} |")
    first, *others = results
    print()
    for other in others:
        ratios = [ours / theirs for ours, theirs in zip(first.rates, other.rates, strict=True)]
        print(f"Throughput against {other.contender.name}: {spread(ratios, '.2f')}")


def spread(values, form):
    return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
