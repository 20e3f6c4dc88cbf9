"""Cuts a page's tree into blocks: the stretches of text that a browser sets on lines of their own."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from turbohtml import Element, Text

Flags = NDArray[np.bool_]
Places = NDArray[np.intp]

HEADING_TAGS = frozenset({"h1", "h2", "h3"})

# These only change how letters look, so a word goes on across them.
_STYLES = "b,i,u,em,strong,font,mark,sub,wbr,big,nobr,ruby,rb"
_INLINE = frozenset({
    "a", "abbr", "acronym", "bdi", "bdo", "cite", "code", "data", "del", "dfn", "ins", "kbd", "label", "q", "s",
    "samp", "small", "span", "strike", "sup", "time", "tt", "var", "blink", "picture",
    "math", "mi", "mn", "mo", "ms", "mtext", "mrow", "msub", "msup", "msubsup", "mfrac", "msqrt", "semantics",
})  # fmt: skip
_WITHIN_BLOCKS = _INLINE | {"br", "img", "input", "source", "link", "meta"}
# Readings above Japanese letters, a formula's source, and the controls that stand inside headings and sentences.
_NOT_READ = "rt,rp,annotation,a.headerlink,span.mw-editsection,p span:is(.sr-only,.screen-reader-text,.visually-hidden)"
_HIDDEN = "[hidden],[aria-hidden=true],[style*='display:none' i],[style*='display: none' i]"
_HIDDEN_MARK = "-hidden-"
_FRAME = "nav,footer,aside,body>header"
_FRAME_ROLES = ("navigation", "contentinfo", "banner")
_FRAME_MARK = "-frame-"
# A capital or a number that starts anew: DONATE|Dear, caption|The, 2011|News, Cart|0. Not 25|th or m|2.
_NEW_WORD = re.compile(
    r"\w[a-zа-я] [A-ZА-Я]|\w\w [A-ZА-Я][a-zа-я]|\d [^\W\d]{3}|[^\W\d]{3} \d|\d\d \d\d[:./]"
)
_LINE_BREAK = "\0"  # The parser lets none through.
_OPEN_BOX = ("", "", 0, 0, 0)  # Keeps a box's place until its end is known.
_LINES = frozenset({"ul", "ol", "dl", "menu", "li", "dd", "table", "thead", "tbody", "tfoot"})
_LONGEST_ROW, _LONGEST_CELL = 1000, 80  # Characters. A longer one is there for the page's layout.


class Boxes(NamedTuple):
    """The elements that hold blocks, in the page's order. The first is the body, and is its own parent."""

    tags: list[str]
    names: list[str]  # Class, id, role and itemprop.
    parent: Places
    start: Places  # A box holds the blocks from `start` up to `end`.
    end: Places


