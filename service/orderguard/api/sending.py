"""Sends a small reply in one system call, and without the GIL.

uvicorn writes the head and the body apart, and uvloop holds the GIL while the kernel delivers each.
"""

import asyncio
import os
import sys
from contextlib import suppress

SMALL_REPLY_BYTES = 64 * 2**10


class Sender:
    """Stands in for the transport of one reply, whose first write is its head and is followed by another."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self.close, self.is_closing = transport, transport.close, transport.is_closing
        self._head: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._head is None:
            self._head = data
            return
        head, self._head = self._head, b""
        if len(data) <= SMALL_REPLY_BYTES:
            self._send(head + data)
        else:
            self._transport.write(head)
            self._transport.write(data)

    def _send(self, data: bytes) -> None:
        transport = self._transport
        # On Windows a socket is no file.
        if sys.platform != "win32" and not (transport.is_closing() or transport.get_write_buffer_size()):
            with suppress(OSError):  # The transport then waits for room, or finds the connection lost.
                data = data[os.write(transport.get_extra_info("socket").fileno(), data) :]
        if data:
            transport.write(data)
