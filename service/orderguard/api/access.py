"""Who may call: holders of the API key or, on a server with none, anyone but another site's page."""

import hmac
import ipaddress
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from urllib.parse import unquote_plus

from fastapi import Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from orderguard.api.bodies import replaying
from orderguard.api.problems import problem
from orderguard.errors import UnauthorizedError
from orderguard.serving.monitor import Monitor
from orderguard.settings import Settings

LONGEST_KEY = 8192
LOCAL_SUFFIXES = (".localhost", ".internal")
"""Nobody can register a name under these. Containers know their host as host.docker.internal."""


def is_authorized(headers: Headers, settings: Settings) -> bool:
    """Whether the caller sent the key as a bearer token, or needs none."""
    return not settings.api_key or _includes_key([_bearer(headers)], settings)


@dataclass
class RequireKey:
    """Refuses a caller with no key before its body is read. A body that may hold the key is not parsed."""

    app: ASGIApp
    service: Monitor
    key_field: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, settings, field = Request(scope, receive), self.service.settings, self.key_field
        if settings.api_key and not is_authorized(request.headers, settings):
            if not field or _bearer(request.headers):
                raise _unauthorized("Authorization: Bearer KEY")
            given: Iterable[str] = request.query_params.getlist(field)
            if not given:
                body = await request.app.state.uploads.read_unauthenticated(request)
                given = _field_values(body, request.headers.get("content-type", ""), field)
                receive = replaying(body, receive)
            if not _includes_key(given, settings):
                raise _unauthorized(field)
        await self.app(scope, receive, send)


def _unauthorized(how: str) -> UnauthorizedError:
    return UnauthorizedError(f"the API key is missing or wrong: send it as `{how}`")


def _bearer(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip().encode("latin-1").decode(errors="replace") if scheme.lower() == "bearer" else ""


def _includes_key(given: Iterable[str], settings: Settings) -> bool:
    assert settings.api_key
    key = settings.api_key.get_secret_value().encode()
    return any(hmac.compare_digest(each.encode(errors="replace"), key) for each in given)


def _field_values(content: bytes, content_type: str, name: str) -> Iterator[str]:
    """What a short field seems to hold in JSON, a multipart form or a form, found without parsing them."""
    text, most = content.decode(json.detect_encoding(content), "replace"), f"{{0,{LONGEST_KEY}}}"
    read: Callable[[str], str]
    if "multipart/" in content_type.lower():
        pattern, read = rf'name="?{name}"?\r\n(?:[^\r\n]{{1,200}}\r\n){{0,8}}\r\n([^\r]{most})', str
    elif text.lstrip().startswith("{"):
        pattern, read = rf'"{name}"\s{most}:\s{most}("(?:[^"\\]|\\.){most}")', json.loads
    else:
        pattern, read = rf"{name}(?<![^&]{name})=([^&]{most})", unquote_plus
    for match in islice(re.finditer(pattern, text), 16):
        with suppress(ValueError):
            yield read(match[1])


@dataclass
class RefuseOtherSites:
    """Keeps the pages that a user visits from using a server that has no key through their browser.

    A page can post to any address (cross-site request forgery), and can point its own name at a loopback
    address and then read the replies too (DNS rebinding).
    """

    app: ASGIApp
    service: Monitor
    is_loopback: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        settings, answer = self.service.settings, self.app
        if scope["type"] == "http" and not settings.api_key:
            headers = Headers(scope=scope)
            if self.is_loopback and _has_foreign_host(headers, settings.cors_origin):
                answer = problem(403, "`Host` is not this machine: set api_key, or name it in cors_origin")
            elif scope["method"] == "POST" and _is_cross_site(headers, settings.cors_origin):
                answer = problem(403, "another site's page may not post here: name it in cors_origin")
        await answer(scope, receive, send)


def _has_foreign_host(headers: Headers, origins: list[str]) -> bool:
    """A proxy may add `Via`, and no page can."""
    name = _public_name(headers.get("host", ""))
    return name is not None and "via" not in headers and name not in map(_public_name, origins)


@lru_cache(64)
def _public_name(address: str) -> str | None:
    """The host's name in a `Host` or an origin, if it is one that someone else could register."""
    name = re.sub(r"^.*://|:\d*$", "", address.lower()).strip("[].")
    with suppress(ValueError):
        ipaddress.ip_address(name)
        return None
    return name if "." in name and not name.endswith(LOCAL_SUFFIXES) else None


def _is_cross_site(headers: Headers, origins: list[str]) -> bool:
    origin = headers.get("origin")
    if origin in origins or "*" in origins:
        return False
    if site := headers.get("sec-fetch-site"):  # Browsers send it only to HTTPS and loopback addresses.
        return site not in ("same-origin", "none")
    # The status page sends this, for a proxy that rewrites `Host`. Another site would need CORS to.
    if origin is None or "x-requested-with" in headers:
        return False
    return origin.partition("://")[2] not in (headers.get("host"), headers.get("x-forwarded-host"))
