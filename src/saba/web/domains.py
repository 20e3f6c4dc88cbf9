"""Registrable domains and public suffixes, from the list that ships with `publicsuffixlist`."""

from functools import cache, lru_cache
from typing import Any


@cache
def _suffix_list(*, only_icann: bool) -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(only_icann=only_icann)


def is_ip_literal(host: str) -> bool:
    # After WHATWG parsing, a host whose last label is a number is an IPv4 address.
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


@lru_cache(maxsize=65536)
def domain_of(host: str) -> str:
    """The registrable domain; the host itself where it has none. Blogs on one platform are apart."""
    if is_ip_literal(host):
        return host
    return _suffix_list(only_icann=False).privatesuffix(host) or host


@lru_cache(maxsize=65536)
def suffix_of(host: str) -> str:
    """The registry's suffix, such as `com` or `ac.ir`; `ip` for an address."""
    if is_ip_literal(host):
        return "ip"
    return _suffix_list(only_icann=True).publicsuffix(host) or host


def without_www(host: str) -> str:
    return host.removeprefix("www.")


def has_known_suffix(host: str) -> bool:
    return _suffix_list(only_icann=True).publicsuffix(host, accept_unknown=False) is not None
