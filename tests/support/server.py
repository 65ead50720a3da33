"""A real server: in a thread, where a test can reach its Service, or as the command that users run."""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from orderguard.api.server import Server
from orderguard.serving.service import Service
from orderguard.settings import load_settings

COMMAND = [sys.executable, "-m", "orderguard"]


class Client(httpx.Client):
    """Has `url`; also `service` and `server` in a thread, or `process` and `log` in a process."""

    def __init__(self, url):
        super().__init__(
            base_url=url, timeout=120, limits=httpx.Limits(max_connections=None), trust_env=False
        )
        self.url = url

    def metric(self, name, **labels):
        """The value of the one series with these labels, or None."""
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        found = [s.value for s in samples if s.name == name and labels.items() <= s.labels.items()]
        assert len(found) <= 1, found
        return found[0] if found else None

    def wait_until_audited(self, seconds=600):
        def audited():
            return all(model["verdict"] for model in self.get("/health").json()["models"])

        wait_for(audited, seconds=seconds, pause=0.2)


def wait_for(condition, seconds=120, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {condition}"
        time.sleep(pause)
    return result


@contextmanager
def serve(models, *, wait=True, kind=Service, **settings):
    """`models` maps names to sources."""
    arguments = [f"{name}={source}" for name, source in models.items()]
    service = kind(load_settings(arguments, environment={}, **{"port": 0, "threads": 1} | settings))
    server = Server(service)
    thread = threading.Thread(target=server.serve_until_stopped)
    with Client(server.url) as client:
        client.service, client.server = service, server
        thread.start()
        try:
            for served in service.models.values() if wait else ():
                served.started.result(timeout=600)
            yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serve_command(*arguments, wait=True, command=COMMAND, verb="serve", **options):
    with tempfile.TemporaryDirectory() as scratch, (log := Path(scratch, "log")).open("w") as output:
        line = [*map(str, command), verb, "--port", "0", *map(str, arguments)]
        # A shell's own setting must not flatter a benchmark.
        options["env"] = {**options.get("env", os.environ), "ORDERGUARD_RESULT_CACHE": ""}
        process = subprocess.Popen(line, stdout=output, stderr=output, **options)

        def address():
            assert process.poll() is None, log.read_text()
            return re.search(r"listening on (http://[\d.:]+)", log.read_text())

        try:
            with Client(wait_for(address, seconds=600)[1]) as client:
                client.process, client.log = process, log
                try:
                    if wait:
                        client.wait_until_audited()
                except httpx.TransportError:
                    raise AssertionError(log.read_text()) from None
                yield client
        finally:
            process.kill()
            process.wait()


def run_command(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=900, **options
    )
