"""Finds which row of a table is its header, and which column holds its URLs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from saba.formats.lists.addresses import WRAPPING, ListedUrl, cited_addresses, read_cell
from saba.formats.lists.csv_rows import Row, is_comment
from saba.records.rows import SabaError
from saba.web.text.spelling import fold, one_line
from saba.web.urls.normal import host_of

EVERY_COLUMN = "*"

_URL_WORDS = (
    r"(?:url|uri|link|href|seed|web ?site|web ?page|home ?page|web|site|domain|host|address"
    r"|نشانی|[آا]درس|لینک|پیوند|وب\W?سایت|وبگاه|سایت|دامنه|сайт|адрес|ссылка)s?"
)
# "Website URL" says no more than that it holds the URLs; "LinkedIn URL" does.
_PLAIN_NAME = re.compile(rf"{_URL_WORDS}(?:[\W_]?{_URL_WORDS})?")
_SOME_NAME = re.compile(_URL_WORDS)
_DOI_NAME = re.compile("doi|di")
_REFERENCES_NAME = re.compile("(?:cited )?references?|cr|bibliography|منابع|مراجع")
_OTHER_SCHEME = re.compile(r"://|^\s*(?:mailto|urn|tel|file|isbn):", re.IGNORECASE)


class AmbiguousColumnError(SabaError):
    """Several columns hold addresses, and none is plainly the one."""

    def __init__(self, name: str, labels: str) -> None:
        super().__init__(
            f"{name} has addresses in the columns {labels}; choose one with --column, or all with --column '*'."
        )
        self.labels = labels


class TableLayout(NamedTuple):
    names: tuple[str, ...]  # One for each column, all different.
    has_header: bool
    first: int  # The place in the sample of the first row of data.
    taken: tuple[int, ...]
    others: tuple[int, ...]  # Columns with addresses that are not taken.
    doi: int | None = None  # The column that stands in where the taken one is empty.
    is_prose: bool = False  # The taken column holds lists of references.
    is_named: bool = False  # The user or the header says that it holds addresses.

    def labels(self, columns: Sequence[int]) -> str:
        *most, last = (f"«{one_line(self.names[n], 40)}»" if self.has_header else str(n + 1) for n in columns)
        return f"{', '.join(most)} and {last}" if most else last


def find_layout(sample: Sequence[Row], wanted: str | None, name: str) -> TableLayout:
    """Find the header and the column to take in a table's first rows. `wanted` is a name, or a number from 1."""
    leads = [[_leading_entry(cell) for cell in row.cells] for row in sample]
    sure = any(entry and entry.is_sure for row in leads for entry in row)
    leads = [[entry if entry and (entry.is_sure or not sure) else None for entry in row] for row in leads]
    start = next((n for n, row in enumerate(sample) if any(leads[n]) or _has_other_scheme(row)), len(sample))
    width = max((len(row.cells) for row in sample[start:] or sample if not _is_remark(row)), default=1)
    header = _header(sample[:start], width, wanted)
    first = header + 1 if header is not None else 0 if width > 1 and not start else start
    cells = sample[header].cells if header is not None else []
    names = _names(cells, len(cells) if len(cells) > 1 else width)
    layout = TableLayout(names, header is not None, first, (), ())

    found = [[row[n] if n < len(row) else None for row in leads[first:]] for n in range(len(names))]
    plain = [n for n, cell in enumerate(cells) if _PLAIN_NAME.fullmatch(_folded(cell))]
    holding = [n for n, column in enumerate(found) if any(column)]
    candidates = [
        n for n in holding if n in plain or 2 * sum(map(bool, found[n])) >= _filled(sample[first:], n)
    ]
    folded = [*map(_folded, cells)]
    dois = [n for n, cell in enumerate(folded) if _DOI_NAME.fullmatch(cell)]
    references = [n for n, cell in enumerate(folded) if _REFERENCES_NAME.fullmatch(cell)]
    if wanted is not None and wanted != EVERY_COLUMN:
        taken = [_named(layout, wanted, name)]
    elif not wanted and (exported := _exported_column(folded, sample[first:], references, dois)) is not None:
        taken = [exported]
    elif wanted or (header is None and len(holding) > 1 and _all_addresses(sample[first:], leads[first:])):
        taken = list(range(len(names)))
    else:
        choices = candidates or holding or plain[:1] or [0]
        choices = [n for n in choices if not any(_only_hosts_of(found[n], found[m]) for m in choices)]
        taken = [n for n in choices if n in plain] or sorted(
            {*choices, *(n for n in plain if not _filled(sample[first:], n))}
        )
        if len(taken) > 1:
            raise AmbiguousColumnError(name, layout.labels(taken))
    only = taken[0] if len(taken) == 1 else -1
    doi = dois[0] if dois and only in plain and not wanted else None
    is_named = bool(wanted) or any(
        n in (*dois, *references) or _SOME_NAME.search(names[n].lower()) for n in taken
    )
    others = tuple(sorted({*holding} - {*taken} - {doi}))
    return TableLayout(
        names, layout.has_header, first, tuple(taken), others, doi, only in references, is_named
    )


