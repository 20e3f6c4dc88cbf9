"""A query's rows as aligned text, JSON Lines or CSV."""

import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain, islice
from numbers import Number
from typing import IO, Any

import msgspec

from saba.formats.spreadsheet import write_csv
from saba.web.text import one_line

_ROWS_MEASURED = 1000
_WIDEST_COLUMN = 80


def write_rows(file: IO[str], columns: list[str], rows: Iterator[tuple[Any, ...]], format_: str) -> None:
    if format_ == "csv":
        write_csv(file, columns, rows)
    elif format_ == "jsonl":
        encode = msgspec.json.Encoder(enc_hook=str, decimal_format="number").encode
        for row in rows:
            line = encode(dict(zip(columns, map(_in_utc, row), strict=True))).decode()
            # These are legal in JSON, but some readers take them for the end of a line.
            file.write(
                line.translate({code: f"\\u{code:04x}" for code in (0x85, 0x9B, 0x2028, 0x2029)}) + "\n"
            )
    else:
        _write_text(file, columns, rows)


def _in_utc(value: object) -> object:
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) and value.tzinfo is None else value


def _write_text(file: IO[str], columns: list[str], rows: Iterator[tuple[Any, ...]]) -> None:
    first = list(islice(rows, _ROWS_MEASURED))
    widths = [
        min(_WIDEST_COLUMN, max(_width(_cell(value)) for value in column))
        for column in zip(columns, *first, strict=True)
    ]
    for row in chain([columns, ["-" * width for width in widths]], first, rows):
        cells = []
        for value, width in zip(row, widths, strict=True):
            text = _cell(value)
            padding = " " * (width - _width(text))
            cells.append(padding + text if isinstance(value, Number) else text + padding)
        file.write("  ".join(cells).rstrip() + "\n")


def _cell(value: object) -> str:
    return "NULL" if value is None else one_line(str(value), 10_000)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    shown = (each for each in text if unicodedata.category(each) not in ("Mn", "Cf"))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in shown)
