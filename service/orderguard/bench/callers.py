"""Concurrent HTTP callers. They share the server's cores, so they speak the least HTTP that works."""

import asyncio
import json
import math
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from orderguard.errors import ModelError

LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


@dataclass
class Run:
    """One pass over some texts. Answers keep their order."""

    seconds: float
    answers: list[Any]
    latencies: list[float]

    @property
    def rate(self) -> float:
        return len(self.answers) / self.seconds


def call(url: str, bodies: Iterable[Any], callers: int, seconds: float = math.inf) -> Run:
    """Each caller posts the next unsent body as soon as its last one is answered, for at most `seconds`."""
    address = urlsplit(url)
    head = f"POST {address.path} HTTP/1.1\r\nhost: {address.netloc}\r\ncontent-type: application/json\r\n"
    messages = (
        f"{head}content-length: {len(body)}\r\n\r\n{body}".encode() for body in map(json.dumps, bodies)
    )
    try:
        return asyncio.run(_call(address.hostname, address.port, enumerate(messages), callers, seconds))
    except (OSError, asyncio.IncompleteReadError) as error:
        raise ModelError(f"the server stopped answering: {error}") from error


async def _call(
    host: str | None, port: int | None, unsent: Iterator[tuple[int, bytes]], callers: int, seconds: float
) -> Run:
    replies: dict[int, bytes] = {}
    latencies: list[float] = []

    async def caller(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer):
            for index, message in unsent:
                sent = time.perf_counter()
                writer.write(message)
                headers = await reader.readuntil(b"\r\n\r\n")
                length = LENGTH.search(headers)
                replies[index] = await reader.readexactly(int(length[1]) if length else 0)
                latencies.append(time.perf_counter() - sent)
                if (status := int(headers.split()[1])) != 200:
                    start = message.partition(b"\r\n\r\n")[2][:60].decode()
                    raise ModelError(f"the request {start}... got {status}: {replies[index].decode()}")
                if time.perf_counter() - began >= seconds:
                    return

    connections = [await asyncio.open_connection(host, port) for _ in range(callers)]
    began = time.perf_counter()
    await asyncio.gather(*(caller(*connection) for connection in connections))
    taken = time.perf_counter() - began
    return Run(taken, [json.loads(replies[index]) for index in range(len(replies))], latencies)
