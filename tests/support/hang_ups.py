"""Hangs up on a fresh server during its first use of each format and of the language detector."""

import json
import socket
import time
from typing import get_args

from orderguard.types import TextFormat
from tests.support.server import serve_command

DOCUMENTS = {
    "text": lambda count: "The dog bit the man.\n" * count,
    "html": lambda count: "<p>The <b>dog</b> bit the man.</p>" * count,
    "markdown": lambda count: "- The *dog* bit the man.\n" * count,
    "json": lambda count: json.dumps({f"k{key}": "The dog bit {name}." for key in range(count)}),
    "yaml": lambda count: "".join(f"k{key}: The dog bit the man.\n" for key in range(count)),
    "po": lambda count: "".join(f'msgid "The dog bit {key} men."\nmsgstr ""\n\n' for key in range(count)),
    "xliff": lambda count: f"<xliff>{'<trans-unit><source>A dog.</source></trans-unit>' * count}</xliff>",
    "srt": lambda count: "1\n00:00:01,000 --> 00:00:02,000\nThe dog bit the man.\n\n" * count,
    "vtt": lambda count: "WEBVTT\n\n" + "00:01.000 --> 00:02.000\nThe dog bit the man.\n\n" * count,
}
LONGEST_PAUSE = 0.05
PATIENCE = 60


def requests(count):
    yield "/detect", {"q": ["Where is the station?"] * min(count, 2048)}
    for format in get_args(TextFormat):
        yield "/v1/translate", {"text": DOCUMENTS[format](count), "format": format}


def hang_up(server, path, body, pause):
    content = json.dumps(body).encode()
    headers = f"host: localhost\r\ncontent-type: application/json\r\ncontent-length: {len(content)}"
    with socket.create_connection((server.base_url.host, server.base_url.port)) as connection:
        connection.sendall(f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + content)
        time.sleep(pause)


def hang_up_on_a_fresh_server(rng):
    """Fails unless the server then answers everything and stops. Returns how many requests were cut short."""
    with serve_command("en-es", "--threads", 1, "--audit-interval", 0) as server:
        first_uses = list(requests(5000))
        rng.shuffle(first_uses)
        for path, body in first_uses:
            hang_up(server, path, body, rng.uniform(0, LONGEST_PAUSE))
        for path, body in requests(1):
            server.post(path, json=body, timeout=PATIENCE).raise_for_status()
        for path in ("/", "/status", "/health/live"):
            server.get(path, timeout=PATIENCE).raise_for_status()
        lines = server.get("/metrics").text.splitlines()
        cut_short = sum(float(line.split()[-1]) for line in lines if 'code="499"' in line)
        server.process.terminate()
        assert server.process.wait(PATIENCE) == 0
        assert "Traceback" not in (log := server.log.read_text()), log
    return int(cut_short)
