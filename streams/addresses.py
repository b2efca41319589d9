"""Hosts and registrable domains."""

import ipaddress
from functools import cache, lru_cache
from typing import Any
from urllib.parse import urlsplit


def host_of(address: str) -> str:
    """The lower-case host, or "" when the address has none."""
    try:
        return (urlsplit(address).hostname or "").rstrip(".")
    except ValueError:
        return ""


@lru_cache(maxsize=1 << 16)
def domain_of(host: str) -> str:
    """The registrable domain by the public suffix list; an IP address or a bare name stands for itself."""
    if host[-1:].isdigit() or ":" in host:
        try:
            return str(ipaddress.ip_address(host))
        except ValueError:
            pass
    return _suffixes().privatesuffix(host) or host


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
