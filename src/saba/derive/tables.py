"""A collection's rows and all that follows from them, as tables in DuckDB.

`need(name)` makes a table ready. Each is built by the `build` function in the module of its name, which
returns a query. The result is kept as Parquet: in the collection by its coordinator, else in a temporary
folder, so that reading changes nothing. A module with `STORED = False` gives a view instead.
"""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import duckdb
import msgspec

from saba.collection import layout
from saba.collection.reader import Collection
from saba.collection.schema import BULKY_COLUMNS, NOTE_COLUMNS, VISIT_COLUMNS
from saba.records import SabaError

# Raise it when a change gives other results from the same rows.
DERIVATION = 1

_MEMORY_MB, _MOST_MEMORY_MB, _BYTES_PER_PAGE = 1200, 3000, 400
_LOG_MEMORY_MB, _BYTES_PER_LINE = 500, 60

# Up to so many visits, threads and files cost more than they save: tables stay in memory, and only the two
# that other commands start from are kept.
SMALL = 10_000
_ALWAYS_KEPT = ("judged", "pages")
# Each thread needs its own part of the memory limit.
_MOST_THREADS = 4

PUBLIC_VIEWS = (
    "visits",
    "pages",
    "skipped",
    "links",
    "sites",
    "ranks",
    "freshness",
    "deaths",
    "missing",
    "notes",
)

# These are about single rows or a page's whole history, and hold for any period.
_TIMELESS = (
    "originals",
    "look_alikes",
    "repeated",
    "versions",
    "comparisons",
    "decay",
    "intervals",
    "rates",
    "lives",
)

_NUMBERS = itertools.count()

_SLIM = ", ".join(
    f"rows.{name}" for name in VISIT_COLUMNS if name not in (*BULKY_COLUMNS, "verdict", "reason")
)
# Name: (the tables that it reads, its query). These are cheap enough not to be stored.
_VIEWS = {
    "visits": (
        ("judged",),
        f"""SELECT {_SLIM}, coalesce(judged.verdict, rows.verdict) AS verdict,
                   coalesce(judged.reason, rows.reason) AS reason, rows.verdict AS page_verdict
            FROM rows LEFT JOIN judged USING (id)""",
    ),
    "links": (
        ("latest",),
        """SELECT latest.url AS source, unnest(link_targets) AS target, unnest(link_texts) AS text,
                  unnest(link_kinds) AS kind, latest.id AS source_id
           FROM rows JOIN latest ON latest.content_id = rows.id AND latest.role = 'page'""",
    ),
    "skipped": (
        (),
        """SELECT url, arg_max(cause, time) AS cause, any_value(site) AS site, arg_max(detail, time) AS detail
           FROM notes ANTI JOIN (SELECT url FROM rows WHERE role = 'page') USING (url)
           WHERE kind = 'skipped' GROUP BY url""",
    ),
}


