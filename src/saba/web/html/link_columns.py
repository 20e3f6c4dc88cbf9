"""A page's links as columns, with a place for each distinct target."""

from typing import NamedTuple

from saba.records.rows import LinkKind
from saba.web.html.parse import MAX_LINKS, Link
from saba.web.text.spelling import one_line
from saba.web.urls.normal import Resolver

MAX_ANCHOR_TEXT = 200

_STRENGTH = {LinkKind[name].value: rank for rank, name in enumerate(("NOFOLLOW", "LINK", "EMBED", "FRAME"))}


class LinkColumns(NamedTuple):
    targets: list[str]
    references: list[str]  # As the first link wrote it.
    texts: list[str]  # The first that any link to it has.
    kinds: list[str]  # The strongest: a part of the page, then a link, then a link marked nofollow.


def link_columns(links: list[Link], resolver: Resolver) -> LinkColumns:
    """Resolves a page's links, each distinct reference once. Past `MAX_LINKS`, its own parts are kept first."""
    if len(links) > MAX_LINKS:
        links = sorted(links, key=lambda link: link[2] not in (LinkKind.EMBED, LinkKind.FRAME))[:MAX_LINKS]
    distinct = list({link[0]: None for link in links})
    resolved = dict(zip(distinct, resolver.resolve_all(distinct), strict=True))
    first: dict[str | None, Link] = {}
    for link in links:
        known = first.setdefault(target := resolved[link[0]], link)
        if known is not link:
            text = known[1] if known[1][:1].isalnum() or one_line(known[1], MAX_ANCHOR_TEXT) else link[1]
            first[target] = known[0], text, _stronger(known[2], link[2], target)
    first.pop(None, None)
    references, texts, kinds = map(list, zip(*first.values(), strict=True)) if first else ([], [], [])
    return LinkColumns([target for target in first if target], references, _as_lines(texts), kinds)


def _stronger(first: str, second: str, target: str | None) -> str:
    if first == second:
        return first
    kinds = {first, second}
    # A picture with an empty or a broken address names a folder, which is a page for all that.
    if LinkKind.LINK in kinds and target and target.endswith("/"):
        kinds.discard(LinkKind.EMBED)
    return max(kinds, key=_STRENGTH.__getitem__)


def _as_lines(texts: list[str]) -> list[str]:
    # Most anchors are a few plain words already.
    return [
        text
        if len(text) <= MAX_ANCHOR_TEXT and text.isprintable() and "  " not in text and text.strip() == text
        else one_line(text, MAX_ANCHOR_TEXT)
        for text in texts
    ]
