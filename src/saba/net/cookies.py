"""Cookies along one chain of redirects, which some sites need before they answer. None outlives its chain."""

from typing import NamedTuple

from saba.web.domains import domain_of
from saba.web.urls import host_of

_MAX_COOKIES = 50
_MAX_COOKIE_LENGTH = 4096


class Cookie(NamedTuple):
    name: str
    value: str
    domain: str  # With a leading dot where subdomains get it too.
    secure: bool


def with_cookies(jar: list[Cookie], url: str, set_cookie: str) -> list[Cookie]:
    """The jar after an answer from `url`, whose Set-Cookie lines are `set_cookie`."""
    host = host_of(url)
    cookies = {(cookie.name, cookie.domain): cookie for cookie in jar}
    for line in set_cookie.splitlines()[:_MAX_COOKIES]:
        pair, *rest = line.split(";")
        name, equals, value = pair.strip().partition("=")
        if not equals or len(pair) > _MAX_COOKIE_LENGTH or not pair.isprintable():
            continue
        attributes = {
            key.strip().lower(): text.strip() for key, _, text in (each.partition("=") for each in rest)
        }
        domain = host
        if named := attributes.get("domain", "").lstrip(".").lower():
            domain = f".{named}"
            if not f".{host}".endswith(domain) or not domain.endswith(f".{domain_of(host)}"):
                continue
        cookies[name, domain] = Cookie(name, value, domain, "secure" in attributes)
    return list(cookies.values())[-_MAX_COOKIES:]


def cookie_headers(jar: list[Cookie], url: str) -> list[str]:
    host = host_of(url)
    pairs = [
        f"{cookie.name}={cookie.value}"
        for cookie in jar
        if (host == cookie.domain or (cookie.domain[0] == "." and f".{host}".endswith(cookie.domain)))
        and (url.startswith("https") or not cookie.secure)
    ]
    return [f"Cookie: {'; '.join(pairs)}"] if pairs else []
