"""Writes CSV: the whole report as one long table, or one table as it is shown. Keys and numbers are not translated."""

import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from saba.census.document import Cell, Column, Section, Table, Text, Web
from saba.collection.derived.citations import OUR_COLUMNS, apart_from
from saba.collection.derived.tables import Tables
from saba.collection.survey_parts import ListLayout
from saba.formats.atomic import replacing
from saba.formats.tables import write_csv
from saba.records.reasons import Reason, english
from saba.web.urls.redaction import row_without_keys

_HEADER = (
    "section",
    "table",
    "collection",
    "period",
    "row",
    "column",
    "value",
    "percent",
    "low",
    "high",
    "total",
)
_SHARE = ("count", "percent", "low", "high")


def render(sections: Sequence[Section]) -> str:
    return _written(_HEADER, _long_rows(sections))


def one_table(table: Table) -> str:
    header = [name for column in table.columns for name in column_names(column)]
    rows = (
        [value for cell, column in zip(row, table.columns, strict=True) for value in _fields(cell, column)]
        for row in table.rows
    )
    return _written(header, rows)


def write_citations(tables: Tables, columns: ListLayout, path: Path) -> None:
    """Write a survey's list back out: its own columns as they were, less the keys in URLs, then Saba's."""
    tables.need("citations")
    header = [*columns.columns, *apart_from(OUR_COLUMNS, columns.columns, "saba_")]
    times = ", ".join(
        f"strftime({name}, '%Y-%m-%dT%H:%M:%SZ') AS {name}" for name in ("checked_at", "archived_at")
    )
    rows = map(row_without_keys, tables.stream(f"SELECT * REPLACE ({times}) FROM citations"))
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
        write_csv(file, header, rows, mark=True)


def column_names(column: Column) -> list[str]:
    prefix = (
        " ".join(filter(None, (column.web.name, column.web.period, column.web.basis))) if column.web else ""
    )
    return [
        f"{prefix} {name}".strip()
        for name in (_SHARE if column.kind == "share" else [column.title or column.key])
    ]


def raw(cell: Any) -> Any:
    if isinstance(cell, Text):
        # A phrase about a number is that number.
        return cell.values.get("number", cell.key.rpartition(".")[2])
    value = cell.value if isinstance(cell, Cell) else cell
    if isinstance(value, Reason):
        return english(value)
    if isinstance(value, list):
        return " ".join(each if isinstance(each, str) else f"[-{each[1]}-] {{+{each[2]}+}}" for each in value)
    return value


def _fields(cell: Any, column: Column) -> list[Any]:
    value = raw(cell)
    if column.kind == "terms":
        return ["; ".join(f"{term}: {weight}" for term, weight in value.items())]
    return [value and value[name] for name in _SHARE] if column.kind == "share" else [_single(value)]


def _single(value: Any) -> Any:
    """A cell as one value: for a share, its percentage."""
    return value["percent"] if isinstance(value, dict) else value


def _long_rows(sections: Sequence[Section]) -> Iterator[list[Any]]:
    for section in sections:
        for table in (block for block in section.blocks if isinstance(block, Table)):
            totals = table.totals or [None] * (len(table.columns) - 1)
            for name, *cells in table.rows:
                for cell, column, total in zip(cells, table.columns[1:], totals, strict=True):
                    web = column.web or table.about or Web("", {})
                    key = "count" if column.key == "share" else column.key
                    name_of_table = " ".join(
                        filter(None, (column.table or table.key, table.columns[0].title))
                    )
                    values = [*_fields(cell, column), None, None, None][:4]
                    yield [section.key, name_of_table, web.name, web.period, raw(name), key, *values, total]


def _written(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    file = io.StringIO(newline="")
    write_csv(file, header, rows)
    return file.getvalue()
