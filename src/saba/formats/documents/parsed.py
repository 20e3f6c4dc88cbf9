"""What reading a document gives: its links, with their places, and its anchors."""

from enum import StrEnum
from typing import NamedTuple

import msgspec

from saba.records.reason_codes import ReasonCode

ANY_ANCHOR = "*"


class LinkSyntax(StrEnum):
    """How a link is written, which decides what it is relative to in a generator's source."""

    URL = "url"  # Left as it is for the browser, as in raw HTML.
    MARKUP = "markup"  # A generator may point it from a source file to that file's page.
    IMAGE = "image"
    FILE = "file"  # The path of a file that is included or offered for download.
    DOCUMENT = "document"  # A page by its name, as in Sphinx's `:doc:` and Hugo's `ref`.
    LABEL = "label"  # A place anywhere in the project, as in Sphinx's `:ref:`.


class RawLink(NamedTuple):
    """A link as a document spells it, with its escapes undone."""

    line: int
    reference: str
    bare: bool = False  # A host in a list, written without a scheme.
    span: tuple[int, int] | None = None  # Of the address as written, in characters.
    syntax: LinkSyntax = LinkSyntax.URL
    doubt: ReasonCode | None = None  # Why it may have been misread.


class ParsedDocument(msgspec.Struct, eq=False):
    links: list[RawLink] = []
    anchors: set[str] = set()
    possible_anchors: set[str] = set()  # Skeletons that a script or a plugin may use, or `ANY_ANCHOR`.
    labels: set[str] = set()  # Names by which other documents may link into it.
    includes: list[str] = []  # The files whose text it takes in, and so their anchors.
    scripts: list[str] = []  # The addresses of those that it loads.
    partial: bool = False  # It takes in text that we cannot see, which may hold more anchors.
    is_part: bool = False  # It is made to be included in a page, whose anchors are then its own.
    base: str | None = None
    refresh: str | None = None  # Where a page sends its reader at once.
    letters_in_doubt: bool = False  # Its encoding is a guess, and so are the letters of its anchors.


class DocumentBuilder(ParsedDocument, eq=False):
    """A document that is being read. It takes links by their offsets in `text`, in any order."""

    text: str = ""
    conditions: list[tuple[int, int]] = []  # Where a condition opens (1) or closes (-1).
    _found: set[tuple[int, int, str, LinkSyntax]] = set()

    def add(self, reference: str, start: int, end: int = -1, syntax: LinkSyntax = LinkSyntax.URL) -> None:
        """Adds a link. Without `end`, `start` only gives the line."""
        if reference:
            self._found.add((start, end, reference, syntax))

    def find_and_add(self, reference: str, start: int, stop: int, syntax: LinkSyntax = LinkSyntax.URL) -> int:
        """Adds a link that is known to lie between two offsets; gives the offset from which to find the next."""
        found = self.text.find(reference, start, stop)
        end = found + len(reference) if found >= 0 else -1
        self.add(reference, max(found, start), end, syntax)
        return max(end, start)

    def build(self) -> ParsedDocument:
        """Puts the links in order, each with its line, and lets go of the text."""
        line, counted, depth, marks = 1, 0, 0, sorted(self.conditions, reverse=True)
        for start, end, reference, syntax in sorted(self._found):
            line, counted = line + self.text.count("\n", counted, start), start
            while marks and marks[-1][0] <= start:
                depth = max(depth + marks.pop()[1], 0)
            # A build may leave out what stands under a condition, and with it the link's target.
            doubt = ReasonCode.MADE_IN_BUILD if depth and "://" not in reference else None
            span = (start, end) if end >= 0 else None
            self.links.append(RawLink(line, reference, False, span, syntax, doubt))
        return msgspec.structs.replace(self, text="", _found=set())
