"""Sends the largest legal body of each shape to each route, under a cap on memory. Needs Linux.

python -m benchmarks.bounds [--quick] [--bytes 4194304] [--only WORD] [--models FOLDER]

A request that is still running after a moment is sent twice: once to hang up, and once to wait.
"""

import argparse
import http.client
import json
import re
import resource
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import psutil

from orderguard.api.bodies import OTHER_VALUES, TRIM_SECONDS, VALUES_PER_TEXT
from orderguard.bench.load import peak_megabytes
from orderguard_models.export import export
from orderguard_models.readers import read_checkpoint
from tests.support.checkpoints import make_checkpoint
from tests.support.folders import made
from tests.support.server import serve_command

KEY, TEXTS = "key", 2048
PROBE_SECONDS, MEMORY_RATIO, CPU_SECONDS = 0.5, 20, 1.0
"""The targets: the slowest liveness probe, the peak over the largest body, and CPU time after the end."""
CAP_BYTES = 2**30
"""How much more data than at rest the server may map."""
HANG_UP_SECONDS = 0.3
TINY = {
    "sorter": ("bert", {}),
    "ranker": ("bert", {"id2label": {0: "relevance"}}),
    "embedder": ("bert+embedder", {"hidden_size": 384, "num_hidden_layers": 1}),
    "tagger": ("bert+tagger", {}),
}
PROSE = "The dog bit the man, and Zoe paid the bank. "
FILES = {
    "a.json": lambda count: json.dumps({f"{key:06x}": "A dog." for key in range(count)}),
    "a.yml": lambda count: "".join(f"k{key:06x}: A dog.\n" for key in range(count)),
    "a.po": lambda count: "".join(f'msgid "Dog {key:06x}."\nmsgstr ""\n\n' for key in range(count)),
    "a.srt": lambda count: "1\n00:00:01,000 --> 00:00:02,000\nA dog.\n\n" * count,
    "a.vtt": lambda count: "WEBVTT\n\n" + "00:01.000 --> 00:02.000\na dog\n\n" * count,
    "a.xlf": lambda count: f"<xliff>{'<trans-unit><source>A dog.</source></trans-unit>' * count}</xliff>",
    "a.txt": lambda count: "é\n" * count,
    "numbers.json": lambda count: json.dumps({f"{key:06x}": "123" for key in range(count)}),
}
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data; boundary=edge"


