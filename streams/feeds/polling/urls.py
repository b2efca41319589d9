"""Addresses as they are sent."""

import re
from base64 import b64encode
from urllib.parse import quote, urljoin, urlsplit

from yarl import URL

from streams.feeds.polling.failure import FetchFailed

_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")


def to_url(text: str, base: URL | None = None) -> URL:
    """An http or https address, relative to `base` if there is one."""
    try:
        parts = urlsplit(urljoin(str(base or ""), text.strip()))
        if parts.scheme not in ("http", "https"):
            raise FetchFailed("refused", "only http and https addresses are fetched")
        server = URL(f"{parts.scheme}://{parts.netloc}")
        if server.host and server.port and str(server).isprintable():
            query = f"?{_escaped(parts.query)}" if parts.query else ""
            return URL(f"{server}{_escaped(parts.path or '/')}{query}", encoded=True)
    except ValueError:
        pass
    raise FetchFailed("refused", "not a valid address")


def _escaped(text: str) -> str:
    """Escapes only what must be. Tidying the escapes already there would break a signed address."""
    return quote(_STRAY_PERCENT.sub("%25", text), safe="%/?:@!$&'()*+,;=[]", errors="surrogateescape")


def basic_authorization(url: URL) -> dict[str, str]:
    """The header for an address that holds a user and password."""
    if not (url.user or url.password):
        return {}
    return {"Authorization": "Basic " + b64encode(f"{url.user or ''}:{url.password or ''}".encode()).decode()}


def same_server(listed: URL, url: URL) -> bool:
    """Credentials go only where they were meant to go, or to the same host over TLS."""
    ends = (listed.scheme, listed.port), (url.scheme, url.port)
    return listed.raw_host == url.raw_host and (ends[0] == ends[1] or ends == (("http", 80), ("https", 443)))
