"""A page's content as lines, for telling whether it changed. It parses, so it runs in a supervised child.

Own text alone will not do here: a price or a front page's list of links is too short to be sure of, and is the
news. So all that stands among the own text counts, less what is named as an advert, a menu or a gauge.
"""

import re
from functools import cache, lru_cache
from itertools import compress
from typing import NamedTuple

from turbohtml import Element, Text

from saba.web.html.own_text import OwnText
from saba.web.html.parse import parse_html, read_tree
from saba.web.text.volatile import any_of, lists, plain
from saba.web.urls.domains import domain_of
from saba.web.urls.normal import Resolver, host_of

_NEVER_CONTENT = "script,style,template,svg,select,datalist,iframe,noembed,noframes,a[rel~=sponsored]"
_NAME_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_LEAVES_SITE = "\ue001"
_SHORT = 120
_LONG = 300
_FEW_WORDS = 30


class ContentLine(NamedTuple):
    text: str  # In one spelling; see `volatile.plain`.
    leaves_site: bool = False  # It holds a link to another domain.
    is_template: bool = False  # It stands apart from the page's own text, as a sidebar does.


def text_lines(text: str) -> list[ContentLine]:
    return [ContentLine(" ".join(words)) for line in plain(text).splitlines() if (words := line.split())]


def content_lines(html: str, url: str) -> list[ContentLine]:
    """The page's title, and a line for each of its blocks' lines."""
    tree = parse_html(html).remove(_NEVER_CONTENT)
    if body := tree.find("body"):
        _prepare(body, url)
    page = read_tree(tree, html, links=False)
    lines, follows_label = text_lines(page.title), False
    for row, is_near in _rows(page.own):
        for line in plain(row).split("\n"):
            if text := " ".join(line.replace(_LEAVES_SITE, " ").split()):
                label = _advert_label().match(text)
                if not ((label or follows_label) and len(text) < _LONG):
                    lines.append(ContentLine(text, _LEAVES_SITE in line, not is_near))
                follows_label = label is not None and label.end() == len(text)
    return lines


def _prepare(body: Element, url: str) -> None:
    """Takes the furniture out, and writes into the text what else matters: links that leave, and lone pictures."""
    for element in _furniture(body):
        element.extract()
    home, links = domain_of(host_of(url)), body.select("a[href*='//']")
    targets = Resolver(url).resolve_all([link.attr("href") or "" for link in links])
    for link, target in zip(links, targets, strict=True):
        if target and domain_of(host_of(target)) != home:
            link.remove("img")
            if link.text.strip():
                link.insert(0, Text(_LEAVES_SITE))
    # A page of few words is about its pictures.
    frame_words = sum(len(each.text.split()) for each in body.select("body > :is(nav,footer,aside)"))
    if len(" ".join(body.strings).split()) - frame_words < _FEW_WORDS:
        for picture in body.select("img[src]"):
            picture.insert_before(Text(f" {(picture.attr('src') or '').partition('?')[0][:200]} "))


def _rows(own: OwnText) -> list[tuple[str, bool]]:
    """The blocks outside the page's frame, with a table's row as one, and whether each is near the own text."""
    blocks, rows = own.blocks, list[tuple[str, bool]]()
    columns = blocks.texts, blocks.partings(), (own.near | blocks.named("price")).tolist()
    for text, parting, is_near in compress(zip(*columns, strict=True), ~blocks.in_frame | own.chosen):
        if rows and "\t" in parting and is_near == rows[-1][1]:
            text = f"{rows.pop()[0]} {text}"
        rows.append((text, is_near))
    return rows


def _furniture(body: Element) -> list[Element]:
    """The elements whose names say that they are adverts, menus or gauges, unless they are the page itself."""
    whole = _size(body)
    found: dict[Element, int] = {}
    for element in body.select("[class],[id]"):
        kinds = _kinds_of(f"{element.attr('class', '')} {element.attr('id', '')} {element.tag}")
        if not kinds or "content" in kinds or element.matches("h1,main") or element.select_one("h1,main"):
            continue
        size = _size(element)
        # `has-sidebar` on a wrapper, or `category-ads` on an article.
        if size > max(whole / 2, _LONG) or not found.keys().isdisjoint(element.ancestors):
            continue
        if (
            "furniture" in kinds
            or ("gauges" in kinds and size < _SHORT)
            or ("menus" in kinds and sum(map(_size, element.iter_elements("a"))) > 0.6 * size)
        ):
            found[element] = size
    # On a page of classified adverts, the adverts are the content.
    return [] if len(found) > 4 and sum(found.values()) > max(0.9 * whole, _LONG) else list(found)


@lru_cache(maxsize=8192)
def _kinds_of(label: str) -> set[str]:
    """The lists of names that hold a word of an element's class, id or tag."""
    words = {word.lower() for word in _NAME_WORDS.findall(label) + label.split()}
    return {kind for kind, known in _names().items() if not known.isdisjoint(words)}


def _size(element: Element) -> int:
    return sum(map(len, element.stripped_strings))


@cache
def _names() -> dict[str, frozenset[str]]:
    return {kind: frozenset(map(str.lower, words)) for kind, words in lists()["names"].items()}


@cache
def _advert_label() -> re.Pattern[str]:
    return re.compile(rf"[\[(]?{any_of(lists()['words']['adverts'])} ?(?:[:\])]|[-–—|] |$)")
