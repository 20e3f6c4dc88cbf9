"""One parse of a page, giving all that the rest of Saba needs from its markup.

The parser is not bounded by a page's size, so pages from strangers are parsed in a supervised child.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import compress, islice

import msgspec
import numpy as np
import turbohtml
from turbohtml import Document, Element, Text

from saba.records.datafiles import load_lists
from saba.records.rows import Judgement, LinkKind, PageText
from saba.web.html.blocks import Blocks, Flags, cut_blocks
from saba.web.html.own_text import OwnText, find_own_texts
from saba.web.html.references import EMBEDDING, css_references, srcset_references
from saba.web.http.robots import META_NAMES
from saba.web.text.language import Language, detect_language
from saba.web.text.spelling import one_line

MAX_LINKS = 10_000
SHORT_PAGE = 2500  # Characters of text.
HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})

# A reference as it is written, its anchor text, and its LinkKind.
Link = tuple[str, str, str]

_INVISIBLE = "script,style,svg,select,datalist,iframe,noembed,noframes"
_PICTURES = "img,video,audio,embed,object,canvas"
_LICENCES = (
    ":is(a[rel*=license i],area[rel*=license i],link[rel~=license i])[href]:not([href=''],[href^='#'])"
)
_CONTENT_IN_NOSCRIPT = "noscript :is(article,main,[itemprop=text],[itemprop=articleBody])"
_SOURCES = (
    "link", "img", "script", "meta", "base", "iframe", "frame", "input", "source", "video", "audio", "embed", "object",
)  # fmt: skip
_RARE_SOURCES = ("video", "track", "image", "use", "bgsound")
_REPEATABLE_META = frozenset({*META_NAMES, "generator"})
_LONGEST_META = 2000
_EMBEDDED_RELATIONS = frozenset({"stylesheet", "icon", "apple-touch-icon", "preload", "modulepreload"})
_FOLLOWED_RELATIONS = frozenset({"next", "prev", "canonical"})
_FEEDS = frozenset({"application/rss+xml", "application/atom+xml"})
_FRAMES = ("frame", "iframe")
_JSON_DATE = re.compile(r'"(datePublished|dateModified)"\s*:\s*"([^"]{6,200})"')
# WordPress loads this script from the JSON of its settings.
_EMOJI_SCRIPT = re.compile(r'"concatemoji":"([^"]{1,500})"')
# Scripts also keep numbers, selectors, JSON and templates in the attributes of lazy loading.
_LIKE_ADDRESS = re.compile(r"(?![#.]\w|data:|[\d.]*$)[^\s{}<>\[\]\"]*[./][^\s{}<>\"]*")
_PLAINLY = 0.6
_MAX_HEADINGS = 40
_NEXT_TO_NO_TEXT = 200
_LONGEST_NOTICE = 500  # Characters with which a <noscript> may ask for scripts.
_LINK, _NOFOLLOW, _EMBED, _FRAME = (LinkKind[name].value for name in ("LINK", "NOFOLLOW", "EMBED", "FRAME"))


_NO_BLOCKS = cut_blocks(Element("body"))


class Page(msgspec.Struct, dict=True):
    """A parsed page. Links are as written: `base` says what they are relative to."""

    html: str
    title: str = ""
    blocks: Blocks = msgspec.field(default_factory=lambda: _NO_BLOCKS)
    text: str = ""  # What a reader sees outside menus and footers, with single spaces.
    noscript_text: str = ""  # What it tells a reader without scripts, unless that is the page itself.
    noscript_refresh: str | None = None  # Where it sends such a reader, as a `Refresh` header would.
    language: str | None = None  # The `lang` attribute.
    # By lower-case `name`, `property`, `itemprop` or `http-equiv`; with the dates of JSON-LD.
    meta: dict[str, str] = {}
    base: str | None = None
    links: list[Link] = []
    # Those in styles and in rarer attributes, which are read only for a crawl's sake.
    more_embeds: list[Link] = []
    link_contexts: dict[str, str] = {}  # By reference; only where asked for.
    link_languages: dict[str, str] = {}  # Likewise.
    canonical: str | None = None
    licence: str | None = None
    scripts: int = 0
    password_fields: int = 0
    body_names: str = ""  # The `class` and `id` of the body.
    pictures: int = 0  # Images, frames and players; counted only where there is next to no text.
    judgement: Judgement | None = None  # The page model's, kept for when the same body comes again.

    @property
    def description(self) -> str:
        return self.meta.get("description") or self.meta.get("og:description", "")

    def embeds(self) -> Iterator[str]:
        """The references to the pictures, scripts and styles among `links`."""
        return (reference for reference, _, kind in self.links if kind == _EMBED)

    @cached_property
    def headings(self) -> list[str]:
        """The first headings outside menus and footers."""
        return _headings_among(self.blocks, ~self.blocks.in_frame)

    @property
    def has_frame(self) -> bool:
        """Whether it has menus or footers, and other text too."""
        return 0 < int(np.count_nonzero(self.blocks.in_frame)) < len(self.blocks.texts)

    @property
    def frame_text(self) -> str:
        """The menus and footers, which `text` leaves out."""
        return _joined(self.blocks, self.blocks.in_frame & self.has_frame)

    @cached_property
    def own(self) -> OwnText:
        """The page's own text, which is looked for when it is first wanted."""
        return next(find_own_texts([self]))

    @cached_property
    def own_language(self) -> Language | None:
        """The language of the own text, or of all the text where that is too short to tell by."""
        return detect_language(self.own.plain) or detect_language(self.text or self.title)

    @cached_property
    def plain_language(self) -> Language | None:
        """Like `own_language`, but spares the own text where the whole and its longest paragraphs agree."""
        if (whole := detect_language(self.text)) and whole.confidence > _PLAINLY:
            longest = np.argsort(self.blocks.linked - self.blocks.lengths)[:2].tolist()
            prose = (detect_language(self.blocks.texts[block][:100]) for block in longest)
            if all(each and each.code == whole.code for each in prose):
                return whole
        return self.own_language

    @cached_property
    def content(self) -> PageText:
        """What the index holds of the page: what may be its own text, or all where it has none."""
        chosen = self.own.possible
        return PageText(
            _joined(self.blocks, chosen) or self.text, " ".join(_headings_among(self.blocks, chosen))
        )


