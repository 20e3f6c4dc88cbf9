"""Takes secrets and private facts out of URLs, file names and messages, before they are stored or shown."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, unquote_plus

from saba.records.datafiles import load_lists
from saba.web.urls.normal import parameter_pattern

REDACTED = "REDACTED"

_REDACTED_VALUE = re.compile(rf"{REDACTED}(?:-[0-9a-f]{{12}})?")
# A user's name may hold an @, and a password anything: what follows the first colon is no password only if
# it is a port. The second form is a URL inside another's query.
_CREDENTIALS = re.compile(
    r"""(?:(?<=://)|(?<=^//))
        (?: [^/?#\s:\[]{0,200}+ : (?!\d*+[/?\#]) (?:(?!://)\S){0,500}? @ (?![^/?\#\s]{0,200}@)
                   | [^/?\#\s]{1,500} @ )
      | (?<=%3A%2F%2F) (?:(?!%2F)[^/?\#&\s]){1,500} (?:@|%40)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_BARE_CREDENTIALS = re.compile(
    r"""(?<![^\s«"'(=,]) (?!(?:mailto|e-?mail|contact|sips?|xmpp|acct|doi):)
        [\w.@%+-]{1,200}+ : [^\s/]{1,500} (?=@[\w-]++[.:]\w)""",
    re.IGNORECASE | re.VERBOSE,
)
_URL_WITH_QUERY = re.compile(r"https?://[^\s?]{1,2000}+\?[^\s«»\"']*[^\s«»\"'.,;:)]")
_LONE_PAIR = re.compile(r"(?<![\w-])([\w-]{1,80}+)=[\w.~+/%-]{6,}+")
# A query's name and value. The second form is in a URL that stands escaped inside another.
_QUERY_PAIR = re.compile(
    r"""(?<=[?&;]) ([\w.%\[\]-]{1,80}+) = ([^?&;\#\s«»"<>\\%]*+ (?:%(?!3F)[^?&;\#\s«»"<>\\%]*+)*+)
      | (?:(?<=%3F)|(?<=%26)) ([\w.-]{1,80}+) %3D ((?:(?!%26)[^&;\#\s«»"<>\\])++)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SHORTEST_GRANT = 16
_SIGNED_TOKEN = re.compile(r"eyJ[\w-]{8,}+\.[\w.-]++")  # A JSON Web Token (RFC 7519).
_BETWEEN_WORDS = re.compile(r"[ _.,:/|()'!\u200c-]+")
_WORD = re.compile(r"[a-z]{1,14}|(?:[A-Z][a-z]{2,13}){1,3}|[A-Z][a-z]?|[A-Z]{2,4}|[a-zA-Z]{1,2}\d{1,2}|\d+")
_UNSPEAKABLE = re.compile(
    r"[^aeiouy]{4}(?<!s)|[jqv][^aeiouy]|[xz][^aeiouyhtpz]|[^aeiouybdnr][jqxv]|[aeiouy]{4}|[bcfgkp][bdfgmpwz](?<!ff|pp|gg|bb)",
    re.IGNORECASE,
)
_PAGE_PARAMETERS = ("identity", "view", "route", "paging", "language", "comparison_base")
# The most words and digits in a plain value: of a parameter that is known to choose a page, and of any other.
_MOST_IF_KNOWN, _MOST_OTHERWISE = (20, 10), (2, 5)
_TOO_SHORT_FOR_A_TOKEN = re.compile(r".{1,3}|[a-z]{4}")
_INNER_URL = re.compile(r"[a-z]+(?:://|%3A%2F%2F)")


def without_credentials(text: str) -> str:
    """Removes `user:password@` from every address in a text, whatever its scheme."""
    if "@" not in text and "%40" not in text:
        return text
    # Text without a scheme may have been no address, and must not become one.
    return _BARE_CREDENTIALS.sub(REDACTED, _CREDENTIALS.sub("", text))


def without_secrets(url: str, key: bytes = b"") -> str:
    """Keeps of a URL's query only the values that are plainly no secret, such as `7` or `edit`.

    With a `key`, any other gives way to a keyed digest, so that pages stay apart and no guess can be tested.
    """
    path, mark, query = without_credentials(url).partition("?")
    if may_hold_secret(path):
        path = _path_without_secrets(path, key)
    return path + mark + _pairs_without_secrets(query, key)


def keys_in(text: str) -> set[str]:
    """Finds the passwords, tokens and keys in the queries of a text's URLs, by the names of their parameters."""
    return {unquote(key) for key in map(_key_of, _QUERY_PAIR.finditer(text)) if key}


def without_keys(text: str) -> str:
    """Replaces what `keys_in` finds. The rest of each URL stays, so that a reader can tell the page."""

    def redacted(pair: re.Match[str]) -> str:
        return pair[0].removesuffix(key) + REDACTED if (key := _key_of(pair)) else pair[0]

    return _QUERY_PAIR.sub(redacted, text) if "=" in text else text


def row_without_keys(row: Iterable[object]) -> list[object]:
    return [without_keys(cell) if isinstance(cell, str) else cell for cell in row]


def may_hold_secret(path: str) -> bool:
    """Tells quickly whether `without_secrets` might change a path."""
    return ";" in path or "eyJ" in path or _may_lead_to_grant(path[: path.rfind("/") + 1])


def public_name(location: str | Path) -> str:
    """Names a place for publication: a web address without its secrets, or a file without its folder."""
    text = without_credentials(str(location))
    if text[:8].lower().startswith(("http://", "https://")):
        return without_secrets(text.partition("#")[0])
    if "://" in text:
        text = text.partition("?")[0]
    file, mark, member = text.partition(".wacz#")
    return (PurePosixPath(file).name or file) + mark + member


def public_text(message: str) -> str:
    """Takes the secrets out of every URL in a message or a pattern, and out of pairs such as `token=…`."""
    message = _URL_WITH_QUERY.sub(lambda url: without_secrets(url[0]), without_credentials(message))
    return _LONE_PAIR.sub(
        lambda pair: f"{pair[1]}={REDACTED}" if _is_never_kept(pair[1]) else pair[0], message
    )


def _key_of(pair: re.Match[str]) -> str:
    name, value = pair[1] or pair[3], pair[2] or pair[4] or ""
    is_grant = len(value) >= _SHORTEST_GRANT and _names("grants").fullmatch(name)
    return value if is_grant or _names("secret").fullmatch(name) else ""


def _is_never_kept(name: str) -> bool:
    return any(_names(kind).fullmatch(name[-80:]) for kind in ("secret", "personal"))


@cache
def _names(kind: str, within: str = "{}") -> re.Pattern[str]:
    names = load_lists("secrets.toml")[kind]
    return re.compile(within.format("|".join(names)), re.IGNORECASE)


@lru_cache(maxsize=2**14)
def _may_lead_to_grant(folder: str) -> bool:
    return _names("folders", "/(?:{})/").search(folder) is not None


def _path_without_secrets(url: str, key: bytes) -> str:
    path, mark, parameters = url.partition(";")
    if folder := _names("folders", "(?<![:/])/(?:{})/").search(path):
        grant = (
            name if _is_plain(name, *_MOST_OTHERWISE) else _stand_in(name, key)
            for name in path[folder.end() :].split("/")
        )
        path = path[: folder.end()] + "/".join(grant)
    path = _SIGNED_TOKEN.sub(lambda token: _stand_in(token[0], key), path)
    return path + mark + _pairs_without_secrets(parameters, key)


def _pairs_without_secrets(query: str, key: bytes) -> str:
    parts = re.split("([&;])", query)
    parts[::2] = (_pair_without_secret(pair, key) for pair in parts[::2])
    return "".join(parts)


@lru_cache(maxsize=2**14)
def _pair_without_secret(pair: str, key: bytes) -> str:
    name, _, value = pair.partition("=")
    if not value.strip("="):
        return pair if _is_plain(name, *_MOST_IF_KNOWN) else _stand_in(pair, key)
    if _is_never_kept(name):
        return f"{name}={REDACTED}"
    limits = _limits_for(name[-80:])
    if limits and _INNER_URL.match(value):
        limits = _MOST_IF_KNOWN
    if _TOO_SHORT_FOR_A_TOKEN.fullmatch(value) or (limits and _is_plain(value, *limits)):
        return pair
    return f"{name}={_stand_in(value, key)}"


@lru_cache(maxsize=4096)
def _limits_for(name: str) -> tuple[int, int] | None:
    if _names("doubtful").fullmatch(name):
        return None
    is_known = any(parameter_pattern(kind).fullmatch(name) for kind in _PAGE_PARAMETERS)
    return _MOST_IF_KNOWN if is_known else _MOST_OTHERWISE


def _is_plain(value: str, most_words: int, most_digits: int) -> bool:
    """Whether a value is a few words and numbers, as in names of people and pages, and unlike a generated token."""
    text = unquote_plus(value)
    words = list(filter(None, _BETWEEN_WORDS.split(text)))
    if len(words) > most_words or sum(map(str.isdigit, text)) > most_digits:
        return False
    return all(
        _WORD.fullmatch(word) and not (len(word) > 5 and word.isalpha() and _UNSPEAKABLE.search(word))
        if word.isascii()
        else word.isalnum()
        for word in words
    )


def _stand_in(value: str, key: bytes) -> str:
    if _REDACTED_VALUE.fullmatch(value):
        return value
    if not key:
        return REDACTED
    return f"{REDACTED}-{hashlib.blake2s(value.encode(errors='replace'), key=key, digest_size=6).hexdigest()}"
