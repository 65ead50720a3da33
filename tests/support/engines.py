"""Takes hold of a served classifier's real engine, to put its queue into a known state."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest import mock

from tests.support.server import wait_for


@contextmanager
def intercepted(server, name, before=lambda rows: None, after=lambda logits: logits):
    engine = server.service.models[name].model.engine
    classify = engine.run

    def replacement(rows):
        before(rows)
        return after(classify(rows))

    with mock.patch.object(engine, "run", replacement):
        yield


@contextmanager
def stalled(server, name):
    """The worker is stuck on one text until the end. Yields a function that sends in the background."""
    entered, released = threading.Event(), threading.Event()

    def stall(rows):
        entered.set()
        released.wait()

    with intercepted(server, name, stall), ThreadPoolExecutor(64) as pool:

        def send(text):
            return pool.submit(server.post, "/v1/classify", json={"model": name, "text": text})

        try:
            send("a dog")
            assert entered.wait(60)
            yield send
        finally:
            released.set()


def wait_for_queue(server, name, depth):
    wait_for(lambda: server.service.models[name].loaded.scheduler.waiting == depth)