@dataclass(frozen=True)
class Case:
    path: str
    shape: str
    make: object
    """The body, from how many times its unit repeats."""
    media_type: str = "application/json"
    key: str | None = KEY

    def body(self, size):
        def encoded(count):
            body = self.make(count)
            return body if isinstance(body, bytes) else _compact(body)

        least, step = len(encoded(1)), len(encoded(2)) - len(encoded(1))
        return encoded(1 + max(0, size - least) // step if step else 1)


def _compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def _tensor(texts):
    return {"inputs": [{"name": "text", "shape": [len(texts)], "datatype": "BYTES", "data": texts}]}


def _libre(texts, **options):
    return {"q": texts, "source": "en", "target": "es", **options}


def _multipart(fields):
    """A name that has a dot is a file's."""
    part = "--edge\r\nContent-Disposition: form-data; name={}\r\n\r\n{}\r\n"
    names = {name: f'"file"; filename="{name}"' if "." in name else f'"{name}"' for name in fields}
    return (
        "".join(part.format(names[name], text) for name, text in fields.items()) + "--edge--\r\n"
    ).encode()


NATIVE = {
    "/v1/translate": lambda texts: {"text": texts},
    "/v1/classify": lambda texts: {"text": texts, "model": "sorter", "truncate": True},
    "/v1/embed": lambda texts: {"text": texts, "truncate": True},
    "/v1/tag": lambda texts: {"text": texts},
}
ADAPTED = {
    "/translate": _libre,
    "/detect": lambda texts: {"q": texts},
    "/predict": lambda texts: {"inputs": [[text] for text in texts]},
    "/rerank": lambda texts: {"query": "a dog", "texts": texts, "return_text": True},
    "/embed": lambda texts: {"inputs": texts},
    "/v1/embeddings": lambda texts: {"input": texts},
    "/models/tagger": lambda texts: {"inputs": texts},
    "/models/embedder": lambda texts: {"inputs": texts, "truncate": True},
    "/v2/models/embedder/infer": lambda texts: _tensor(texts) | {"parameters": {"truncate": True}},
}
SHAPES = {
    "one text": lambda count: [PROSE * count],
    "most texts": lambda count: [PROSE * count] * TEXTS,
    "most short texts": lambda count: ["a dog"] * TEXTS,
    "empty texts": lambda count: [""] * count,
}
ODD_TEXTS = {
    "lines": "a\n",
    "one word": "a",
    "spaces": " ",
    "punctuation": ".",
    "Chinese": "狗",
    "emoji": "🐕",
}
MARKUP = {
    "paragraphs": ("html", "<p>The <b>dog</b> bit the man.</p>"),
    "inline elements": ("html", "<b>a</b>"),
    "empty elements": ("html", "<p></p>"),
    "entities": ("html", "&#97;"),
    "Markdown items": ("markdown", "- a *dog*\n"),
}


def cases():
    def filled(body, texts):
        return lambda count: body(texts(count))

    def repeated(unit):
        return lambda count: [unit * count]

    most_values = VALUES_PER_TEXT * TEXTS + OTHER_VALUES
    for path, body in (NATIVE | ADAPTED).items():
        yield from (Case(path, shape, filled(body, texts)) for shape, texts in SHAPES.items())
    for path in ("/v1/translate", "/v1/classify", "/v1/tag"):
        yield from (
            Case(path, shape, filled(NATIVE[path], repeated(unit))) for shape, unit in ODD_TEXTS.items()
        )
    for shape, (name, unit) in MARKUP.items():
        body = partial(lambda texts, name: {"text": texts, "format": name}, name=name)
        yield Case("/v1/translate", shape, filled(body, repeated(unit)))
    for path in (*NATIVE, *ADAPTED, "/v1/models/sorter/reload"):
        yield Case(path, "unknown keys", lambda count: {f"{key:06x}": 0 for key in range(count)})
        yield Case(
            path, "most unknown keys", lambda count: dict.fromkeys(map(str, range(most_values - 1)), 0)
        )
        yield Case(path, "nesting", lambda count: b"[" * count + b"]" * count)
    yield Case(
        "/v1/classify", "windows", lambda count: {"text": PROSE * count, "model": "sorter", "windows": "max"}
    )
    yield Case("/rerank", "long query", lambda count: {"query": PROSE * count, "texts": ["a"] * TEXTS})
    yield Case("/translate", "form", lambda count: urlencode(_libre("é " * count)).encode(), FORM)
    yield Case("/translate", "multipart", lambda count: _multipart(_libre(PROSE * count)), MULTIPART)
    for name, text in FILES.items():
        upload = filled(
            lambda file, name=name: _multipart({name: file, "source": "en", "target": "es"}), text
        )
        yield Case("/translate_file", name, upload, MULTIPART)
    yield Case("/translate", "no key", lambda count: _libre([""] * count), key=None)
    yield Case("/translate", "key last", lambda count: _libre(PROSE * count, api_key=KEY), key=None)


@dataclass
class Outcome:
    status: int = 0
    """0 for a hang-up."""
    probe: float = 0
    probe_cpu: float = 0
    """The most CPU time that the server used during one probe, which a busy machine distorts less."""
    peak: int = 0
    """Above the memory just before the request."""
    total: int = 0
    """Above the memory before the first request, so with all that earlier ones have left."""
    cpu_after: float = 0


class Bench:
    def __init__(self, server):
        self._address = server.base_url.host, server.base_url.port
        self._process = psutil.Process(server.process.pid)

    def rest(self):
        """Takes the memory that peaks are counted from, and sets the cap above it."""
        self._settle()
        memory = self._process.memory_info()
        self._resting = memory.rss
        self._process.rlimit(resource.RLIMIT_DATA, (memory.data + CAP_BYTES,) * 2)

    def run(self, case, body, patience):
        outcome = Outcome()
        with self._watching(outcome), closing(http.client.HTTPConnection(*self._address)) as caller:
            key = {"authorization": f"Bearer {case.key}"} if case.key else {}
            caller.request("POST", case.path, body, {"content-type": case.media_type} | key)
            caller.sock.settimeout(patience)
            try:
                reply = caller.getresponse()
                caller.sock.settimeout(None)
                outcome.status, _ = reply.status, reply.read()
            except TimeoutError:
                caller.close()
            outcome.cpu_after = self._settle(0.1 if outcome.status in (0, 504) else 0.02)
        return outcome

    def _cpu(self):
        return sum(self._process.cpu_times()[:2])

    def _settle(self, seconds=0.1):
        """Waits until no thread of the server has work, and returns the CPU time until then."""
        began = before = self._cpu()
        while True:
            time.sleep(seconds)
            now = self._cpu()
            if now - before < max(0.011, seconds / 4) and "R" not in self._thread_states():
                return now - began
            before = now

    def _thread_states(self):
        for path in Path(f"/proc/{self._process.pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):  # The thread has just ended.
                yield (path / "stat").read_text().rpartition(") ")[2][0]

    @contextmanager
    def _watching(self, outcome):
        done = threading.Event()

        def probe():
            with closing(http.client.HTTPConnection(*self._address)) as prober:
                while not done.wait(0.025):
                    began, cpu = time.monotonic(), self._cpu()
                    prober.request("GET", "/health/live")
                    assert b"ok" in prober.getresponse().read()
                    outcome.probe = max(outcome.probe, time.monotonic() - began)
                    outcome.probe_cpu = max(outcome.probe_cpu, self._cpu() - cpu)

        # The kernel keeps the peak, and this starts it again.
        Path(f"/proc/{self._process.pid}/clear_refs").write_text("5")
        before = self._process.memory_info().rss
        with ThreadPoolExecutor(1) as pool:
            probing = pool.submit(probe)
            try:
                yield
            finally:
                done.set()
            probing.result()
        peak = round(2**20 * peak_megabytes(self._process.pid))
        outcome.peak, outcome.total = peak - before, peak - self._resting
        if outcome.peak > CAP_BYTES / 64:
            time.sleep(2 * TRIM_SECONDS)  # The next request should not start on this one's freed memory.


def build(family, config, folder):
    checkpoint = make_checkpoint(family, folder.with_name(f"{folder.name}-checkpoint"), **config)
    export(read_checkpoint(checkpoint), folder, precision="fp32")


def run(models, size, seconds, only):
    sources = [f"{name}={made(models / name, partial(build, *recipe))}" for name, recipe in TINY.items()]
    options = ["--api-key", KEY, "--timeout", seconds, "--max-body-bytes", size, "--audit-interval", 0]
    rows = []
    with serve_command("en-es", *sources, *options, "--on-fail", "warn") as server:
        for path, body in NATIVE.items():  # A model's first run sets aside memory that is no request's cost.
            server.post(path, json=body(["a dog"] * 64), headers={"authorization": f"Bearer {KEY}"})
        (bench := Bench(server)).rest()
        print(f"{'route':26} {'shape':21} MB status probe, ms   its CPU  peak, MB total, MB  CPU after, s")
        for case in (case for case in cases() if re.search(only, f"{case.path} {case.shape}")):
            body = case.body(size)
            outcomes = [bench.run(case, body, HANG_UP_SECONDS)]
            outcomes += [] if outcomes[0].status else [bench.run(case, body, None)]
            rows.append(worst := Outcome(*map(max, zip(*map(astuple, outcomes), strict=True))))
            print(
                f"{case.path:26} {case.shape:18} {len(body) / 1e6:5.2f} {worst.status:6} "
                f"{1000 * worst.probe:9.0f} {1000 * worst.probe_cpu:9.0f} "
                f"{worst.peak / 1e6:9.0f} {worst.total / 1e6:9.0f} {worst.cpu_after:13.2f}",
                flush=True,
            )
    _, probe, _, peak, total, cpu = map(max, zip(*map(astuple, rows), strict=True))
    # text-embeddings-inference's routes report a failure as 424.
    failures = sum(row.status in (424, 500) for row in rows)
    print(f"{len(rows)} bodies, {failures} failures; slowest liveness probe {1000 * probe:.0f} ms")
    print(f"peak memory: {peak / size:.1f} times the largest body ({total / size:.1f} above the first rest)")
    print(f"at most {cpu:.2f} s of CPU after a reply or a hang-up")
    return not failures and probe < PROBE_SECONDS and peak <= MEMORY_RATIO * size and cpu < CPU_SECONDS


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bytes", type=int, default=4 * 2**20, help="the server's max_body_bytes")
    parser.add_argument("--seconds", type=float, default=4, help="the server's timeout")
    parser.add_argument(
        "--quick", dest="seconds", action="store_const", const=1, help="a timeout of 1 s, for a short run"
    )
    parser.add_argument("--only", default="", help="a pattern for the route and the shape")
    parser.add_argument("--models", type=Path, help="a folder that keeps the tiny models")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        passed = run(given.models or Path(scratch), given.bytes, given.seconds, given.only)
    print("passed" if passed else "FAILED")
    sys.exit(not passed)
