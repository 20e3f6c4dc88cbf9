"""Finds the links and anchors of Markdown: CommonMark with GitHub's additions, as pulldown-cmark reads it."""

import re
from array import array
from bisect import bisect_left
from functools import cached_property
from itertools import islice
from typing import Any

import pyromark

from saba.formats.documents import markdown_dialects as dialects
from saba.formats.documents import slugs
from saba.formats.documents.html import scan_html, unescape
from saba.formats.documents.markdown_dialects import Dialect, blank, read_tag, without_tags
from saba.formats.documents.parsed import DocumentBuilder, LinkSyntax, ParsedDocument
from saba.formats.documents.text import ADDRESS_START, address_at, addresses, with_scheme

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_MATH
)
_OWN_ID = re.compile(
    r"""(?:(?<! ) *+)?\{(?::|/\*)? *+(?:(?:\.[\w-]++|(?!id=)[\w-]++=(?:"[^"{}]*+"|[^\s{}]*+)) ++)*+"""
    r"""(?:#|id=["']?)([^\s{}"']+)[^{}]*\}"""
)
_LONE_NAME = re.compile(r"(?:\{[/*: ]*+|\[#)([\w-]++)[/* ]*+[]}]")
_ATTRIBUTES = re.compile(r"(?<! ) ++\{(?::? *+(?:\.|[\w-]+=)|/)[^{}]*\} *$")
# A template in a heading, or the name of a cross-reference, is no part of its anchor.
_TEMPLATE = re.compile(r"\{\{?[{%][^{}]*+\}+|\]\[[\w.-]*+\]")
_CODE_TAG = re.compile(r"<(/?)(?:a|code|pre|kbd|samp|tt)[\s>]", re.IGNORECASE)
_NOT_PROSE = re.compile(
    r"<!--.*?(?:-->|\Z)|<(a|code|pre|script|style|textarea)[\s>].*?(?:</\1|\Z)|<[^<>]*>", re.I | re.DOTALL
)
_HOLDS_MARKDOWN = re.compile(r"""<\w[^<>]*\smarkdown(?:=["']?(?:1|block|span)|[\s>])""")
_COMPONENT = re.compile(r"<[A-Z][a-z][^<>]*>")
_DESTINATION = re.compile(r"\][(:][\s>]*+(?=<([^<>\n]*)>|(\S+))")
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")
_MAX_DEPTH = 3


def read_markdown(
    text: str, dialect: Dialect = Dialect.COMMON, slugger: slugs.Slugger = slugs.any_host
) -> ParsedDocument:
    document = DocumentBuilder(text=text)
    headings = _MarkdownReader(document, dialects.to_commonmark(document, dialect), 0, 0).read()
    document.anchors.update(slugger(headings))
    return document.build()


