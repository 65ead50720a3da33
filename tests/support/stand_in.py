"""Another server, for faults and manners that no real one shows on demand."""

import json
import threading
import zlib
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np

WIDTH = 48


@contextmanager
def stand_in(reply):
    """`reply(body)` gives JSON, or a status, headers and bytes. Yields the `url`, and the requests `seen`."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            seen.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            result = reply(body)
            status, headers, content = (
                result if isinstance(result, tuple) else (200, {}, json.dumps(result).encode())
            )
            self.send_response(status)
            for name, value in {"content-length": len(content), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # A client may hang up on a reply.
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", seen=seen)
        finally:
            server.shutdown()
            thread.join()


@cache
def _vector(key):
    return np.random.default_rng(zlib.crc32(str(key).encode())).normal(size=WIDTH)


def toy_vector(words, position=lambda at: at, noise=0.0):
    """A one-layer embedder. Like rounding, its noise is the same for the same text, and new for any other."""
    states = [np.tanh(_vector(word) + 0.6 * _vector(position(at))) for at, word in enumerate(words)]
    rounding = np.random.default_rng(zlib.crc32(" ".join(words).encode())).normal(size=WIDTH)
    return (np.sum(states, axis=0) + noise * rounding) / len(words)


def toy_embedder(limit=200, **faults):
    """A reply for text-embeddings-inference's /embed."""

    def reply(body):
        texts = [text.split() for text in body["inputs"]]
        if max(map(len, texts)) > limit:
            return 413, {}, b"too long"
        return [toy_vector(words, **faults).tolist() for words in texts]

    return reply
