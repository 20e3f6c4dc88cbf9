"""A URL as another program recorded it: in our spelling, without credentials, and with its likely role."""

import re

from saba.records import Role
from saba.web.text import one_line
from saba.web.urls import MAX_URL_LENGTH, normalise

_USER = re.compile(r"(?<=://)[^/?#]*@")
_NOT_A_PAGE = re.compile(
    r"https?://[^/]*/(?:(robots\.txt)|(?:wp-)?sitemap[\w-]*\.xml(?:\.gz)?)", re.IGNORECASE
)


def target_of(recorded: str) -> tuple[str, Role]:
    recorded = recorded.removeprefix("<").removesuffix(">") if recorded.startswith("<") else recorded
    url = normalise(recorded)
    if url is None:
        url = one_line(_USER.sub("", recorded), MAX_URL_LENGTH)
        return url, Role.DNS if url.startswith("dns:") else Role.OTHER
    if url.endswith((".txt", ".xml", ".gz")) and (special := _NOT_A_PAGE.fullmatch(url)):
        return url, Role.ROBOTS if special[1] else Role.SITEMAP
    return url, Role.PAGE