def prepare_own_texts(pages: Iterable[Page]) -> None:
    """Looks for several pages' own texts together, which takes half as long as one by one."""
    lacking = [page for page in pages if "own" not in page.__dict__]
    for page, own in zip(lacking, find_own_texts(lacking), strict=True):
        page.own = own


def parse_html(html: str) -> Document:
    """Builds the tree that a browser without scripts would."""
    return turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)


def parse_page(html: str, *, contexts: bool = False, links: bool = True, styles: bool = True) -> Page:
    """Reads a page's tags, links and blocks of text.

    Without `links`, anchors and `more_embeds` are left out, on which no verdict or fingerprint depends. Without
    `styles`, so are the files that styles name. With `contexts`, the words around each anchor are kept.
    """
    return read_tree(parse_html(html), html, contexts=contexts, links=links, styles=styles)


def read_tree(
    tree: Document, html: str, *, contexts: bool = False, links: bool = True, styles: bool = True
) -> Page:
    """Does the work of `parse_page` on a tree, which it uses up."""
    page = Page(html)
    if root := tree.root:
        page.language = root.attr("lang") or root.attr("xml:lang")
    # A template's content is inert until a script copies it.
    tree.remove("template")
    surroundings: dict[Element, str] = {}
    for element in tree.iter_elements(("a", "area", *_SOURCES) if links else _SOURCES):
        tag = element.tag
        if tag != "a" and tag != "area":
            _read_source(element, tag, page)
        elif (reference := element.attr("href")) and reference[0] != "#":
            is_nofollow = (relation := element.attr("rel")) and "nofollow" in relation.lower()
            text = element.text or element.attr("title") or element.attr("alt") or ""
            page.links.append((reference, text, _NOFOLLOW if is_nofollow else _LINK))
            if contexts and len(page.links) <= MAX_LINKS:
                page.link_contexts[reference] = _words_around(element, surroundings)
            if contexts and (language := element.attr("hreflang")):
                page.link_languages[reference] = language
    if licences := tree.select(_LICENCES):
        page.licence = licences[-1].attr("href")
    if links:
        page.more_embeds = [
            *(_embeds_in_styles(tree) if styles else ()),
            *_rare_embeds(tree),
            *_lazy_embeds(tree),
        ]
        if emoji := _EMOJI_SCRIPT.match(html, max(html.find('"concatemoji"'), 0)):
            page.more_embeds.append((emoji[1].replace("\\/", "/"), "", _EMBED))
    # Frames within <noscript> are counters, not content.
    frames = sum(not each.closest("noscript") for each in tree.iter_elements(_FRAMES))
    tree.remove(_INVISIBLE)
    if title := tree.find("title"):
        page.title = one_line(title.text)
    if body := tree.find("body"):
        _read_body(body, page, frames)
    else:
        page.pictures = frames
    return page


