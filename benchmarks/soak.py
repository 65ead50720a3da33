"""Mixed traffic to all four tasks, with audits, swaps and changes of settings. Checks answers and memory.

python -m benchmarks.soak [--minutes 30]
"""

import argparse
import itertools
import math
import random
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support.checkpoints import sentences
from tests.support.releases import AnswerKey, make_releases, point
from tests.support.server import serve_command, wait_for
from tests.support.traffic import NO_REPLY, Call, traffic

# The classifier's unused vocabulary makes it 13 MB, so that one copy leaked by a swap would show.
MODELS = {
    "sorter": ("bert", {"vocab_size": 100_000}),
    "translator": ("t5", {}),
    "embedder": ("bert+embedder", {}),
    "tagger": ("bert+tagger", {}),
}
ROLLOUT = ["second", "blind", "first"]
CHANGES = {
    "add": ('max_texts = 1000\n[models.extra]\nsource = "translator/first"', "applied"),
    "add a blind one": (
        '[models.extra]\nsource = "translator/first"\n[models.blind]\nsource = "sorter/blind"',
        "refused",
    ),
    "break the file": ("max_texts = ", "refused"),
    "remove": ("", "applied"),
}
"""What the settings file holds before its four models, and what should come of that."""
HANG_UP_SECONDS = 0.02
GROWTH_LIMIT = 0.03
"""From the second fifth of the run to the last."""


def good_calls(rng):
    def texts():
        return sentences(rng.choice([1, 1, 1, 3, 8]), seed=rng.random())

    def translation(**options):
        body = {"model": "translator", "text": texts(), "target": "de", "max_tokens": 12}
        return Call("/v1/translate", body | options)

    return {
        "sorter": [Call("/v1/classify", {"text": texts()}) for _ in range(200)]
        + [Call("/v1/classify", {"text": text, "text_pair": "a dog"}) for text in sentences(40)],
        "translator": [translation() for _ in range(80)]
        + [translation(beam_size=3) for _ in range(20)]
        + [translation(text=f"<p>{a}</p><p><b>{b}</b> dog</p>", format="html") for a, b in pairs(20)],
        "embedder": [Call("/v1/embed", {"text": texts()}) for _ in range(80)]
        + [Call("/v1/embed", {"text": sentences(100, seed=seed)}) for seed in range(3)],
        "tagger": [Call("/v1/tag", {"text": texts()}) for _ in range(80)]
        + [Call("/v1/tag", {"text": ". ".join(sentences(100, seed=seed))}) for seed in range(3)],
    }


def pairs(count):
    return itertools.pairwise(sentences(count + 1))


def other_calls(rng):
    """Each with the statuses that are right for it. The odd ones never repeat, in case they are stored."""
    odd = f"{rng.getrandbits(64):x}"
    abandoned = {"model": "translator", "text": sentences(60, seed=odd), "target": "de", "max_tokens": 40}
    long = f"The dog bit {odd}. " * 10_000
    return [
        (Call("/v1/classify", {"text": "a dog", "model": odd}), {404}),
        (Call("/v1/classify", {"text": f"{odd} " * 200}), {422}),
        (Call("/v1/translate", {odd: 1}), {422}),
        (Call("/v1/translate", abandoned, HANG_UP_SECONDS), {NO_REPLY, 200}),
        (Call("/v1/translate", abandoned | {"text": long}, 5 * HANG_UP_SECONDS), {NO_REPLY}),
        (Call("/v1/tag", {"text": long}, 5 * HANG_UP_SECONDS), {NO_REPLY, 200}),
        (Call("/v1/embed", {"text": [odd] * 2000}, HANG_UP_SECONDS), {NO_REPLY, 200, 413}),
        (Call("/v1/embed", {"text": [""] * 20_000}), {413}),
        (Call("/health"), {200}),
        (Call("/health/ready"), {200}),
        (Call("/status"), {200}),
        (Call("/predict", {"inputs": odd}), {200}),
        (Call("/v2/models/sorter"), {200}),
    ]


class Mix:
    def __init__(self, releases):
        self._rng = random.Random(0)
        calls = good_calls(self._rng)
        keys = {name: AnswerKey(name, releases[name], calls[name]) for name in MODELS}
        self._good = [(call, keys[name].accepts) for name in MODELS for call in calls[name]]
        self._judges = {}

    def __iter__(self):
        while True:
            if self._rng.random() < 0.9:
                call, judge = self._rng.choice(self._good)
            else:
                call, statuses = self._rng.choice(other_calls(self._rng))
                judge = lambda reply, statuses=statuses: reply.status in statuses  # noqa: E731
            self._judges[id(call)] = judge
            yield call

    def accepts(self, reply):
        return self._judges[id(reply.call)](reply)


