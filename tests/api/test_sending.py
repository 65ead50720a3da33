import asyncio
import socket

import pytest
import uvloop

from orderguard.api.sending import SMALL_REPLY_BYTES, Sender


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run])
def test_replies_arrive_whole_and_in_order_when_the_caller_reads_late(run):
    sizes = [0, 10, *[SMALL_REPLY_BYTES] * 20, 3 * SMALL_REPLY_BYTES, 10]
    replies = [(b"head %d" % index, bytes([index]) * size, b"end") for index, size in enumerate(sizes)]

    async def exchange():
        (_, server), (caller, hanging_up) = [
            await asyncio.open_connection(sock=end) for end in socket.socketpair()
        ]
        for pieces in replies:
            sender = Sender(server.transport)
            for piece in pieces:
                sender.write(piece)
        assert server.transport.get_write_buffer_size()
        sender.close()
        received = await caller.read()
        hanging_up.close()
        return received

    assert run(exchange()) == b"".join(map(b"".join, replies))
