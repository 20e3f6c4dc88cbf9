"""A page's text without what an error page changes from one answer to the next."""

import re
from urllib.parse import unquote

from saba.web.fingerprints import content_hash
from saba.web.shapes import names_an_item, own_name
from saba.web.text import fold
from saba.web.urls import path_and_query
from saba.web.words import tokenise

_MAX_CHARACTERS = 4000
_NUMBER = re.compile(r"\d+")
# Most pages hold nothing fleeting, which this finds out quickly.
_HINT = re.compile(r"\d(?::\d\d|\.\d{3}|\d{15}|[a-zA-Z])")
_WORD_WITH_DIGIT = re.compile(r"(?<![\w:-])[a-zA-Z:-]*+\d[\w:-]*+(?:\.\d+)?")
_FLEETING = re.compile(
    r".*\d:\d\d.*"  # A clock.
    r"|(?:.*:)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?=.*[a-z]\d+[a-z])(?:.*:)?[a-z0-9]{8,}(?:-[a-z]{3})?|(?:.*:)?[0-9a-f]{16,}"  # A token.
    r"|0\.\d{3,}s?",  # The time taken.
    re.IGNORECASE,
)


def template_hash(text: str, url: str, whole: int | None) -> int | None:
    """Equal for pages that differ only in their own address, item or number, a clock or a token.

    `whole` is the page's content hash, which stands where the text holds none of these.
    """
    path, steady = path_and_query(url), text
    if len(path) > 3:
        for spelling in dict.fromkeys((path, unquote(path))):
            steady = steady.replace(spelling, " ")
    if len(steady) <= _MAX_CHARACTERS:
        for name in _item_names(url):
            for spelling in (name, name.lower(), name.capitalize()):
                steady = steady.replace(spelling, " ")
        own = set(_NUMBER.findall(fold(unquote(path))))

        def blank(word: re.Match[str]) -> str:
            return " " if fold(word[0]) in own or _FLEETING.fullmatch(word[0][:80]) else word[0]

        if _HINT.search(steady) or (own and (not steady.isascii() or any(map(steady.__contains__, own)))):
            steady = _WORD_WITH_DIGIT.sub(blank, steady)
    return whole if steady == text else content_hash(tokenise(steady))


def _item_names(url: str) -> list[str]:
    """The items that a query asks for, and their parts, as in a wiki's `section:name`."""
    names = own_name(url).split() if names_an_item(url) else []
    parts = (part for name in names if ":" in name for part in name.split(":"))
    return [name for name in (*names, *parts) if len(name) > 2 and not name.isdigit()][:8]