def _words_around(anchor: Element, by_parent: dict[Element, str]) -> str:
    before, after = anchor.previous_sibling, anchor.next_sibling
    beside = before.data[-100:] if isinstance(before, Text) else ""
    beside += " " + (after.data[:100] if isinstance(after, Text) else "")
    if len(beside.strip()) > 10 or not isinstance(parent := anchor.parent, Element):
        return beside
    if parent not in by_parent:
        whole = " ".join(parent.strings)
        by_parent[parent] = whole if len(whole) < 300 else ""
    return by_parent[parent]


def _read_source(element: Element, tag: str, page: Page) -> None:
    if tag == "meta":
        _read_meta(element, page)
    elif tag == "link":
        _read_link_element(element, page)
    elif tag == "base":
        page.base = page.base or element.attr("href")
    elif tag == "input":
        page.password_fields += (element.attr("type") or "").lower() == "password"
    else:
        if reference := element.attr("src") or element.attr("data"):
            page.links.append((reference, element.attr("alt") or "", _FRAME if tag in _FRAMES else _EMBED))
        if tag == "script":
            page.scripts += 1
            if element.attr("type") == "application/ld+json":
                for name, value in _JSON_DATE.findall(element.text):
                    page.meta.setdefault(name.lower(), value.replace("\\", ""))
        elif candidates := element.attr("srcset"):
            page.links += [(source, "", _EMBED) for source in srcset_references(candidates)]


def _read_meta(meta: Element, page: Page) -> None:
    name = (meta.attr("name") or meta.attr("property") or meta.attr("http-equiv") or "").lower()
    name, content = name or (meta.attr("itemprop") or "").lower(), meta.attr("content") or ""
    # A refresh inside <noscript> is for readers without scripts, not a move.
    if name == "refresh" and meta.closest("noscript"):
        page.noscript_refresh = page.noscript_refresh or content
    elif name and name not in page.meta:
        page.meta[name] = content
    elif name in _REPEATABLE_META and len(page.meta[name]) < _LONGEST_META:
        page.meta[name] += f"\n{content}"


def _read_link_element(link: Element, page: Page) -> None:
    reference = link.attr("href")
    if not reference:
        return
    relations = (link.attr("rel") or "").lower().split()
    if not _EMBEDDED_RELATIONS.isdisjoint(relations):
        page.links.append((reference, "", _EMBED))
    elif "alternate" in relations and (link.attr("type") or "").lower() in _FEEDS:
        page.links.append((reference, "", _LINK))
    elif "alternate" in relations and (language := link.attr("hreflang")):
        page.links.append((reference, "", _LINK))
        page.link_languages[reference] = language
    elif not _FOLLOWED_RELATIONS.isdisjoint(relations):
        page.links.append((reference, "", _LINK))
        page.canonical = reference if "canonical" in relations else page.canonical


