"""Reads the sheets of Excel and OpenDocument files, as text, with the addresses that their cells link to."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any
from xml.etree.ElementTree import Element, fromstring

from saba.formats.lists.addresses import has_scheme, read_address, read_cell
from saba.formats.lists.limited import ZIP_MAGIC, UnreadableError, read_within_limits
from saba.records.rows import SabaError

MAGICS = (ZIP_MAGIC, b"\xd0\xcf\x11\xe0")

Sheets = dict[str, list[tuple[int, list[str]]]]
_Link = tuple[slice, slice, str]  # Rows and columns, from 0, and the address that they link to.

_FORMULA = re.compile(r'HYPERLINK\(\s*"((?:[^"]|"")*+)"\s*[,;)]', re.IGNORECASE)


def read_sheets(content: bytes, name: str) -> Sheets:
    """The rows of each visible sheet that are not empty, with their numbers."""
    try:
        return read_within_limits(_sheets, content, Sheets)
    except UnreadableError as error:
        raise SabaError(
            f"{name} cannot be read as a spreadsheet: it {error}. If it is one, clear any cell that lies far from "
            "the rest (Ctrl+End goes there), or save it as CSV; save a Word file as .docx."
        ) from error


def _sheets(content: bytes) -> Sheets:
    import python_calamine as calamine

    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    bundle = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(ZIP_MAGIC) else None
    is_xlsx = bundle is not None and "xl/workbook.xml" in bundle.namelist()
    is_ods = bundle is not None and not is_xlsx and "content.xml" in bundle.namelist()
    ods_content = fromstring(bundle.read("content.xml")) if bundle and is_ods else None
    sheets: Sheets = {}
    for each in book.sheets_metadata:
        if each.visible != calamine.SheetVisibleEnum.Visible or each.typ != calamine.SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(each.name, load_merged_cells=False, load_hyperlinks=is_xlsx)
        rows = [[*map(_as_text, row)] for row in sheet.to_python(skip_empty_area=False)]
        links: list[_Link] = []
        if bundle and is_xlsx:
            links = [*_xlsx_links(sheet)]
            for down, across, target in _xlsx_formulas(bundle, each.name):
                # A program that writes a formula seldom stores its result, so the cell may be missing.
                rows += ([] for _ in range(len(rows), down + 1))
                rows[down] += [""] * (across + 1 - len(rows[down]))
                rows[down][across] = _with_link(rows[down][across] or target, target)
        elif ods_content is not None:
            links = [*_ods_links(ods_content, each.name)]
        for lines, columns, target in links:
            for row in rows[lines]:
                row[columns] = (_with_link(text, target) for text in row[columns])
        filled = [(number, row) for number, row in enumerate(rows, 1) if any(row)]
        first = min((next(n for n, cell in enumerate(row) if cell) for _, row in filled), default=0)
        sheets[each.name] = [(number, row[first:]) for number, row in filled]
    return sheets


def _with_link(text: str, target: str) -> str:
    """Puts a link's address below its cell's text. A URL in the text wins: an edited cell keeps its old link."""
    is_whole = "…" not in text and not text.endswith("...")
    shown = [each for each in read_cell(text)[0] if each.url]
    if not (text and has_scheme(target)) or (is_whole and any(not each.bare for each in shown)):
        return text
    address = target.replace(" ", "%20")
    return address if read_address(text).url or not is_whole else f"{text}\n{address}"


def _xlsx_links(sheet: Any) -> Iterator[_Link]:
    for link in sheet.hyperlinks:
        (top, left), (bottom, right) = link.range
        target = f"{link.target}#{link.location}" if link.location else link.target or ""
        yield slice(top, bottom + 1), slice(left, right + 1), target


def _xlsx_formulas(bundle: zipfile.ZipFile, name: str) -> Iterator[tuple[int, int, str]]:
    """The row, column and address of each `HYPERLINK` formula that spells one out. The library gives none."""
    sheets = fromstring(bundle.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    key = next(_attribute(each, "id") for each in sheets if each.get("name") == name)
    relations = fromstring(bundle.read("xl/_rels/workbook.xml.rels"))
    path = next(each.get("Target", "") for each in relations if each.get("Id") == key)
    part = bundle.read(path[1:] if path.startswith("/") else f"xl/{path}")
    for cell in fromstring(part).iterfind(".//{*}c[@r]") if b"HYPERLINK(" in part.upper() else ():
        if found := _FORMULA.search(cell.findtext("{*}f", "")):
            letters, number = re.findall(r"[A-Z]+|\d+", cell.attrib["r"])
            column = sum((ord(each) - ord("@")) * 26**place for place, each in enumerate(reversed(letters)))
            yield int(number) - 1, column - 1, found[1].replace('""', '"')


def _ods_links(content: Element, name: str) -> Iterator[_Link]:
    """The links and `HYPERLINK` formulas of an OpenDocument sheet, which the library does not give."""
    tables = content.iterfind(".//{*}table")
    rows = slice(0)
    for row in next(each for each in tables if _attribute(each, "name") == name).iterfind(".//{*}table-row"):
        rows = slice(rows.stop, rows.stop + int(_attribute(row, "number-rows-repeated") or 1))
        columns = slice(0)
        for cell in row:
            columns = slice(
                columns.stop, columns.stop + int(_attribute(cell, "number-columns-repeated") or 1)
            )
            yield from ((rows, columns, _attribute(each, "href")) for each in cell.iterfind("{*}p//{*}a"))
            if found := _FORMULA.search(_attribute(cell, "formula")):
                yield rows, columns, found[1].replace('""', '"')


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")


def _as_text(value: Any) -> str:
    """Write a cell as it is shown: a whole number without `.0`, and a date without a time of midnight."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)