@dataclass(eq=False)
class Blocks:
    """A page's blocks in their order, as columns."""

    texts: list[str]  # With single spaces, and a new line for a <br>. Code is as it was written.
    linked: Places  # The number of characters that are in links.
    box: Places  # The innermost box that holds the block.
    openers: list[str]  # The class of the inline element with which it starts.
    boxes: Boxes
    references: list[tuple[int, str]]  # A block, and where a link in it leads.
    times: list[tuple[int, str, str]]  # A block, and the `datetime` and class of a <time> in it.
    empty_cells: list[int]  # For each empty cell of a table, the block after it.

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Blocks) and (self.texts, self.boxes.names) == (
            other.texts,
            other.boxes.names,
        )

    @cached_property
    def tags(self) -> list[str]:
        return list(map(self.boxes.tags.__getitem__, self.box.tolist()))

    @cached_property
    def squeezed(self) -> list[str]:
        """The texts, with single spaces in code too."""
        if "pre" not in self.boxes.tags:
            return self.texts
        rows = zip(self.texts, self.tags, strict=True)
        return [" ".join(text.split()) if tag == "pre" else text for text, tag in rows]

    @cached_property
    def heading_spans(self) -> list[tuple[int, int]]:
        """The first block of each <h1> to <h3>, and the block after it."""
        boxes = self.boxes
        is_heading = np.fromiter(map(HEADING_TAGS.__contains__, boxes.tags), np.bool_)
        return list(zip(boxes.start[is_heading].tolist(), boxes.end[is_heading].tolist(), strict=True))

    @cached_property
    def lengths(self) -> Places:
        return np.fromiter(map(len, self.texts), np.intp, len(self.texts))

    @cached_property
    def in_frame(self) -> Flags:
        """Whether the markup calls the block's place a menu, a banner, a footer or an aside."""
        return self.named(_FRAME_MARK)

    @cached_property
    def hidden(self) -> Flags:
        return self.named(_HIDDEN_MARK)

    def named(self, part: str) -> Flags:
        """Whether a box around each block has `part` in its names."""
        if part not in "\n".join(self.boxes.names):
            return np.zeros(len(self.texts), np.bool_)
        return self.within([part in names for names in self.boxes.names])

    def within(self, boxes: Iterable[bool]) -> Flags:
        """Whether each block lies in one of the flagged boxes."""
        return self.inherit(np.fromiter(boxes, np.bool_)) > 0.5

    def inherit(self, values: NDArray[np.number]) -> NDArray[np.float64]:
        """For each block, the sum of the values of all the boxes around it."""
        size = len(self.texts) + 1
        steps = np.bincount(self.boxes.start, values, size) - np.bincount(self.boxes.end, values, size)
        return steps[:-1].cumsum(dtype=np.float64)

    def partings(self) -> list[str]:
        """What stands before each block in plain text: tabs in a row, a line in a list, or else an empty line."""
        boxes, before = self.boxes, np.concatenate([[0], self.lengths.cumsum()])
        sizes = (before[boxes.end] - before[boxes.start]).tolist()
        parents, starts, ends = boxes.parent.tolist(), boxes.start.tolist(), boxes.end.tolist()
        empty_cells = np.bincount(self.empty_cells, minlength=len(self.texts)).tolist()
        partings = []
        for block, box in enumerate(self.box.tolist()):
            inner = box
            while box and starts[box] == block:
                inner, box = box, parents[box]
            tag = boxes.tags[box]
            if tag == "tr" and sizes[box] <= _LONGEST_ROW and ends[inner] - block <= 2:
                partings.append("\t" * (1 + empty_cells[block]))
            else:
                is_in_cell = tag in ("td", "th") and sizes[box] <= _LONGEST_CELL
                partings.append("\n" if is_in_cell or tag in _LINES else "\n\n")
        return partings


def join_blocks(pages: Sequence[Blocks]) -> Blocks:
    """Several pages' texts and boxes in one set of columns. Each page's body stays its own parent."""
    blocks, boxes = [len(page.texts) for page in pages], [len(page.boxes.tags) for page in pages]
    blocks_before, boxes_before = np.cumsum(blocks) - blocks, np.cumsum(boxes) - boxes
    tags, names, parent, start, end = zip(*(page.boxes for page in pages), strict=True)
    nested = Boxes(
        [*chain(*tags)],
        [*chain(*names)],
        np.concatenate(parent) + boxes_before.repeat(boxes),
        *(np.concatenate(each) + blocks_before.repeat(boxes) for each in (start, end)),
    )
    columns = ((page.texts, page.linked, page.box, page.openers) for page in pages)
    texts, linked, box, openers = zip(*columns, strict=True)
    holders = np.concatenate(box) + boxes_before.repeat(blocks)
    return Blocks([*chain(*texts)], np.concatenate(linked), holders, [*chain(*openers)], nested, [], [], [])