def _embeds_in_styles(tree: Document) -> list[Link]:
    styles = [element.attr("style") or "" for element in tree.select('[style*="("]')]
    styles += (element.text for element in tree.iter_elements("style"))
    return [(reference, "", _EMBED) for style in styles for reference, _ in css_references(style)]


def _rare_embeds(tree: Document) -> list[Link]:
    found: list[str] = []
    for element in (
        *tree.iter_elements(_RARE_SOURCES),
        *tree.select("[background],[imagesrcset],input[src]"),
    ):
        tag = element.tag
        for name in element.attrs:
            if tag in EMBEDDING.get(name, ()) and (value := element.attr(name)) and value[0] != "#":
                found += srcset_references(value) if name.endswith("srcset") else [value]
    return [(reference, "", _EMBED) for reference in found]


def _lazy_embeds(tree: Document) -> list[Link]:
    selector, is_set = _lazy_attributes()
    links = []
    for element in tree.select(selector):
        kind = _FRAME if element.tag in _FRAMES else _EMBED
        for name in filter(is_set.__contains__, element.attrs):
            value = (element.attr(name) or "").strip()
            if "url(" in value:
                found = [reference for reference, _ in css_references(value)]
            else:
                found = srcset_references(value) if is_set[name] else [value]
            links += [
                (reference, "", kind) for reference in found if _LIKE_ADDRESS.fullmatch(reference[:4000])
            ]
    return links


@cache
def _lazy_attributes() -> tuple[str, dict[str, bool]]:
    """A selector for the attributes of lazy loading, and for each whether it holds a set of addresses."""
    lists = load_lists("lazy_loading.toml")
    is_set = {name.lower(): kind == "sets" for kind in ("addresses", "sets") for name in lists[kind]}
    return ",".join(f"[{name}]" for name in is_set if re.fullmatch(r"[a-z][\w-]*", name)), is_set


def _read_body(body: Element, page: Page, frames: int) -> None:
    page.body_names = f"{body.attr('class', '')} {body.attr('id', '')}".strip()
    if fallbacks := list(body.iter_elements("noscript")):
        _read_noscript(body, fallbacks, page)
    page.blocks = cut_blocks(body)
    page.text = _joined(page.blocks, ~(page.blocks.in_frame & page.has_frame))
    if len(page.text) < _NEXT_TO_NO_TEXT:
        page.pictures = frames + len(body.remove("nav,footer,aside,body>header").select(_PICTURES))


def _read_noscript(body: Element, fallbacks: list[Element], page: Page) -> None:
    """Takes out what is only for readers without scripts, unless it is the page itself, as in a Discourse forum."""
    text = " ".join(" ".join(string for each in fallbacks for string in each.strings).split())
    is_content = len(text) > _LONGEST_NOTICE or (text and body.select_one(_CONTENT_IN_NOSCRIPT))
    if not is_content or 2 * len(text) < sum(map(len, body.stripped_strings)):
        page.noscript_text = text
        for each in fallbacks:
            each.extract()


def _joined(blocks: Blocks, chosen: Flags) -> str:
    """Join the chosen blocks' texts with single spaces."""
    return " ".join(compress(blocks.squeezed, chosen.tolist())).replace("\n", " ")


def _headings_among(blocks: Blocks, chosen: Flags) -> list[str]:
    spans = (span for span in blocks.heading_spans if chosen[span[0]])
    headings = (one_line(" ".join(blocks.texts[start:end])) for start, end in spans)
    return list(islice(headings, _MAX_HEADINGS))
