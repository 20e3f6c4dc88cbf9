"""Tells whether the part of a link after `#` names a place in its page."""

import re
from bisect import bisect
from functools import cache, lru_cache
from string import digits
from typing import Literal
from urllib.parse import unquote

from saba.formats.documents.parsed import ANY_ANCHOR, ParsedDocument
from saba.formats.documents.slugs import skeleton
from saba.jobs.check.records import Finding, unknown
from saba.records.reason_codes import ReasonCode
from saba.records.reasons import Reason
from saba.records.rows import Verdict
from saba.web.http.quirks import quirks
from saba.web.text.spelling import one_line

# A code host's script mends the case of a fragment, and each generator spells anchors in its own way.
ShownBy = Literal["browser", "code host", "generator"]

_NEIGHBOURS = 2


def anchor_name(fragment: str) -> str | None:
    """The anchor that a fragment asks for, if it asks for one."""
    name = unquote(fragment.partition(":~:")[0])
    return None if _no_anchor().fullmatch(name) else name


def missing_anchor(fragment: str, page: ParsedDocument, shown_by: ShownBy = "browser") -> Finding | None:
    """Looks for a fragment's anchor in a page. A finding says that it is missing, or that Saba cannot tell."""
    name, anchors = anchor_name(fragment), page.anchors
    if name is None or name in anchors:
        return None
    prefixes = quirks("anchors")["prefixes"]
    spellings = {fragment, *(prefix + each for prefix in prefixes for each in (name, name.lower()))}
    if not anchors.isdisjoint(spellings):
        return None
    if shown_by == "code host" and name.lower().removeprefix("user-content-") in {
        "readme",
        *map(str.lower, anchors),
    }:
        return None
    quote, suggestion = (
        one_line(name, 100),
        one_line(_by_letters(page).get(skeleton(name)) or _closest(name[:200], page), 100) or None,
    )
    missing = Reason(ReasonCode.NO_ANCHOR, quote=quote, suggestion=suggestion)
    if page.letters_in_doubt and not name.isascii():
        return unknown(ReasonCode.GUESSED_ENCODING, inner=missing)
    # A repeated name gets a number, and some generators drop one at the start.
    letters = {skeleton(name), skeleton(re.sub(r"[-_]\d+$", "", name))} - {""}
    is_possible = not page.possible_anchors.isdisjoint((ANY_ANCHOR, *letters))
    for each in sorted(letters) if shown_by == "generator" else ():
        if like := _by_letters(page).get(each.lstrip(digits)):
            return unknown(ReasonCode.ANCHOR_SPELT_OTHERWISE, quote=quote, suggestion=one_line(like, 100))
    if page.partial or (shown_by == "generator" and (is_possible or _is_nested(name, page))):
        return unknown(ReasonCode.ANCHOR_IN_BUILD, quote=quote)
    if is_possible and shown_by == "browser":
        return unknown(ReasonCode.ANCHOR_BY_SCRIPT, quote=quote)
    return Finding(Verdict.NOT_FOUND, missing)


def _is_nested(name: str, page: ParsedDocument) -> bool:
    """Whether a name joins a heading's to that of a tab or section, or starts as a component's ids do."""
    known, possible, marks = _by_letters(page), page.possible_anchors, re.finditer("[-_]", name[:200])
    halves = ((skeleton(name[: mark.start()]), skeleton(name[mark.end() :])) for mark in marks)
    return any(
        (start and start + ANY_ANCHOR in possible)
        or (end and start in known and (end in known or end in possible))
        for start, end in halves
    )


@lru_cache(maxsize=8)
def _by_letters(page: ParsedDocument) -> dict[str, str]:
    return {skeleton(anchor).lstrip(digits): anchor for anchor in sorted(page.anchors)}


@cache
def _no_anchor() -> re.Pattern[str]:
    """Matches fragments that name no anchor: routes and state for scripts, line numbers, and the top of a page."""
    return re.compile("|".join([r"_?top|[!/?].*|.*=.*|", *quirks("anchors")["scripted"]]), re.IGNORECASE)


def _closest(name: str, page: ParsedDocument) -> str:
    """The anchor most like a name. A slip leaves its start or its end whole, so only neighbours are compared."""
    from difflib import get_close_matches

    forward, backward = _sorted(page)
    first, last = bisect(forward, name), bisect(backward, name[::-1])
    near = {*forward[max(first - _NEIGHBOURS, 0) : first + _NEIGHBOURS]}
    near.update(each[::-1] for each in backward[max(last - _NEIGHBOURS, 0) : last + _NEIGHBOURS])
    return "".join(get_close_matches(name, near, 1, 0.75))


@lru_cache(maxsize=8)
def _sorted(page: ParsedDocument) -> tuple[list[str], list[str]]:
    return sorted(page.anchors), sorted(anchor[::-1] for anchor in page.anchors)
