"""Reads a file of any supported kind and encoding for its links and anchors."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from saba.formats.documents import slugs
from saba.formats.documents.html import read_css, read_html
from saba.formats.documents.markdown_dialects import Dialect
from saba.formats.documents.parsed import ParsedDocument, RawLink
from saba.formats.documents.text import text_links
from saba.formats.lists.addresses import has_scheme, read_cell
from saba.formats.lists.csv_rows import find_mark, split_rows
from saba.formats.text_files import decode_file, encoding_of, letters_in_doubt, wide_encoding
from saba.records.reason_codes import ReasonCode
from saba.records.rows import SabaError
from saba.web.html.references import looks_like_html

MAX_FILE_BYTES = 64 * 2**20

MARKDOWN = frozenset({".md", ".markdown", ".mdown", ".mkd", ".mdx", ".qmd", ".rmd"})
HTML = frozenset({".html", ".htm", ".xhtml"})
ASCIIDOC = frozenset({".adoc", ".asciidoc"})
TABLES = frozenset({".csv", ".tsv"})
MARKUP = MARKDOWN | HTML | ASCIIDOC | {".rst"}
SUFFIXES = MARKUP | TABLES | {".txt", ".text"}


class DocumentRules(NamedTuple):
    """How to read a file, as far as its own name and bytes do not tell."""

    dialect: Dialect = Dialect.COMMON
    slugger: slugs.Slugger = slugs.any_host
    encoding: str | None = None


_PLAIN = DocumentRules()


def content_of(path: Path) -> bytes:
    """Reads a file's bytes, up to one past the limit, so that `read_bytes` can refuse a file that is too large."""
    with path.open("rb") as file:
        return file.read(MAX_FILE_BYTES + 1)


def read_bytes(body: bytes, name: str, rules: DocumentRules = _PLAIN) -> ParsedDocument:
    """Reads a file's links and anchors. Those whose letters rest on a guess at its encoding are marked so."""
    if len(body) > MAX_FILE_BYTES:
        raise SabaError(f"{name} is over {MAX_FILE_BYTES >> 20} MiB; split it, or use --exclude-path.")
    html = is_html(name, body)
    text, encoding, named = _decoded(body, html, rules.encoding)
    if text[:4096].count("\0") > 2 or text.startswith(("%PDF", "\x1f")):
        raise SabaError(f"{name} is not text; save it as Markdown, HTML, CSV or plain text.")
    document = read_text(re.sub(r"\r\n?", "\n", text), name, rules, html)
    document.letters_in_doubt = letters_in_doubt(text, encoding, named)
    for place, link in enumerate(document.links if document.letters_in_doubt else ()):
        if letters_in_doubt(link.reference, encoding, named):
            document.links[place] = link._replace(doubt=ReasonCode.GUESSED_ENCODING)
    return document


def is_html(name: str, body: bytes) -> bool:
    suffix = Path(name).suffix.lower()
    return suffix in HTML or (suffix not in SUFFIXES and looks_like_html(body))


def read_text(text: str, name: str, rules: DocumentRules, html: bool) -> ParsedDocument:
    """Reads text by the syntax that its name implies. Each parser is loaded when a file needs it."""
    suffix = Path(name).suffix.lower()
    try:
        if html:
            return read_html(text)
        if suffix in MARKDOWN:
            from saba.formats.documents.markdown import read_markdown

            return read_markdown(text, Dialect.MDX if suffix == ".mdx" else rules.dialect, rules.slugger)
        if suffix == ".rst":
            from saba.formats.documents.rst import read_rst

            return read_rst(text, name)
        if suffix in ASCIIDOC:
            from saba.formats.documents.asciidoc import read_asciidoc

            return read_asciidoc(text)
        if suffix == ".css":
            return read_css(text)
        return ParsedDocument(list(table_links(text) if suffix in TABLES else text_links(text)))
    except RecursionError as error:
        raise SabaError(f"{name} is nested too deeply; flatten it, or use --exclude-path.") from error


def _decoded(body: bytes, html: bool, named: str | None) -> tuple[str, str, str | None]:
    """Decodes a file. Gives the text, its encoding, and the encoding that the user or the page named, if any."""
    if html and not (b"\0" in body[:64] and wide_encoding(body)):
        from saba.web.html.charsets import decode_text

        # HTML names its own charset, which a browser believes.
        page = decode_text(body)
        if page.declared or not named:
            return page.text, page.charset, page.charset if page.charset == page.declared else None
    encoding = encoding_of(body, named)
    return decode_file(body, encoding), encoding, named


def table_links(text: str) -> Iterator[RawLink]:
    """Find the addresses in any cell of a CSV file. A cell that starts with one is read as a list's cell is."""
    lines = io.StringIO(text).readlines()
    for row in split_rows(lines, find_mark(lines[:200], True)):
        line = row.line
        for cell in row.cells:
            if has_scheme(cell.lstrip()) and "\n" not in cell.strip():
                yield from (RawLink(line, each.text) for each in read_cell(cell)[0] if not each.bare)
            else:
                yield from (RawLink(line + found.line - 1, found.reference) for found in text_links(cell))
            line += cell.count("\n")