class _MarkdownReader:
    """One pass of the parser over `source`, which stands at `offset` in the document."""

    def __init__(self, document: DocumentBuilder, source: str, offset: int, depth: int) -> None:
        self._document, self._source, self._offset, self._depth = document, source, offset, depth
        self._later_bytes = array(
            "I", (each.start() for each in re.finditer(b"[\x80-\xbf]", source.encode()))
        )
        self._headings: list[str] = []
        self._open: dict[str, Any] = {}  # The places of the elements that have begun and not ended.
        self._words: list[str] = []  # Those of the latest heading.
        self._in_code_tag = False
        self._taken_to = 0

    def read(self) -> list[str]:
        """Adds the links and ids to the document, and gives the headings."""
        events: Any = pyromark.events_with_range(self._source, options=_OPTIONS)
        for event, place in events:
            kind, value = ("Text", " ") if isinstance(event, str) else next(iter(event.items()))
            name = next(iter(value)) if isinstance(value, dict) else value
            in_heading = "Heading" in self._open and "Image" not in self._open
            if in_heading and kind in ("Text", "Code", "InlineMath"):
                self._words.append(value if kind == "Text" else value.replace("{", "{\0"))
            if kind == "Text" and "CodeBlock" not in self._open:
                if "://" in value or "www." in value or "{" in value:
                    self._text(value, *self._span(place))
            elif kind == "Start":
                self._start(name, value, place)
            elif kind == "End":
                self._end(name)
            elif kind == "InlineHtml":
                read_tag(self._document, *(self._offset + each for each in self._span(place)))
                self._in_code_tag = not tag[1] if (tag := _CODE_TAG.match(value)) else self._in_code_tag
            elif kind == "InlineMath":
                self._maths(*self._span(place))
        return self._headings

    def _start(self, name: str, tag: Any, place: dict[str, int]) -> None:
        self._open[name] = place
        if name == "HtmlBlock":
            self._html_block(*self._span(place))
        elif name in ("Link", "Image"):
            syntax = LinkSyntax.IMAGE if name == "Image" else LinkSyntax.MARKUP
            self._link(tag[name], *self._span(place), syntax)

    def _end(self, name: str) -> None:
        self._open.pop(name, None)
        self._in_code_tag &= name not in ("Paragraph", "Item", "TableCell", "Heading")
        if name == "Heading":
            text, self._words = "".join(self._words), []
            self._document.anchors.update(_OWN_ID.findall(text), _LONE_NAME.findall(text))
            # A brace in code was marked with a zero, so as not to be taken for an attribute.
            text = _ATTRIBUTES.sub("", _OWN_ID.sub("", text))
            plain = [_TEMPLATE.sub("", text).strip()] if _TEMPLATE.search(text) else []
            self._headings += (each.replace("\0", "") for each in [text, *plain])

    def _link(self, link: dict[str, str], start: int, end: int, syntax: LinkSyntax) -> None:
        kind, address = link["link_type"], link["dest_url"]
        if kind == "Email" or start < self._taken_to:
            return
        # The parser does not tell where in a link, or in its definition, the address stands.
        start, end = (
            self._definitions.get(_label(link["id"]), (start, end)) if link["id"] else (start, end - 1)
        )
        found = islice(_DESTINATION.finditer(self._source, start, end), 8)
        spans = (
            [(start + 1, end)] if kind == "Autolink" else (each.span(each.lastindex or 0) for each in found)
        )
        span = next((each for each in spans if _unescaped(self._source[slice(*each)]) == address), None)
        start, end = (self._offset + each for each in span) if span else (self._offset + start, -1)
        self._document.add(address.replace(dialects.SPACE_IN_ADDRESS, " "), start, end, syntax)

    @cached_property
    def _definitions(self) -> dict[str, tuple[int, int]]:
        found: Any = pyromark.reference_definitions(self._source, options=_OPTIONS)
        return {_label(label): self._span(each["span"]) for label, each in found.items()}

    def _text(self, value: str, start: int, end: int) -> None:
        if "{" in value and (own := _OWN_ID.match(self._source, self._source.find("{", start))):
            self._document.anchors.add(own[1])
        if "Link" in self._open or "Image" in self._open or self._in_code_tag:
            return
        stop = self._span(self._open["TableCell"])[1] if "TableCell" in self._open else len(self._source)
        while found := ADDRESS_START.search(self._source, max(start, self._taken_to), end):
            # Read from the source, before its `_` and `*` are taken for emphasis.
            written = address_at(self._source, found.start(), stop)
            self._taken_to = max(found.end(), found.start() + len(written or ""))
            if written:
                span = self._offset + found.start(), self._offset + self._taken_to
                self._document.add(with_scheme(_unescaped(written)), *span)

    def _maths(self, start: int, end: int) -> None:
        """Looks for links between dollars that enclose no formula, as in "$HOME [a](b) x/$USER"."""
        if self._source[end : end + 1].isalnum() and start >= self._taken_to:
            self._read_again(self._source[start + 1 : end - 1], start + 1)

    def _html_block(self, start: int, end: int) -> None:
        block, at = self._source[start:end], self._offset + start
        if _HOLDS_MARKDOWN.search(block):
            self._read_again(without_tags(self._document, f"\n{block}", at - 1), start - 1)
            return
        scan_html(self._document, at, at + len(block))
        for component in _COMPONENT.finditer(block) if not block.lstrip().startswith("<!--") else ():
            read_tag(self._document, at + component.start(), at + component.end())
        if "://" in block or "www." in block:
            for position, written in addresses(_NOT_PROSE.sub(lambda found: blank(found[0]), block)):
                start = at + position
                self._document.add(with_scheme(unescape(written)), start, start + len(written))

    def _read_again(self, source: str, start: int) -> None:
        if self._depth < _MAX_DEPTH:
            inner = _MarkdownReader(self._document, source, self._offset + start, self._depth + 1)
            self._headings += inner.read()

    def _span(self, place: dict[str, int]) -> tuple[int, int]:
        """An event's place in characters. The parser counts bytes of UTF-8, in which a character may take several."""
        start, end = place["start"], place["end"]
        return start - bisect_left(self._later_bytes, start), end - bisect_left(self._later_bytes, end)


def _label(text: str) -> str:
    return " ".join(text.casefold().split())


def _unescaped(written: str) -> str:
    return unescape(_ESCAPED.sub(r"\1", written))
