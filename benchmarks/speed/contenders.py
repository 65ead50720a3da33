"""Starts each contender. What it gives has `run(texts)`, and a `process` whose memory can be read."""

import json
import math
import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, replace

import httpx
import psutil

from benchmarks.speed.models import NO_TELEMETRY, PEERS, program
from orderguard.bench.callers import Run, call
from orderguard.bench.load import peak_megabytes
from tests.support.server import serve_command, wait_for
from tests.support.tools import free_port


@dataclass
class Contender:
    name: str
    run: Callable[[list], Run]
    process: subprocess.Popen

    def peak_megabytes(self):
        """Resident, since the process started, with its children."""
        family = [self.process, *psutil.Process(self.process.pid).children(recursive=True)]
        return sum(peak_megabytes(member.pid) or 0 for member in family)


ANSWERS = {
    "translate": lambda reply: [each["text"] for each in reply["translations"]],
    "classify": lambda reply: [
        math.log(each["scores"]["POSITIVE"] / each["scores"]["NEGATIVE"]) for each in reply["results"]
    ],
    "embed": lambda reply: [each["vector"] for each in reply["embeddings"]],
}


def ours(server, task, callers, a_request=1, **options):
    def run(texts):
        starts = range(0, len(texts), a_request)
        groups = texts if a_request == 1 else [texts[start : start + a_request] for start in starts]
        done = call(f"{server.url}/v1/{task}", [{"text": group, **options} for group in groups], callers)
        return replace(done, answers=[answer for reply in done.answers for answer in ANSWERS[task](reply)])

    name = f"orderguard, {callers} caller{'s' * (callers > 1)}"
    return Contender(name + f", {a_request} texts a request" * (a_request > 1), run, server.process)


def serving(folder, *flags, wait=True):
    return serve_command(f"model={folder}", "--device", "cpu", *flags, wait=wait)


@contextmanager
def in_process(name, environment, script, folder, workers, threads):
    """Gives a function from the peer's options to a Contender."""
    command = list(map(str, [program(environment), PEERS / script, folder, workers, threads]))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, text=True, env=os.environ | NO_TELEMETRY) as process:

        def contender(**options):
            def run(texts):
                print(json.dumps({"texts": texts, **options}), file=process.stdin, flush=True)
                return Run(**json.loads(process.stdout.readline()))

            title = f"{name} on {options['backend']}" if "backend" in options else name
            return Contender(
                f"{title}, {workers} × {threads} threads, batch {options['max_batch_size']}", run, process
            )

        yield contender


@contextmanager
def litserve(folder, workers, threads, batch, callers):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = list(
        map(str, [program("litserve"), PEERS / "server.py", folder, workers, threads, batch, port])
    )
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)

    def ready():
        assert process.poll() is None
        try:
            return httpx.get(f"{url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    def run(texts):
        """Its idle workers poll, which would slow the other contenders."""
        os.killpg(process.pid, signal.SIGCONT)
        done = call(f"{url}/predict", [{"text": text} for text in texts], callers)
        os.killpg(process.pid, signal.SIGSTOP)
        return done

    try:
        wait_for(ready, seconds=300)
        run(["Warm up."] * callers)
        yield Contender(f"LitServe, {workers} × {threads} threads, batch {batch}", run, process)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
