"""Concurrent HTTP callers. They share the server's cores, so they speak the least HTTP that works."""

import asyncio
import json
import re
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

import uvloop

LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


@dataclass
class Run:
    """One pass over the texts. Answers keep their order."""

    seconds: float
    answers: list
    latencies: list

    @property
    def rate(self):
        return len(self.answers) / self.seconds


def call(url, bodies, callers):
    """Each caller posts the next unsent body as soon as its last one is answered."""
    return uvloop.run(_call(urlsplit(url), bodies, callers))


async def _call(address, bodies, callers):
    head = f"POST {address.path} HTTP/1.1\r\nhost: {address.netloc}\r\ncontent-type: application/json\r\n"
    messages = [
        f"{head}content-length: {len(body)}\r\n\r\n{body}".encode() for body in map(json.dumps, bodies)
    ]
    unsent, replies, latencies = enumerate(messages), [None] * len(messages), []

    async def caller(reader, writer):
        for index, message in unsent:
            sent = time.perf_counter()
            writer.write(message)
            headers = await reader.readuntil(b"\r\n\r\n")
            replies[index] = await reader.readexactly(int(LENGTH.search(headers)[1]))
            latencies.append(time.perf_counter() - sent)
            assert headers.startswith(b"HTTP/1.1 200"), replies[index]
        writer.close()

    connections = [await asyncio.open_connection(address.hostname, address.port) for _ in range(callers)]
    began = time.perf_counter()
    await asyncio.gather(*(caller(*connection) for connection in connections))
    return Run(time.perf_counter() - began, [json.loads(reply) for reply in replies], latencies)
