"""URLs in one spelling: WHATWG parsing, then the normalisations of RFC 3986 that cannot change a page."""

import re
from functools import cache, lru_cache
from urllib.parse import quote, unquote

import ada_url

from saba.records.datafiles import load_lists

MAX_URL_LENGTH = 8192
DEFAULT_PORTS = {"http": "80", "https": "443"}

# A stray "%" keeps the escapes after it, which could otherwise join it in a new one.
_ESCAPE = re.compile(r"(%(?:[0-9a-fA-F]{2}|[0-9a-fA-F]?(?:%[0-9a-fA-F]{0,2})+))")
_UNTIDY = re.compile(r"%(?![89A-F][0-9A-F]|20)")
_MAY_BE_RESPELT = re.compile(rf"[;?(]|{_UNTIDY.pattern}")
_UNRESERVED = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~")
_SESSION_KEY = re.compile(r"[0-9a-f]{26,40}")
_SESSION_TOKEN = re.compile(r"[\w.%=+]{16,}", re.ASCII)
_AUTHORITY = re.compile(r"[A-Za-z][\w+.-]*://(?:[^/?#]*@)?(\[[^\]/]*\]|[^/:?#]*)")
# Takes references that each end in a NUL. Of one that a URL parser would leave as it is, it gives the origin, the
# path as far as that needs no normalising, and the rest. Of any other it gives nothing.
_PLAIN_REFERENCE = re.compile(
    r"""(?: ((?:https?:)?//(?:[a-z0-9-]{1,63}+\.){1,9}+[a-z]{1,63}+) (?=[/?\#\0])
          | (?=/(?!/) | \w[\w.~%,=+-]*+[/?\#\0]) )
        ([\w/.~!$&*+,=:-]{0,2000}+) ([\w/.~!$&*+,=:%;()@'-]*+ (?:\?[!$%&(-;=?-~]*+)?) (?:\#[ -~]*+)? \0
        | [^\0]*+\0""",
    re.ASCII | re.VERBOSE,
)
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_HIDDEN_CHARACTERS = re.compile(r"[\x00-\x20\x7f-\xa0\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]")


@cache
def parameter_pattern(kind: str) -> re.Pattern[str]:
    """Compile one of the lists of names in data/parameters.toml, to be used with `fullmatch`."""
    names = load_lists("parameters.toml")[kind]
    return re.compile("|".join(names), re.IGNORECASE)


def normalise(url: str) -> str | None:
    """The one spelling of an absolute http or https URL; None for anything else."""
    try:
        return _finish(ada_url.normalize_url(url))
    except ValueError:
        return None


def resolve(base: str, reference: str) -> str | None:
    try:
        return _finish(ada_url.join_url(base, reference))
    except ValueError:
        return normalise(reference)


def spelling_of(url: str, reference: str, base: str | None = None) -> str | None:
    """Give a link's URL as a browser would send it, if that differs from `url`, the normalised `reference`.

    Normalising tells pages apart. But a server may need the session that it gave, or sign a URL's very bytes.
    """
    if url.endswith(reference) or not _MAY_BE_RESPELT.search(reference):
        return None
    try:
        given = ada_url.join_url(base or url, reference).partition("#")[0]
    except ValueError:
        return None
    spelling = origin_of(url) + path_and_query(given)
    # A query in a legacy charset is sent in that charset, as `url` has it.
    is_same_page = len(spelling) <= MAX_URL_LENGTH and spelling != url and normalise(spelling) == url
    return spelling if is_same_page else None


def spellings_of(urls: list[str], references: list[str], base: str) -> dict[str, str]:
    """`spelling_of` each URL that has one."""
    pairs = zip(urls, references, strict=True)
    return {
        url: found
        for url, each in pairs
        if not url.endswith(each) and (found := spelling_of(url, each, base))
    }


_resolve_remembered = lru_cache(maxsize=2**15)(resolve)


class Resolver:
    """Resolves the many links of one page, most of which its neighbours had too."""

    def __init__(self, base: str, charset: str = "utf-8") -> None:
        self._charset = charset
        normal = normalise(base)
        self._base = base = normal or base
        path = base.partition("?")[0].partition("#")[0]
        self._root = origin_of(path)
        self._folder = path[: max(len(self._root), path.rfind("/") + 1)]
        self._is_plain = normal is not None and len(base) < 4096

    def resolve(self, reference: str) -> str | None:
        return self.resolve_all([reference])[0]

    def resolve_all(self, references: list[str]) -> list[str | None]:
        """Resolves references at once. Most are plain, and one pass of a pattern costs less than parsing each."""
        parts = _PLAIN_REFERENCE.findall("\0".join(references) + "\0") if self._is_plain else []
        if len(parts) != len(references):
            return list(map(self._by_parser, references))
        root, folder, scheme = self._root, self._folder, self._root.partition("//")[0]
        urls: list[str | None] = []
        for reference, (origin, path, rest) in zip(references, parts, strict=True):
            if not (origin or path) or "/." in path or "xn--" in origin or (rest and _has_dots(path, rest)):
                urls.append(self._by_parser(reference))
                continue
            if origin:
                url = (scheme + origin if origin[0] == "/" else origin) + (path or "/")
            else:
                url = (root if path[0] == "/" else folder) + path
            urls.append(_finish(url + rest) if rest else url)
        return urls

    def _by_parser(self, reference: str) -> str | None:
        if self._charset != "utf-8" and "?" in reference and not reference.isascii():
            reference = _encode_query(reference, self._charset)
        if reference.startswith(("javascript:", "mailto:", "data:", "tel:")):
            return None
        first = reference[:1]
        if len(reference) < 500:
            if first == "/" or reference.startswith(("http://", "https://")):
                return _resolve_remembered(self._root, reference)
            if (first.isalnum() or first == ".") and ":" not in reference:
                return _resolve_remembered(self._folder, reference)
        return resolve(self._base, reference)