def cut_blocks(body: Element) -> Blocks:
    """Cuts the body into blocks, in one walk. The tree is changed on the way."""
    _prepare(body)
    rows: list[tuple[str, int, int, str]] = []  # Each block's text, box, characters in links and opener.
    boxes = [_OPEN_BOX]  # Each box's tag, names, parent, start and end.
    references: list[tuple[int, str]] = []
    times: list[tuple[int, str, str]] = []
    empty_cells: list[int] = []
    # The block so far.
    parts: list[str] = []
    in_links, opener = 0, ""
    # Since the last text: 1 after an inline tag, 2 after an end tag, 3 after that and a new link or label.
    edge = 0

    def close_block(box: int) -> None:
        nonlocal in_links, opener
        text = "".join(parts).strip()
        rows.append(
            (text if text.isprintable() and "  " not in text else _tidied(text), box, in_links, opener)
        )
        parts.clear()
        in_links, opener = 0, ""

    # The parser nests no deeper than 512, which Python's stack holds.
    def walk(element: Element, box: int, is_link: bool) -> None:
        nonlocal in_links, opener, edge
        for node in element:
            if type(node) is Text:
                data = node.data
                if data and not data.isspace():
                    if edge and parts and data[0].isalnum() and _are_apart(parts[-1], data, edge == 3):
                        parts.append(" ")
                    parts.append(data)
                    edge = 0
                    if is_link:
                        in_links += len(data.strip())
                elif parts and parts[-1] != _LINE_BREAK:
                    parts.append(" ")
            elif type(node) is not Element:
                continue
            elif (tag := node.tag) not in _WITHIN_BLOCKS:
                if parts:
                    close_block(box)
                start, inner, opener = len(rows), len(boxes), ""
                boxes.append(_OPEN_BOX)
                if tag != "pre":
                    walk(node, inner, is_link)
                    if parts:
                        close_block(inner)
                elif code := _code_of(node):
                    rows.append((code, inner, 0, ""))
                opener = ""
                if len(rows) > start:
                    boxes[inner] = (
                        tag,
                        f"{node.attr('class') or ''} {node.attr('id') or ''}",
                        box,
                        start,
                        len(rows),
                    )
                else:
                    boxes.pop()
                    if tag == "td":
                        empty_cells.append(start)
            elif tag in _INLINE:
                reference = node.attr("href") if tag == "a" else None
                if reference:
                    references.append((len(rows), reference))
                elif tag == "time":
                    times.append((len(rows), node.attr("datetime") or "", node.attr("class") or ""))
                if not parts:
                    opener = node.attr("class") or opener
                else:
                    edge = 3 if edge >= 2 and (reference or tag == "time" or node.attr("class")) else 1
                walk(node, box, is_link or reference is not None)
                edge = 2
            elif parts and parts[-1] != _LINE_BREAK:
                parts.append(_LINE_BREAK if tag == "br" else " ")
            elif parts and tag == "br":
                close_block(box)

    walk(body, 0, False)
    # It refers to itself, which would keep all of the above until a search for cycles.
    walk = None  # type: ignore[assignment]
    if parts:
        close_block(0)
    boxes[0] = "body", "", 0, 0, len(rows)
    texts, holders, linked, openers = map(list, zip(*rows, strict=True)) if rows else ([], [], [], [])
    tags, names, *places = map(list, zip(*boxes, strict=True))
    nested = Boxes(tags, names, *(np.fromiter(each, np.intp) for each in places))
    in_links_of, box_of = np.fromiter(linked, np.intp), np.fromiter(holders, np.intp)
    return Blocks(texts, in_links_of, box_of, openers, nested, references, times, empty_cells)


def _tidied(text: str) -> str:
    """The text with single spaces, and a new line for each <br>."""
    text = " ".join(text.split())
    return "\n".join(filter(None, map(str.strip, text.split(_LINE_BREAK)))) if _LINE_BREAK in text else text


def _prepare(body: Element) -> None:
    """Writes what other attributes say into the classes, so that the walk asks each element for less."""
    body.remove(_NOT_READ)
    for element in body.select("[role],[itemprop]"):
        role, item = element.attr("role") or "", element.attr("itemprop") or ""
        if "datePublished" in item and (value := element.attr("content")):
            element.insert(0, Element("time", {"datetime": value}))
        element.attrs["class"] = (
            f"{_FRAME_MARK * (role in _FRAME_ROLES)} {role} {item} {element.attr('class', '')}"
        )
    for mark, selector in ((_HIDDEN_MARK, _HIDDEN), (_FRAME_MARK, _FRAME)):
        for element in body.select(selector):
            element.attrs["class"] = f"{mark} {element.attr('class', '')}"
    body.strip_tags(_STYLES)


def _code_of(listing: Element) -> str:
    for line in listing.select("br,div+div"):
        line.insert_before(Text("\n"))
    return listing.text.rstrip().lstrip("\n")


def _are_apart(before: str, after: str, is_next_label: bool) -> bool:
    """Whether a tag between two letters parts words, as where a style sheet spaces a row of links or labels."""
    if not before[-1].isalnum():
        return False
    if is_next_label and min(len(before), len(after)) > 1:
        return True
    return bool(_NEW_WORD.search(f"{before[-3:].split()[-1]} {after[:3].split()[0]}"))
