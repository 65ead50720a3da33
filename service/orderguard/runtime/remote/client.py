"""Posts JSON to one URL of someone else's server, one request at a time and within bounds."""

import json
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any, Self

import httpx

from orderguard.errors import InvalidInputError, UnavailableError, first_line

CONNECT_SECONDS, REPLY_SECONDS = 10, 120
MAX_REPLY_BYTES = 32 * 2**20
RETRIES, LONGEST_WAIT = 5, 120
QUOTED_CHARACTERS = 300
SHORTEST_TOKEN = 4


class ServerError(UnavailableError):
    """Another server gave no usable reply, which says nothing about its model."""


class RefusedError(ServerError):
    """The server is up, and would not answer this input."""


class BusyError(ServerError):
    """The server is not to be asked again for `seconds`."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class RequestLimitError(ServerError):
    """The client has sent all the requests that it may."""


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


class Client:
    def __init__(self, url: str, key: str | None = None) -> None:
        try:
            self._url = httpx.URL(url)
        except httpx.InvalidURL:  # Its message may quote part of a password.
            raise InvalidInputError("that is not a URL: check its host and its port") from None
        if not (is_url(url) and self._url.host):
            raise InvalidInputError("a server's URL is its whole route, as http://localhost:8080/embed")
        if self._url.userinfo:
            raise InvalidInputError("take the password out of the URL, and give a key with --server-key-file")
        if key is not None and not (key and key.isascii() and key.isprintable()):
            raise InvalidInputError("the server's key must be one line of ASCII")
        self.key, self.path = key, self._url.path.rstrip("/")
        self.url = str(self._url.copy_with(query=None, fragment=None))
        """The URL as people are shown it. A query may hold a key."""
        self.requests = 0
        self._max_requests: int | None = None
        self.sleep: Callable[[float], object] = time.sleep
        """Is called before each request, with the seconds that the server asked for, or 0."""
        self.software = ""
        """The Server header of the last reply."""
        # No proxy from the environment sees the key, and a compressed reply could outgrow its bound.
        headers = {"user-agent": "orderguard", "accept-encoding": "identity"}
        self._http = httpx.Client(
            headers=headers | ({"authorization": f"Bearer {key}"} if key else {}),
            timeout=httpx.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=1, max_keepalive_connections=0),
            follow_redirects=False,
            trust_env=False,
            verify=ssl.create_default_context(),
        )

    @contextmanager
    def limited_to(self, requests: int) -> Iterator[Self]:
        """Bounds `requests`, which starts again from 0 afterwards. An inner block shares the bound."""
        if self._max_requests is not None:
            yield self
            return
        self._max_requests = max(requests, self.requests)
        try:
            yield self
        finally:
            self.requests, self._max_requests = 0, None

    @property
    def is_at_limit(self) -> bool:
        return self.requests == self._max_requests

    def post(self, body: dict[str, Any]) -> Any:
        """The reply's JSON. A busy server is asked again after the time that it names."""
        wait = 0.0
        for attempt in range(RETRIES + 1):
            self.sleep(wait)
            reply, content = self._send(body)
            asked = _retry_after(reply.headers.get("retry-after", ""))
            if not (reply.status_code == 429 or (reply.status_code == 503 and asked is not None)):
                break
            wait = 2.0**attempt if asked is None else asked
            if wait > LONGEST_WAIT or attempt == RETRIES:
                raise BusyError(f"{self.url} is busy, and asks for a wait of {wait:.6g} s", wait)
        if not reply.is_success:
            raise self._error(reply.status_code, content)
        try:
            return json.loads(content)
        except (ValueError, RecursionError):
            raise ServerError(f"{self.url} did not answer with JSON: {self.quote(content)}") from None

    def quote(self, text: str | bytes) -> str:
        """The server's words, fit to show: short, printable, on one line, and without the key."""
        text = text.decode(errors="replace") if isinstance(text, bytes) else text
        in_query = [value for value in self._url.params.values() if len(value) >= SHORTEST_TOKEN]
        for secret in filter(None, [self.key, self._url.query.decode(), *in_query]):
            text = text.replace(secret, "…").replace(json.dumps(secret)[1:-1], "…")
        return "".join(filter(str.isprintable, " ".join(text[:QUOTED_CHARACTERS].split())))

    def _send(self, body: dict[str, Any]) -> tuple[httpx.Response, bytes]:
        if self.is_at_limit:
            raise RequestLimitError(f"the audit has sent its {self.requests} requests")
        self.requests += 1
        content, deadline = bytearray(), time.monotonic() + REPLY_SECONDS
        try:
            with self._http.stream("POST", self._url, json=body) as reply:
                for chunk in reply.iter_raw():
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES:
                        raise ServerError(
                            f"{self.url} sent more than {MAX_REPLY_BYTES >> 20} MiB in one reply"
                        )
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        except httpx.ReadTimeout:
            raise ServerError(f"{self.url} did not answer within {REPLY_SECONDS} s") from None
        except httpx.HTTPError as error:
            raise ServerError(f"cannot reach {self.url}: {self.quote(first_line(error))}") from None
        self.software = self.quote(reply.headers.get("server", ""))
        return reply, bytes(content)

    def _error(self, status: int, content: bytes) -> ServerError:
        message = f"{self.url} answered {status}: {self.quote(content)}"
        if 300 <= status < 400:
            return ServerError(
                f"{self.url} answered {status}, and no redirect is followed: give the final URL"
            )
        if status in (401, 403):
            return ServerError(f"{message}. Give its key in ORDERGUARD_SERVER_KEY or with --server-key-file")
        # llama.cpp refuses a long text with 500, and text-embeddings-inference with 413 or 424.
        return RefusedError(message) if status in (400, 413, 422, 424, 500) else ServerError(message)


def _retry_after(header: str) -> float | None:
    """The seconds to wait, from a number or a date."""
    if header.strip().replace(".", "", 1).isdecimal():
        return float(header)
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(header)
        return max(0.0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
    return None