def _has_dots(path: str, rest: str) -> bool:
    """Whether a segment of the path might be . or .., in any spelling."""
    more = path[-1:] + rest.partition("?")[0]
    return "/." in more or "%2e" in more or "%2E" in more


def _encode_query(reference: str, charset: str) -> str:
    # Browsers send a query in the page's own charset, and old sites count on it.
    import webencodings

    codec = webencodings.lookup(charset)
    if codec is None or charset.startswith("utf-16"):
        return reference
    path, _, query = reference.partition("?")
    encode = codec.codec_info.encode
    return f"{path}?" + _NON_ASCII.sub(lambda run: quote(encode(run[0], "xmlcharrefreplace")[0]), query)


def _finish(url: str) -> str | None:
    if not url.startswith(("http://", "https://")):
        return None
    if "@" in url or "./" in url or ".:" in url:
        origin = origin_of(url)
        scheme, _, authority = origin.partition("://")
        host = host_of(url)
        port = authority.rpartition("@")[2][len(host) :]
        if not host.rstrip("."):
            return None
        url = f"{scheme}://{host.rstrip('.')}{port}{url[len(origin) :]}"
    if "#" in url:
        url = url.partition("#")[0]
    if "%" in url and _UNTIDY.search(url):
        pieces = _ESCAPE.split(url)
        pieces[1::2] = map(_tidy_escape, pieces[1::2])
        url = "".join(pieces)
    if ";" in url or "/(" in url:
        rest, removed = name_pattern("path_sessions").subn("", path_and_query(url))
        if removed:
            return normalise(origin_of(url) + rest)
    if "?" in url:
        url = _without_session(url)
    return url if len(url) <= MAX_URL_LENGTH else None


@lru_cache(maxsize=1024)
def _tidy_escape(escape: str) -> str:
    if "%" in escape[1:]:
        return escape
    character = chr(int(escape[1:], 16))
    return character if character in _UNRESERVED else escape.upper()


def _without_session(url: str) -> str:
    path, _, query = url.partition("?")
    if not _may_hold_session().search(f"&{query}"):
        return url
    pairs = query.split("&")
    kept = [pair for pair in pairs if not _is_session(pair)]
    if len(kept) == len(pairs):
        return url
    return f"{path}?{'&'.join(kept)}" if kept else path


@cache
def _may_hold_session() -> re.Pattern[str]:
    names = (parameter_pattern(kind).pattern for kind in ("session", "session_if_token", "session_if_key"))
    return re.compile(f"&(?:{'|'.join(names)})(?![^=&])", re.IGNORECASE)


def _is_session(pair: str) -> bool:
    name, _, value = pair.partition("=")
    if parameter_pattern("session").fullmatch(name):
        return True
    if _SESSION_TOKEN.fullmatch(value) and parameter_pattern("session_if_token").fullmatch(name):
        return True
    return bool(_SESSION_KEY.fullmatch(value) and parameter_pattern("session_if_key").fullmatch(name))


@lru_cache(maxsize=4096)
def host_of(url: str) -> str:
    """The host without its port, in lower case; empty where there is none."""
    match = _AUTHORITY.match(url)
    return match[1].lower() if match else ""


def origin_of(url: str) -> str:
    """Scheme, host and port of a normalised URL."""
    end = url.find("/", 8)
    return url if end < 0 else url[:end]


def port_of(url: str) -> str:
    """The port of a normalised URL, also where its scheme implies it."""
    scheme, _, authority = origin_of(url).partition("://")
    return authority[len(host_of(url)) + 1 :] or DEFAULT_PORTS.get(scheme, "80")


def with_https(url: str) -> str:
    """The https twin of a URL, which is tried where a host given with no scheme refuses http."""
    return url.replace("http:", "https:", 1)


def path_and_query(url: str) -> str:
    """What follows the origin of a normalised URL."""
    return url[len(origin_of(url)) :] or "/"


def extension_of(url: str) -> str:
    """The last path segment's extension, in lower case and without the dot."""
    name = path_and_query(url).partition("?")[0].partition(";")[0].rpartition("/")[2]
    _, dot, extension = name.rpartition(".")
    return extension.lower() if dot and len(extension) <= 6 and extension.isalnum() else ""


def readable(url: str) -> str:
    """A URL as people write it. Spaces, controls and marks that reorder text stay escaped."""
    host = host_of(url)
    if "xn--" in host:
        url = url.replace(host, ada_url.idna_to_unicode(host), 1)
    url = re.sub(r"(?:%[89A-Fa-f][0-9A-Fa-f])+", _decode_run, url)
    return _HIDDEN_CHARACTERS.sub(lambda found: quote(found[0]), url)


def _decode_run(run: re.Match[str]) -> str:
    try:
        return unquote(run[0], errors="strict")
    except UnicodeDecodeError:
        return run[0]


@cache
def name_pattern(kind: str, within: str = "NAMES") -> re.Pattern[str]:
    """Match any name of a list in url_names.toml. In `within`, a wider expression, NAMES stands for it."""
    names = load_lists("url_names.toml")[kind]
    return re.compile(within.replace("NAMES", f"(?:{'|'.join(names)})"), re.IGNORECASE)
