"""What a page is built with: by its URL, as studies of 2006 told it, and by what it says today."""

import re
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from saba.records.datafiles import load_lists
from saba.web.html.parse import Page
from saba.web.urls.domains import domain_of, platform_of
from saba.web.urls.normal import extension_of, host_of, path_and_query

STATIC = "static"

_EMBEDS_READ = 60
_STRONG_SIGNS = ("generator", "header", "cookie", "meta", "service")
_CODE = re.compile(r"\.(?:js|css)\b")
_HOST_IN_PATH = re.compile(r"https?(?::/|%3a)|\.\./[\w.-]+\.(?:com|ir|net|org)/")
_SERVER_NAME = re.compile(r"[A-Za-z][\w.-]{0,39}")


class Stack(NamedTuple):
    server: str | None
    platform: str | None
    framework: str | None
    generated: bool  # A program made this answer for this request.


@cache
def _signatures() -> dict[str, Any]:
    return load_lists("technologies.toml")


@cache
def script_extensions() -> dict[str, str]:
    return {each: name for name, extensions in _signatures()["extensions"].items() for each in extensions}


def url_technology(url: str) -> str | None:
    """The technology of a dynamic URL (one with `?`, `;`, a script's extension or `cgi-bin`), else None."""
    rest = path_and_query(url)
    path = rest.partition("?")[0].lower()
    scripts = script_extensions()
    if technology := scripts.get(extension_of(url)):
        return technology
    if "." in path:
        # As in /index.php/Main_Page.
        for folder in path.split("/")[:-1]:
            if "." in folder and (technology := scripts.get(folder.rpartition(".")[2])):
                return technology
    if "cgi-bin" in path:
        return "perl_cgi"
    return "other" if "?" in rest or ";" in rest else None


def implied_technologies(table: str) -> dict[str, str]:
    """What each of the `platforms` or `frameworks` runs on, where that is known."""
    return {
        name: signs["technology"] for name, signs in _signatures()[table].items() if "technology" in signs
    }


def font_signs() -> dict[str, list[str]]:
    """Each known web font, with the parts of an address that show it."""
    return dict(_signatures()["fonts"])


def detect_stack(headers: dict[str, str], page: Page | None, url: str) -> Stack:
    """Name an answer's server, platform and framework, and tell whether a program made it."""
    host = host_of(url)
    cookies = [
        name
        for line in headers.get("set-cookie", "").lower().splitlines()[:20]
        if not (name := line.partition("=")[0]).startswith(tuple(_signatures()["proxies"]["cookie"]))
    ]
    # Each name stands between line breaks, so that one search of a string tests them all.
    evidence = {
        "generator": f"{headers.get('x-powered-by', '')} {headers.get('x-generator', '')}".lower(),
        "header": "\n".join(["", *headers, ""]),
        "cookie": "\n".join(["", *cookies]),
    }
    if page is not None:
        evidence["generator"] += " " + page.meta.get("generator", "")[:1000].lower()
        evidence["meta"] = "\n".join(["", *page.meta, ""])
        evidence["asset"], evidence["service"] = _embeds(host, page)
    platform, framework = _first_matches(**evidence)
    if page is not None:
        platform = platform_of(host) or platform
    runs = any(
        name and _signatures()[table][name].get("technology") != STATIC
        for table, name in (("platforms", platform), ("frameworks", framework))
    )
    is_file = "last-modified" in headers and ("etag" in headers or "accept-ranges" in headers)
    uncached = any(word in headers.get("cache-control", "") for word in ("no-store", "private"))
    server = _SERVER_NAME.match(headers.get("server", ""))
    generated = not is_file and (runs or bool(cookies) or uncached)
    return Stack(server[0].lower() if server else None, platform, framework, generated)


def _embeds(host: str, page: Page) -> tuple[str, str]:
    """The addresses of the page's files on its own domain, and those of its scripts and styles anywhere."""
    addresses = [each[:200].strip().lower() for each in islice(page.embeds(), _EMBEDS_READ)]
    domain, own = domain_of(host), []
    for address in addresses:
        is_absolute = address.startswith(("//", "http://", "https://"))
        if is_absolute and domain not in address:
            continue
        elsewhere = is_absolute and host_of(f"http://{address.split('/', 3)[2]}")
        # A mirror or an image proxy puts the stranger's host into the path.
        if domain_of(elsewhere or host) == domain and not _HOST_IN_PATH.search(address, 8 * bool(elsewhere)):
            own.append(f"/{address}")
    return " ".join(own), " ".join(filter(_CODE.search, addresses))


@cache
def _marks(table: str) -> list[tuple[str, str, str]]:
    """Each sign's kind, its text and what it shows, in the order in which they are tried."""
    framed = {"header": "\n{}\n", "meta": "\n{}\n", "cookie": "\n{}"}
    return [
        (kind, framed.get(kind, "{}").format(mark.lower()), name)
        for kinds in (_STRONG_SIGNS, ("asset",))
        for name, signs in _signatures()[table].items()
        for kind in kinds
        for mark in signs.get(kind, ())
    ]


@lru_cache(maxsize=256)
def _first_matches(**evidence: str) -> tuple[str | None, ...]:
    """The platform and the framework that the evidence shows."""
    return tuple(
        next((name for kind, mark, name in _marks(table) if mark in evidence.get(kind, "")), None)
        for table in ("platforms", "frameworks")
    )
