"""Load at a fixed rate, which does not slow down when the server does, and is never retried."""

import asyncio
import itertools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import aiohttp

NO_REPLY = 0


@dataclass(frozen=True)
class Call:
    path: str
    body: dict | None = None
    """None makes it a GET."""
    patience: float = 300
    """Seconds after which the caller hangs up."""


@dataclass(frozen=True)
class Reply:
    call: Call
    status: int
    text: str
    sent_at: float
    seconds: float

    def json(self):
        return json.loads(self.text)


@contextmanager
def traffic(url, calls, rate):
    """Yields a growing list of replies. On leaving, stops sending and waits for those still due."""
    replies, stop = [], threading.Event()
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(asyncio.run, _send_all(url, calls, rate, replies, stop))
        try:
            yield replies
        finally:
            stop.set()
            sending.result()


async def _send_all(url, calls, rate, replies, stop):
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(url, connector=connector) as session, asyncio.TaskGroup() as tasks:
        for call, due in zip(calls, itertools.count(time.monotonic(), 1 / rate), strict=False):
            await asyncio.sleep(due - time.monotonic())
            if stop.is_set():
                return
            tasks.create_task(_send(session, call, replies))


async def _send(session, call, replies):
    sent_at, timeout = time.monotonic(), aiohttp.ClientTimeout(call.patience)
    try:
        method = "GET" if call.body is None else "POST"
        async with session.request(method, call.path, json=call.body, timeout=timeout) as response:
            status, text = response.status, await response.text()
    except (aiohttp.ClientError, TimeoutError) as error:
        status, text = NO_REPLY, repr(error)
    replies.append(Reply(call, status, text, sent_at, time.monotonic() - sent_at))