def swap(server, name):
    """The releases have other weights, so their vectors move. A blind one must be refused all the same."""
    return server.post(f"/v1/models/{name}/reload", json={"accept_changes": True}).status_code


def write_settings(scratch, start=""):
    tables = (f'[models.{name}]\nsource = "{name}/current"' for name in MODELS)
    (file := scratch / "settings.toml").write_text("\n".join([start, *tables]))
    return file


def change_settings(server, scratch, change):
    """Returns whether it had the right result."""

    def counts():
        applied, partial, refused = (
            server.metric("orderguard_settings_reloads_total", result=each)
            for each in ("applied", "partial", "refused")
        )
        return [applied + partial, refused]  # A link may point at a blind release, whose swap is refused.

    results, (start, expected) = ["applied", "refused"], CHANGES[change]
    before = counts()
    write_settings(scratch, start)
    server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: counts() != before, seconds=600, pause=0.5)
    has_extra = server.get("/v1/models/extra/audit").status_code == 200
    return counts()[results.index(expected)] > before[results.index(expected)] and has_extra == (
        change != "remove"
    )


def run(scratch, minutes, rate, swap_seconds, audit_seconds):
    releases = {
        name: make_releases(family, scratch / name, **config) for name, (family, config) in MODELS.items()
    }
    links = {name: point(scratch / name / "current", releases[name]["first"]) for name in MODELS}
    mix, memory, swaps = Mix(releases), [], Counter()
    rollout = itertools.cycle(itertools.product(ROLLOUT, MODELS))
    changes, changed = itertools.cycle(CHANGES), Counter()
    options = ["--config", write_settings(scratch), "--audit-interval", audit_seconds, "--threads", 1]
    with serve_command(*options) as server:
        began, cpu_before = time.monotonic(), server.metric("process_cpu_seconds_total")
        with traffic(server.url, mix, rate) as replies:
            while time.monotonic() - began < minutes * 60:
                time.sleep(swap_seconds)
                memory.append(server.metric("process_resident_memory_bytes") / 1e6)
                release, name = next(rollout)
                point(links[name], releases[name][release])
                swaps[release, swap(server, name)] += 1
                if swaps.total() % 3 == 0:
                    change = next(changes)
                    changed[change, change_settings(server, scratch, change)] += 1
                print(f"{time.monotonic() - began:5.0f} s  {memory[-1]:.1f} MB", file=sys.stderr)
        cores = (server.metric("process_cpu_seconds_total") - cpu_before) / (time.monotonic() - began)
        audits = {
            verdict: sum(
                server.metric("orderguard_audit_runs_total", model=name, trigger="periodic", verdict=verdict)
                for name in MODELS
            )
            for verdict in ("pass", "warn", "fail")
        }
    wrong = [reply for reply in replies if not mix.accepts(reply)]
    size = len(memory) / 5
    fifths = [
        statistics.median(memory[int(start * size) : math.ceil((start + 1) * size)]) for start in range(5)
    ]
    print(f"{len(replies)} requests in {minutes:g} minutes, on {cores:.2f} cores")
    print("statuses (0 is a hang-up):", dict(sorted(Counter(reply.status for reply in replies).items())))
    print("wrong replies:", len(wrong), *wrong[:5])
    print("periodic audits:", audits)
    print("reloads:", dict(swaps))
    print("changes of settings, and whether each went right:", dict(changed))
    print("median MB in each fifth of the run:", *(f"{each:.1f}" for each in fifths))
    return (
        not wrong
        and not audits["fail"]
        and audits["pass"] + audits["warn"] > 0
        and swaps.keys() == {("first", 200), ("second", 200), ("blind", 409)}
        and changed.keys() == {(change, True) for change in CHANGES}
        and fifths[-1] <= fifths[1] * (1 + GROWTH_LIMIT)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=float, default=5, help="requests a second")
    parser.add_argument("--swap-seconds", type=float, default=20)
    parser.add_argument("--audit-seconds", type=float, default=15)
    with tempfile.TemporaryDirectory() as folder:
        passed = run(Path(folder), **vars(parser.parse_args()))
    print("passed" if passed else "FAILED")
    sys.exit(not passed)