def literal(text: object) -> str:
    """A string as SQL, for the places that take no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def _read_parquet(paths: list[Path]) -> str:
    # DuckDB reads a path as a glob.
    names = (literal(str(path).translate({ord(mark): f"[{mark}]" for mark in "[*?"})) for path in paths)
    return f"read_parquet([{', '.join(names)}], union_by_name = true, hive_partitioning = false)"


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "memory_limit": f"{_MEMORY_MB}MB",
        "preserve_insertion_order": False,
        "threads": 1,
        "temp_directory": str(scratch / "spill"),
    }
    connection = duckdb.connect(config=settings)
    connection.execute("SET enable_progress_bar = false; SET GLOBAL parquet_metadata_cache = true")
    return connection


class Tables:
    """`rows` (as stored, with page-alone verdicts) and `notes` are always there.

    Only the collection's coordinator may pass `keep`. With `beside`, the tables share another's connection,
    in a schema of their own.
    """

    def __init__(self, collection: Collection, *, keep: bool = False, beside: "Tables | None" = None) -> None:
        self.collection = collection
        self.scratch = Path(tempfile.mkdtemp(prefix="saba-"))
        self.connection: duckdb.DuckDBPyConnection = (
            beside.connection.cursor() if beside else connect(self.scratch)
        )
        self.schema = f"collection_{next(_NUMBERS)}"
        self._session = f"SET enable_progress_bar = false; SET schema = {literal(self.schema)}"
        self._kept = collection.folder / layout.DERIVED / f"{DERIVATION}-{collection.visit_count}"
        self.keep = keep
        self.small = collection.visit_count <= SMALL
        self._ready = {"rows", "notes"}
        self._lent: list[str] = []
        self._whole: Tables | None = None
        self.period: tuple[datetime, datetime] | None = None
        try:
            if keep:
                self._drop_stale()
            if not self.small:
                self.connection.execute(f"SET threads = {min(os.cpu_count() or 1, _MOST_THREADS)}")
            self.connection.execute(f"CREATE SCHEMA {self.schema}; {self._session}")
            stored = self._open_parts("rows", "visits", VISIT_COLUMNS)
            if "link_kinds" in stored:
                self.connection.execute(f"SET memory_limit = '{_MEMORY_MB}MB'")
            elif beside is None:
                # DuckDB fills whatever it may, and rows from logs need little.
                lean = min(max(_LOG_MEMORY_MB, collection.visit_count * _BYTES_PER_LINE // 10**6), _MEMORY_MB)
                self.connection.execute(f"SET memory_limit = '{lean}MB'")
            self._open_parts("notes", "notes", NOTE_COLUMNS)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.close()
        if isinstance(error, duckdb.IOException):
            raise SabaError(f"{str(error).splitlines()[0]}; check the disk and try again.") from error

    def close(self) -> None:
        if self._whole is not None:
            with suppress(duckdb.Error):
                self.connection.execute(f"DROP SCHEMA {self.schema} CASCADE")
        self.connection.close()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def during(self, start: datetime, end: datetime) -> "Tables":
        """The tables in which a page is a URL's last visit from `start` to just before `end`."""
        part = Tables(self.collection, beside=self)
        part._whole, part.period = self, (start, end)
        return part

    @property
    def in_period(self) -> str:
        """A condition on the column `time`."""
        return "time >= '{}' AND time < '{}'".format(*self.period) if self.period else "true"

    def need(self, *names: str) -> None:
        for name in names:
            if name not in self._ready:
                self._make(name)
                self._ready.add(name)

    def fetch(self, query: str, parameters: object = None) -> list[tuple[Any, ...]]:
        return self.connection.execute(query, parameters).fetchall()

    def arrays(self, query: str) -> dict[str, Any]:
        """A query's columns, none with a null, as NumPy arrays."""
        return dict(self.connection.execute(query).fetchnumpy())

    def lend(self, name: str, columns: dict[str, Any]) -> None:
        """Make NumPy arrays a table for the query that a `build` function returns, and no longer."""
        self.connection.register(name, columns)
        self._lent.append(name)

    def stream(self, query: str, parameters: object = None) -> Iterator[tuple[Any, ...]]:
        """A query's rows, a few at a time, on a connection of its own that sees no temporary table."""
        with self.connection.cursor() as cursor:
            cursor.execute(self._session).execute(query, parameters)
            while rows := cursor.fetchmany(2048):
                yield from rows

    def stream_here(self, query: str) -> Iterator[tuple[Any, ...]]:
        """Like `stream`, but it sees temporary tables, and no other query may run until it ends."""
        result = self.connection.execute(query)
        while rows := result.fetchmany(2048):
            yield from rows

    def spool(self, columns: dict[str, str], rows: Iterable[tuple[Any, ...]]) -> str:
        """A query for rows made in Python. They pass through a file, so memory stays flat."""
        encode = msgspec.json.Encoder().encode
        with tempfile.NamedTemporaryFile(dir=self.scratch, suffix=".jsonl", delete=False) as file:
            file.writelines(encode(dict(zip(columns, row, strict=True))) + b"\n" for row in rows)
        return f"FROM read_json({literal(file.name)}, format = 'newline_delimited', columns = {columns})"

    def _make(self, name: str) -> None:
        kept = self._kept / f"{name}.parquet"
        if name in _VIEWS:
            reads, query = _VIEWS[name]
            self.need(*reads)
        elif self._whole is not None and name in _TIMELESS:
            self._whole.need(name)
            query = f"FROM {self._whole.schema}.{name}"
        elif self.period is None and kept.exists():
            query = f"FROM {_read_parquet([kept])}"
        else:
            module = import_module(f"saba.derive.{name}")
            query = module.build(self)
            if getattr(module, "STORED", True):
                with self._streaming() if getattr(module, "JOINS_AS_WRITTEN", False) else nullcontext():
                    self._store(name, query, kept if self.keep else self.scratch / kept.name)
                return
        self.connection.execute(f"CREATE VIEW {name} AS {query}")

    @contextmanager
    def _streaming(self) -> Iterator[None]:
        """Join in the order written, with room to hold the right-hand tables, so that the left is read once."""
        room = min(max(_MEMORY_MB, self.collection.visit_count * _BYTES_PER_PAGE // 10**6), _MOST_MEMORY_MB)
        settings = "SET disabled_optimizers = '{}'; SET memory_limit = '{}MB'"
        self.connection.execute(settings.format("join_order, build_side_probe_side", room))
        try:
            yield
        finally:
            self.connection.execute(settings.format("", _MEMORY_MB))

    def _store(self, name: str, query: str, path: Path) -> None:
        if self.small:
            self.connection.execute(f"CREATE TABLE {name} AS {query}")
            if self.keep and name in _ALWAYS_KEPT:
                self._write(f"FROM {name}", path)
        else:
            self._write(query, path)
            self.connection.execute(f"CREATE VIEW {name} AS FROM {_read_parquet([path])}")
        while self._lent:
            self.connection.unregister(self._lent.pop())

    def _write(self, query: str, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = layout.draft_of(path)
        try:
            self.connection.execute(
                f"COPY ({query}) TO {literal(draft)} (FORMAT parquet, ROW_GROUP_SIZE 65536)"
            )
            (layout.put_in_place if self.keep else Path.replace)(draft, path)
        finally:
            draft.unlink(missing_ok=True)

    def _drop_stale(self) -> None:
        for folder in self._kept.parent.glob("*-*"):
            if folder != self._kept:
                shutil.rmtree(folder, ignore_errors=True)

    def _open_parts(self, view: str, kind: str, columns: dict[str, str]) -> set[str]:
        """Gives the columns that the parts hold."""
        paths = self.collection.paths(kind)
        source, present = "(SELECT 1 WHERE false)", set()
        try:
            if paths:
                source = _read_parquet(paths)
                present = {row[0] for row in self.fetch(f"DESCRIBE FROM {source}")}
            selected = (
                f"{name if name in present else 'NULL'}::{sql} AS {name}" for name, sql in columns.items()
            )
            # The coordinator goes on to a report, which reads the rows many times.
            form = "TABLE" if self.keep and self.small else "VIEW"
            self.connection.execute(f"CREATE {form} {view} AS SELECT {', '.join(selected)} FROM {source}")
        except duckdb.Error as error:
            cause = str(error).splitlines()[0]
            raise SabaError(
                f"A part of {self.collection.folder} is damaged ({cause}); restore it."
            ) from error
        return present
