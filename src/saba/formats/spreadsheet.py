"""CSV in which text from the web stays text: a spreadsheet runs none of its cells as a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import IO

# Spreadsheets skip leading spaces and controls, and some take the full-width signs too.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# Where the list separator is a semicolon or a tab, a cell can begin in the middle of ours.
_INNER_FORMULA = re.compile(r"""([;\t\r\n][ "]*)(?=[=+\-@])""")
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def safe_cell(value: object) -> object:
    """Text that could be taken for a formula gains an apostrophe. Numbers stay numbers."""
    if isinstance(value, str):
        text = _INNER_FORMULA.sub(r"\1'", _UNWRITABLE.sub("", value))
        return f"'{text}" if _FORMULA.match(text) else text
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, datetime):
        moment = value.astimezone(UTC) if value.tzinfo else value
        return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
    return value


def write_csv(
    file: IO[str], header: Sequence[str], rows: Iterable[Iterable[object]], *, mark: bool = False
) -> int:
    """Write a table to a file opened with `newline=""`, and count its rows. None is an empty cell.

    `mark` adds the byte-order mark without which Excel misreads UTF-8: right for a file, not for a pipe.
    """
    if mark:
        file.write("\ufeff")
    writer = csv.writer(file)
    writer.writerow(map(safe_cell, header))
    count = 0
    for row in rows:
        writer.writerow(map(safe_cell, row))
        count += 1
    return count