def _exported_column(
    names: list[str], rows: Sequence[Row], references: list[int], dois: list[int]
) -> int | None:
    """The column of citations in a table from a database of papers, whose links lead to the database itself."""
    is_dated = {"source title", "year"} <= {*names}
    if {"eid", "link"} <= {*names} or (is_dated and {"eid", "link", "references"} & {*names}):  # Scopus
        cited = [
            n for n in references if any(cited_addresses(" ".join(row.cells[n : n + 1])) for row in rows)
        ]
        return next(iter([*cited, *dois]), None)
    if "el_to" in names:
        return names.index("el_to")
    is_web_of_science = {"pt", "so"} <= {*names} or "ut (unique wos id)" in names
    named = (n for n, name in enumerate(names) if _SOME_NAME.search(name) and "address" not in name)
    return dois[0] if dois and (is_web_of_science or not any(_filled(rows, n) for n in named)) else None


def _leading_entry(cell: str) -> ListedUrl | None:
    if is_comment(cell) or ("." not in cell and ":" not in cell):
        return None
    entries, beside = read_cell(cell)
    # A host among other words is as likely part of a title or a firm's name.
    likely = (each for each in entries if not (beside and each.bare) or each.text == cell.split()[0])
    return next((each for each in likely if each.url), None)


def _has_other_scheme(row: Row) -> bool:
    return not is_comment(row.cells[0]) and any(map(_OTHER_SCHEME.search, row.cells))


def _is_remark(row: Row) -> bool:
    return is_comment(row.cells[0]) and not any(map(_leading_entry, row.cells[1:]))


def _folded(cell: str) -> str:
    return " ".join(fold(cell.strip(WRAPPING).removeprefix("#")).split())


def _header(above: Sequence[Row], width: int, wanted: str | None) -> int | None:
    """Find the header among the rows above the first address, which may also be titles or data."""

    def likeness(place: int) -> tuple[bool, bool, bool, int]:
        cells = [_folded(cell) for cell in above[place].cells if cell.strip(WRAPPING)]
        named = any(len(cell) < 40 and _SOME_NAME.search(cell) for cell in cells) and 2 * len(cells) > width
        plain = any(map(_PLAIN_NAME.fullmatch, cells)) and 2 * len(cells) >= width
        return wanted is not None and _folded(wanted) in cells, plain, named, len(cells)

    best = max(range(len(above)), key=likeness, default=None)
    if best is None:
        return None
    asked, plain, named, filled = likeness(best)
    is_header = asked or plain or (width > 1 and (named or (filled > 1 and not _is_remark(above[best]))))
    return best if is_header else None


def _names(header: Sequence[str], width: int) -> tuple[str, ...]:
    names: dict[str, str] = {}
    for number in range(1, width + 1):
        name = " ".join(header[number - 1].strip(WRAPPING).split()) if number <= len(header) else ""
        name = name or f"column{number}"
        while name.casefold() in names:
            name = f"{name}_{number}"
        names[name.casefold()] = name
    return tuple(names.values())


def _named(layout: TableLayout, wanted: str, name: str) -> int:
    folded = [_folded(each) for each in layout.names]
    if _folded(wanted) in folded:
        return folded.index(_folded(wanted))
    if wanted.isdecimal() and len(wanted) < 9 and 1 <= int(wanted) <= len(folded):
        return int(wanted) - 1
    choices = layout.labels(range(min(len(folded), 30)))
    raise SabaError(f"{name} has no column «{one_line(wanted, 40)}»; give --column one of {choices}.")


def _filled(rows: Sequence[Row], column: int) -> int:
    return sum(column < len(row.cells) and bool(row.cells[column].strip(WRAPPING)) for row in rows)


def _all_addresses(rows: Sequence[Row], leads: Sequence[Sequence[ListedUrl | None]]) -> bool:
    return all(
        entry or not cell.strip()
        for row, entries in zip(rows, leads, strict=True)
        for cell, entry in zip(row.cells, entries, strict=True)
    )


def _only_hosts_of(hosts: Sequence[ListedUrl | None], urls: Sequence[ListedUrl | None]) -> bool:
    """Whether one column merely repeats the sites of another."""
    pairs = [(host, url) for host, url in zip(hosts, urls, strict=True) if host]
    return bool(pairs) and all(
        url and not url.bare and f".{host_of(url.url or '')}".endswith(f".{host.text.lower()}")
        for host, url in pairs
    )
