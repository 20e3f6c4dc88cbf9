"""Reads any list of URLs: text, a table, a sitemap, a bibliography or a paper. It accounts for every row."""

import io
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple

from saba.formats.json_lines import open_decompressed
from saba.formats.lists import bibliographies, mediawiki, papers, workbooks
from saba.formats.lists.addresses import (
    SEPARATORS,
    WRAPPING,
    ListedUrl,
    cited_addresses,
    read_address,
    read_cell,
)
from saba.formats.lists.columns import TableLayout, find_layout
from saba.formats.lists.csv_rows import Row, find_mark, is_comment, split_rows
from saba.formats.lists.limited import MAX_BYTES
from saba.formats.sitemaps import MAX_SITEMAP_BYTES, is_sitemap, read_sitemap
from saba.formats.text_files import SAMPLE_BYTES, encoding_of, letters_in_doubt
from saba.records.reason_codes import ReasonCode
from saba.records.reasons import counted
from saba.records.rows import SabaError
from saba.web.text.spelling import one_line
from saba.web.urls.redaction import without_credentials

_log = logging.getLogger(__name__)

MAX_LINE = 2**24
MAX_BIBLIOGRAPHY = 2**28
CITATION_SUFFIXES = frozenset({".ris", ".bib", ".bibtex", ".pdf", ".docx"})

_SAMPLE_ROWS = 500
_LINES_NAMED = 5
_TABLE_NAME = re.compile(r"\.[ct]sv(?:\.\w+)?$", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)]) +")
_MARKUP = re.compile(r'\s*(?:\[\s*)?(?:\{\s*["\\]|<[?!]|<\w+[\s>])|\s*\[\s*"')
_BLANK = WRAPPING + SEPARATORS
_REMARKS = {
    "none": "{} with no web address",
    "empty": "{} with no address at all",
    "several": "{} with several addresses",
    "doi": "{} with a DOI, which doi.org resolves",
    "words": "{} with words beside the address, which are left out",
    "quote": "{} with a quote that is never closed",
    "broken": "{} that cannot be read",
    "doubt": "{} with an address that may be misread, and so is never called dead",
    "wide": "{} with more cells than the header",
    "comment": "{} commented out",
}


class ListRow(NamedTuple):
    line: int
    cells: tuple[str, ...]  # One for each of the list's `columns`.
    entries: tuple[ListedUrl, ...]  # None for an empty cell, and several where it holds several addresses.


