"""Which proxy a request goes through."""

import re
import urllib.request

from yarl import URL

from streams.feeds.polling.failure import FetchFailed


class Proxies:
    """The one `chosen`, or else those that the environment names. NO_PROXY applies to either."""

    def __init__(self, chosen: str = "") -> None:
        self._chosen = chosen
        self._named = urllib.request.getproxies_environment()

    def for_url(self, url: URL) -> str | None:
        proxy = self._chosen or self._named.get(url.scheme) or self._named.get("all")
        server = f"{url.raw_host}:{url.port}"
        if not proxy or urllib.request.proxy_bypass_environment(server, self._named):  # type: ignore[attr-defined]
            return None
        if re.match(r"socks\w*://", proxy, re.IGNORECASE):  # aiohttp would speak HTTP to it
            raise FetchFailed("refused", "the environment names a SOCKS proxy, and only HTTP proxies can be used")
        return proxy if "://" in proxy else f"http://{proxy}"
