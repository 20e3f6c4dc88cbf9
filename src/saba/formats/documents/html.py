"""Finds the links and anchors of HTML and CSS, with their places.

The tree parser keeps no positions and has no bound on its time, so the tags are scanned here, in one pass.
"""

import html
import re
from html.entities import html5

from saba.formats.documents import slugs
from saba.formats.documents.parsed import ANY_ANCHOR, DocumentBuilder, ParsedDocument
from saba.web.html.references import EMBEDDING, css_references, refresh_target, srcset_references

_ATTRIBUTE = re.compile(r"""[\s/]*+([^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|([^\s>]*+)))?""")
_TAG = re.compile(
    r"""<(?:(!--)|([a-z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))*+))""", re.IGNORECASE
)
# Most tags have only a class, and need no closer look.
_OF_INTEREST = re.compile(r"(?:id|name|href|src|srcset|poster|data|cite|background|content|style)\s*=", re.I)
_ENTITY = re.compile(r"&(?:#\w{1,10}|(\w{1,32}));")
_HEADING_WITHOUT_ID = re.compile(r"(?is)<h[1-6](?![^<>]{0,500}\sid=)[^<>]{0,500}>(.{1,500}?)</h")
_QUOTED_NAME = re.compile(r"""(?:["'`]|\bid=)(\w[\w.:-]{0,99}+)(?=\\?["'`>]|\$\{)""")
# An id that is worked out, and not written as one whole string.
_SETS_ID = re.compile(r"""(?:\.id\s*+=(?!=)|setAttribute\(.id.,)\s*+(?!["'][^"']*+["']\s*+[^+\s])""")
_LONGEST_OWN_SCRIPT = 4096  # A longer file is a library, and nearly all of those work out ids of their own.
_RAW_TEXT = {name: re.compile(f"(?i)</{name}") for name in ("script", "style", "textarea", "title", "xmp")}
_LINKING = {
    **EMBEDDING,
    "href": EMBEDDING["href"] | {"a", "area", "link"},
    "src": EMBEDDING["src"] | {"iframe", "frame"},
    "cite": frozenset({"blockquote", "q", "ins", "del"}),
}
# These name a server to get ready for, or an end point that takes no GET.
_NOT_PAGES = frozenset({"preconnect", "dns-prefetch", "pingback", "webmention", "profile", "edituri"})


def read_html(text: str) -> ParsedDocument:
    document = DocumentBuilder(text=text)
    scan_html(document, 0, len(text))
    if document.scripts or document.possible_anchors:
        # A script often gives each heading an anchor.
        headings = (re.sub("<[^<>]*>", "", each) for each in _HEADING_WITHOUT_ID.findall(text))
        document.possible_anchors.update(slugs.skeleton(unescape(each)) for each in headings)
    return document.build()


def read_css(text: str) -> ParsedDocument:
    document = DocumentBuilder(text=text)
    _scan_css(document, text, 0, len(text))
    return document.build()


def scan_html(document: DocumentBuilder, position: int, stop: int) -> None:
    """Adds the links and anchors of the tags between two offsets."""
    text = document.text
    while tag := _TAG.search(text, position, stop):
        if tag[1]:
            if (position := text.find("-->", tag.start() + 2, stop)) < 0:
                return
            continue
        name, position = tag[2].lower(), tag.end()
        if "=" in tag[3] and _OF_INTEREST.search(tag[3]):
            _read_tag(document, name, tag.start(3), position)
        if name in _RAW_TEXT and not tag[3].endswith("/"):
            closing = _RAW_TEXT[name].search(text, position, stop)
            start, position = position + 1, closing.start() if closing else stop
            if name == "style":
                _scan_css(document, text[start:position], start, position)
            elif name == "script" and position > start:
                document.possible_anchors |= anchors_in_script(text[start:position], is_inline=True)


def anchors_in_script(script: str, is_inline: bool = False) -> set[str]:
    """The anchors that a script may make: its quoted names, or any at all if it is a page's own and works out ids."""
    is_open = (is_inline or len(script) <= _LONGEST_OWN_SCRIPT) and _SETS_ID.search(script)
    return {ANY_ANCHOR if is_open else "", *map(slugs.skeleton, set(_QUOTED_NAME.findall(script)))}


def _read_tag(document: DocumentBuilder, tag: str, start: int, stop: int) -> None:
    values: dict[str, str] = {}
    spans: dict[str, tuple[int, int]] = {}
    for attribute in _ATTRIBUTE.finditer(document.text, start, stop):
        name, group = attribute[1].lower(), attribute.lastindex or 1
        if group > 1 and name not in values:
            values[name], spans[name] = unescape(attribute[group]), attribute.span(group)
    document.anchors.update(values[name] for name in ("id", "name")[: 1 + (tag == "a")] if name in values)
    if tag == "script" and "src" in values:
        document.scripts.append(values["src"])
    if tag == "base":
        document.base = document.base or values.get("href")
    if tag == "link" and not _NOT_PAGES.isdisjoint(values.get("rel", "").lower().split()):
        return
    for name, value in values.items():
        start, stop = spans[name]
        if name == "style":
            _scan_css(document, value, start, stop)
        elif name == "content" and tag == "meta" and values.get("http-equiv", "").lower() == "refresh":
            document.refresh = refresh_target(value)
            document.find_and_add(document.refresh or "", start, stop)
        elif tag in _LINKING.get(name, ()) and name.endswith("srcset"):
            for reference in srcset_references(value):
                start = document.find_and_add(reference, start, stop)
        elif tag in _LINKING.get(name, ()):
            written = document.text[start:stop]
            # Browsers drop the line breaks and tabs within an address.
            address = re.sub("[\t\n]", "", value.strip())
            document.add(address, stop - len(written.lstrip()), start + len(written.rstrip()))


def _scan_css(document: DocumentBuilder, css: str, start: int, stop: int) -> None:
    for reference, offset in css_references(css):
        document.find_and_add(reference, start + offset, min(stop, start + offset + 2**16))


def unescape(value: str) -> str:
    """Undoes entities, but only whole ones: in an address, `&copy=1` is a parameter."""
    return _ENTITY.sub(
        lambda found: html5.get(f"{found[1]};", found[0]) if found[1] else html.unescape(found[0]), value
    )