class UrlList:
    """A file's rows and their addresses. Making it reads the top of the file, and refuses an unclear column.

    A pipe can be read only once. Where `is_paged`, as for a PDF, each `line` is a page.
    `column` is a name, a number from 1, or `*` for all. `Sheet!Name` and `Sheet!` choose a workbook's sheet.
    """

    def __init__(
        self, path: Path, column: str | None = None, content: bytes | None = None, encoding: str | None = None
    ) -> None:
        """Open a list. `content` stands for the file, where the caller has read it already."""
        self.path, self._wanted, self._content = path, column, content
        self.is_text = self.is_paged = self.is_sitemap_index = False
        self._named_encoding, self._encoding = encoding, "utf-8"
        self._is_markup = self._has_records = False
        self._mark: str | None = None
        self._sheet_title: str | None = None
        self._how: dict[str, None] = {}
        self._counts: Counter[str] = Counter()
        self._lines: dict[str, list[int]] = {}
        self.has_told = False  # The summary has been logged.
        self._unread: Generator[Row, None, None] | None = self._read()
        self._sample = list(islice(self._unread, _SAMPLE_ROWS))
        self._layout = layout = self._find_layout()
        self.columns = layout.names if layout.has_header or len(layout.names) > 1 else ()
        self._chose_column = len(self.columns) > 1 and self._sample[0].entries is None
        self.url_columns = tuple(layout.names[n] for n in (*layout.taken, layout.doi) if n is not None)
        self.column = self.columns[layout.taken[0]] if self.columns and len(layout.taken) == 1 else None

    def __iter__(self) -> Iterator[ListedUrl]:
        return (entry for row in self.rows() for entry in row.entries)

    def rows(self) -> Iterator[ListRow]:
        """Give each row below the header, but for blank lines and comments. The first whole pass logs `summary`."""
        rest, self._unread = self._unread, None
        self._counts, self._lines = Counter(), {}
        with closing(rest or self._read()) as source:
            for row in islice(chain(self._sample, source) if rest else source, self._layout.first, None):
                if listed := self._list_row(row, self._layout):
                    yield listed
        if not self.has_told and (self._lines or self._how or self._chose_column):
            _log.warning("%s", self.summary)
        self.has_told = True

    def require_understood(self) -> None:
        """Refuse a file that only happens to hold addresses, such as prose or a format that Saba does not know."""
        layout, rows = self._layout, self._sample[self._layout.first :]
        rows = [row for row in rows if not is_comment(row.cells[0])]
        holding = sum(any(each.url for each in self._entries(row, row.cells)[0]) for row in rows)
        passed = sum(not is_comment(row.cells[0]) for row in self._sample[: layout.first])
        are_few = holding and 2 * holding < len(rows) + max(0, passed - 3)
        if self._is_markup or (are_few and not layout.is_named):
            raise SabaError(
                f"{self.path} is not a list that Saba understands; give a table with a column named URL, "
                "one URL on each line, RIS, BibTeX, CSL JSON, a PDF or a Word file."
            )

    def share_of_addresses(self) -> float:
        """The share of the top rows that start with an address: few in prose, and most in a list."""
        rows = [row for row in self._sample if not is_comment(row.cells[0]) or len(row.cells) > 1]
        rows, taken = rows[self._layout.has_header :], self._layout.taken
        starts = (
            any(_starts_with_address(row.cells[n]) for n in taken if n < len(row.cells)) for row in rows
        )
        return sum(starts) / (len(rows) or 1)

    @property
    def summary(self) -> str:
        """Say in one line how many URLs the last pass over the rows took, and what it passed over."""
        layout, counts, unit = self._layout, self._counts, "page" if self.is_paged else "line"
        parts = [f"{counted(counts['urls'], 'URL')} in {counted(counts['rows'], 'row')}"]
        if self._chose_column:
            parts[0] += f" of the column {layout.labels(layout.taken)}" if self.column else " of all columns"
        if layout.others:
            parts.append(f"the addresses in {layout.labels(layout.others)} are left out (see --column)")
        for kind, remark in _REMARKS.items():
            if lines := self._lines.get(kind):
                where = ", ".join(map(str, dict.fromkeys(lines))) + ", …" * (counts[kind] > len(lines))
                parts.append(
                    f"{remark.format(counted(counts[kind], 'row'))} ({unit}{'s' * (len({*lines}) > 1)} {where})"
                )
        above = self._sample[: layout.first - layout.has_header]
        if titles := sum(not is_comment(row.cells[0]) for row in above):
            parts.append(f"{counted(titles, 'line')} at the top passed over")
        return f"{self.path}: {'; '.join([*parts, *self._how])}"

    def _find_layout(self) -> TableLayout:
        names = tuple(self._sample[0].cells) if self._sample and self._sample[0].entries is not None else ()
        self._has_records = bool(names) and (self.is_paged or (self._wanted or "").lower() not in names)
        if self._has_records:
            return TableLayout(names, True, 1, (names.index("url"),), (), is_named=True)
        return find_layout(self._sample, self._wanted, str(self.path))

    def _entries(self, row: Row, cells: list[str]) -> tuple[tuple[ListedUrl, ...], bool]:
        """A row's addresses, and whether other words stood beside them."""
        layout = self._layout
        if self._has_records and row.entries is not None:
            return row.entries, False
        cells = cells + [""] * (len(layout.names) - len(cells))
        if layout.is_prose:
            return cited_addresses(cells[layout.taken[0]], row.line), False
        read = [read_cell(cells[column], row.line) for column in layout.taken]
        entries = tuple(each for found, _ in read for each in found if len(read) == 1 or each.is_sure)
        if layout.doi is not None and not any(each.url for each in entries):
            entries = cited_addresses(cells[layout.doi], row.line)[:1] or entries
        return entries, any(words for _, words in read)

    def _list_row(self, row: Row, layout: TableLayout) -> ListRow | None:
        cells, width = row.cells, len(layout.names)
        may_be_comment = row.entries is None and (width == 1 or len(cells) < width or layout.taken[0] == 0)
        if may_be_comment and is_comment(cells[0]):
            if "://" in cells[0] and width > 1:
                self._note("comment", row)
            return None
        if row.fault:
            self._note(row.fault, row)
        if len(cells) > width and "".join(cells[width:]).strip():
            self._note("wide", row)
            cells = self._rejoined(cells, layout)
        cells = cells[:width] + [""] * (width - len(cells))
        entries, words = self._entries(row, cells)
        if words:
            self._note("words", row)
        if not all(map(str.isascii, cells)):
            entries = tuple(map(self._doubted, entries))
        urls = sum(entry.url is not None for entry in entries)
        if not urls and re.match(r"\s*(?:#\s|//)", cells[0]):
            return None
        if any(each.doubt for each in entries):
            self._note("doubt", row)
        if (urls != 1 or len(entries) > 1) and row.fault != "broken":
            self._note("none" if urls < len(entries) else "several" if urls else "empty", row)
        if urls and entries[0].is_doi and not self.is_paged:
            self._note("doi", row)
        self._counts["rows"] += 1
        self._counts["urls"] += urls
        return ListRow(row.line, tuple(map(str.strip, cells)) if self.columns else (), entries)

    def _doubted(self, entry: ListedUrl) -> ListedUrl:
        in_doubt = letters_in_doubt(entry.text, self._encoding, self._named_encoding)
        return entry._replace(doubt=ReasonCode.GUESSED_ENCODING) if in_doubt else entry

    def _rejoined(self, cells: list[str], layout: TableLayout) -> list[str]:
        """Mend a row with too many cells, by joining the pieces of the URL, or of the name before it."""
        mark, column, extra = self._mark or " ", layout.taken[0], len(cells) - len(layout.names)
        if column and not read_address(cells[column]).url and read_address(cells[column + extra]).is_sure:
            column -= 1
        elif not re.fullmatch(r"\S+[^/]/\S+", mark.join(cells[column : column + extra + 1]).strip()) or (
            column < len(layout.names) - 1 and not cells[column + 1].startswith(("_", "+", "%"))
        ):
            return cells
        return [*cells[:column], mark.join(cells[column : column + extra + 1]), *cells[column + extra + 1 :]]

    def _note(self, kind: str, row: Row) -> None:
        self._counts[kind] += 1
        if self._counts[kind] <= _LINES_NAMED:
            self._lines.setdefault(kind, []).append(row.line)

    def _read(self) -> Generator[Row, None, None]:
        with open_decompressed(self.path, self._content) as file:
            start = file.peek(SAMPLE_BYTES)
            if self.path.suffix.lower() == ".wacz":
                rows = _wacz_seeds(self.path)
            elif start.startswith(workbooks.MAGICS) or papers.is_paper(start):
                rows = self._packed(file.read(MAX_BYTES))
            elif is_sitemap(start):
                rows = self._sitemap(file.read(MAX_SITEMAP_BYTES + 1))
            else:
                self._encoding = encoding_of(start, self._named_encoding)
                if not (self._named_encoding or self._encoding.startswith("utf")):
                    self._how[f"read as {self._encoding}, which is a guess (see --encoding)"] = None
                top = start.decode(self._encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
                rows = self._text(io.TextIOWrapper(file, self._encoding, "replace"), top)
            filled = (row for row in rows if row.entries is not None or "".join(row.cells).strip(_BLANK))
            for row in mediawiki.with_forward_hosts(filled):
                row.cells[:] = map(without_credentials, row.cells)
                yield row

    def _packed(self, content: bytes) -> Iterator[Row]:
        self.is_paged = papers.is_paper(content)
        if not self.is_paged:
            return self._sheet(content)
        return chain([Row(0, [*papers.COLUMNS], entries=())], papers.paper_rows(content, str(self.path)))

    def _bibliography(self, read: Callable[[str], Iterator[Row]], text: str) -> Iterator[Row]:
        if len(text) == MAX_BIBLIOGRAPHY:
            raise SabaError(
                f"{self.path} is over {MAX_BIBLIOGRAPHY >> 20} MB; export it in parts, into one folder."
            )
        yield Row(0, [*bibliographies.COLUMNS], entries=())
        try:
            yield from read(text)
        except (ValueError, RecursionError) as error:
            raise SabaError(f"{self.path} is cut short or damaged ({error}); export it again.") from error

    def _text(self, file: IO[str], top: str) -> Iterator[Row]:
        def lines() -> Iterator[str]:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise SabaError(f"{self.path}, line {number} is too long; put one URL on each line.")
                yield line

        is_table = bool(_TABLE_NAME.search(self.path.name))
        is_citing = self.path.suffix.lower() in CITATION_SUFFIXES
        if not is_table and (read := bibliographies.bibliography_reader(top, is_citing)):
            return self._bibliography(read, file.read(MAX_BIBLIOGRAPHY))
        if is_citing:
            raise SabaError(f"{self.path} is no {self.path.suffix} file, or holds no record; save it again.")
        if mediawiki.DUMP_MARK.search(top):
            return mediawiki.dump_rows(lines())
        is_json = self.path.suffix.lower() == ".json" and "{" in top
        self.is_text, self._is_markup, rest = True, is_json or bool(_MARKUP.match(top)), lines()
        sample = list(islice(rest, _SAMPLE_ROWS))
        self._mark = None if is_json else find_mark(sample, is_table)
        return split_rows(chain(sample, rest), self._mark)

    def _sheet(self, content: bytes) -> Iterator[Row]:
        sheets = workbooks.read_sheets(content, str(self.path))
        title, mark, column = (self._wanted or "").partition("!")
        if mark and title in sheets:
            self._sheet_title, self._wanted = title, column or None
        holding: dict[str, Iterator[Row]] = {}
        for title, rows in sheets.items():
            if self._sheet_title in (None, title):
                cells = (cell for _, row in rows[:_SAMPLE_ROWS] for cell in row)
                if any(each.is_sure for cell in cells for each in read_cell(cell)[0]):
                    holding[title] = (Row(*row) for row in rows)
        if len(holding) > 1:
            choices = " or ".join(f"--column '{one_line(title, 40)}!'" for title in holding)
            raise SabaError(f"{self.path} has addresses on several sheets; choose one with {choices}.")
        return next(iter(holding.values()), iter(()))

    def _sitemap(self, content: bytes) -> Iterator[Row]:
        if len(content) > MAX_SITEMAP_BYTES:
            raise SabaError(f"{self.path} is over a sitemap's limit of 50 MiB; split it.")
        sitemap = read_sitemap(content)
        self.is_sitemap_index = sitemap.format == "sitemapindex"
        if sitemap.problem:
            self._how[sitemap.problem] = None
        line, position = 1, 0
        for url in sitemap.urls:
            if (found := content.find(url.partition("&")[0].encode(), position, position + 2**14)) >= 0:
                line, position = line + content.count(b"\n", position, found), found + 1
            yield Row(line, [url.replace(" ", "%20")])


def _starts_with_address(cell: str) -> bool:
    words = _BULLET.sub("", cell.strip(WRAPPING)).split()[:1]
    return any("://" in word or read_address(word).is_sure for word in words)


def _wacz_seeds(path: Path) -> Iterator[Row]:
    from saba.formats.warc.wacz import seed_urls

    try:
        with zipfile.ZipFile(path) as bundle:
            yield from (Row(line, [url.replace(" ", "%20")]) for line, url in seed_urls(bundle))
    except zipfile.BadZipFile as error:
        raise SabaError(f"{path} is cut short or is no WACZ ({error}); copy it again.") from error
