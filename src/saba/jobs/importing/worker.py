"""An import's task: it turns one split into rows, and parses the pages itself under the kernel's limits.

If a page kills its process, the split is sent again as `careful`, and a child then names that page.
"""

import gc
import re
import tempfile
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import lru_cache, partial
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from saba.collection.parts import write_visits
from saba.collection.remote import incoming
from saba.engine.limits import MEMORY_PER_ITEM, limited, set_cpu_deadline
from saba.engine.supervisor import Lost, Supervised
from saba.engine.tasks import Engine, TaskLost
from saba.formats.containers import open_location
from saba.formats.remote import is_remote, storage_errors
from saba.jobs.importing.archive_rows import Analyse, ArchiveRows, ArchiveSplitReader, read_records
from saba.jobs.importing.log_splits import LogSplitReader
from saba.jobs.importing.splits import ARCHIVES, Source, Split, SplitResult
from saba.records.rows import Capture, Role, SabaError, Visit
from saba.verdict.analysis import (
    Analyser,
    AnalysisSettings,
    describe,
    describe_lost,
    has_text,
    supervised_analyser,
)
from saba.web.http.headers import FILE_TYPES
from saba.web.urls.domains import domain_of

_ROOM_FOR_ROWS = 2**27

Waiting = Callable[[], SplitResult]
SplitRows = tuple[SplitResult, list[Visit]]


def start_split(engine: Engine, settings: AnalysisSettings, split: Split) -> Waiting:
    """Submits a split, and gives the function that waits for its result."""
    future = engine.submit(read_split, settings, split)

    def wait() -> SplitResult:
        with suppress(TaskLost):
            return future.result()
        try:
            return engine.submit(read_split, settings, msgspec.structs.replace(split, careful=True)).result()
        except TaskLost as loss:
            raise SabaError(
                f"A worker failed twice on {split.source.name} from position {split.start} ({loss}); "
                "check the machine's memory, and run the same command again."
            ) from loss

    return wait


def read_split(settings: AnalysisSettings, split: Split) -> SplitResult:
    """Reads a split, as a task. Where it can, it puts the rows straight into the collection's store."""
    result = _warm_reader(settings)(split)
    if split.drop and result.rows and result.table and incoming.is_reachable(split.drop):
        # A task may run twice, so each run has a name of its own.
        name = f"{uuid.uuid4().hex}.parquet"
        with tempfile.TemporaryDirectory(prefix="saba-") as folder:
            Path(folder, name).write_bytes(result.table)
            incoming.put(split.drop, name, Path(folder, name))
        result.table, result.dropped = b"", f"{split.drop}/{name}"
    return result


class SplitReader:
    """Reads splits, and keeps its last file open and its model loaded from one task to the next."""

    def __init__(self, settings: AnalysisSettings) -> None:
        self._settings = settings
        self._analysers: dict[AnalysisSettings, Analyser] = {}
        self._open: tuple[Source, ArchiveSplitReader | LogSplitReader] | None = None
        self._files = ExitStack()

    def __call__(self, split: Split) -> SplitResult:
        # Rows hold no cycles, and looking for some among them is a waste.
        gc.disable()
        location = split.source.location
        try:
            with storage_errors(location) if is_remote(location) else ExitStack():
                result, visits = self._read(split)
            if split.sites_only:
                result.sites, result.table, visits = _sites_of(result, visits), b"", []
            if visits:
                with tempfile.TemporaryDirectory(prefix="saba-") as folder:
                    write_visits(Path(folder, "part"), visits, split.part)
                    result.table = Path(folder, "part").read_bytes()
        except (SabaError, OSError) as error:
            self._open = None
            if isinstance(error, SabaError):
                raise
            way_out = "check that every worker can read it, and run the same command again"
            raise SabaError(f"{location} cannot be imported ({error}); {way_out}.") from error
        finally:
            gc.enable()
        result.rows += len(visits) + len(result.copies)
        return result

    def _read(self, split: Split) -> SplitRows:
        if split.records is not None:
            return self._analysing(read_records, split)
        reader = self._reader(split.source)
        if isinstance(reader, LogSplitReader):
            return reader.read(split, _describe)
        return self._analysing(self._read_archives, split)

    def _read_archives(self, split: Split, analyse: Analyse) -> SplitRows:
        """Reads a bundle's files and analyses their pages together, which is far cheaper than one by one."""
        rows, results = ArchiveRows(split, analyse), list[SplitResult]()
        for source in (split.source, *split.more):
            reader = self._reader(source)
            assert isinstance(reader, ArchiveSplitReader)
            results.append(reader.read(rows.begin(source), rows))
            if not results[-1].finished:
                break
        rows.finish()
        results[0].more = results[1:]
        for result in results[1:]:
            result.rows = len(result.copies)
        return results[0], rows.visits

    def _reader(self, source: Source) -> ArchiveSplitReader | LogSplitReader:
        if self._open is None or self._open[0] != source:
            self._open = None
            self._files.close()
            opened = self._files.enter_context(open_location(source.location))
            kind = ArchiveSplitReader if source.kind in ARCHIVES else LogSplitReader
            self._open = (source, kind(opened, source))
        return self._open[1]

    def _analysing(self, read: Callable[[Split, Analyse], SplitRows], split: Split) -> SplitRows:
        settings = msgspec.structs.replace(self._settings, links=split.choices.links)
        if split.sites_only:
            return read(split, lambda captures: list(map(_describe, captures)))
        if split.careful:
            with supervised_analyser(settings) as child:
                return read(split, partial(_analyse, partial(_in_child, child)))
        if settings not in self._analysers:
            self._analysers[settings] = Analyser(settings)
        # Reading may rightly take long; only a page is on the clock.
        with limited(0, MEMORY_PER_ITEM + _ROOM_FOR_ROWS):
            return read(split, partial(_analyse, partial(_on_the_clock, self._analysers[settings])))


_warm_reader = lru_cache(maxsize=1)(SplitReader)


def _sites_of(result: SplitResult, visits: list[Visit]) -> list[str]:
    """The hosts with a page that is more than another page's picture, style or script."""
    rows = [(visit.site, visit.role, visit.media_type) for visit in visits]
    if result.table:
        table = (
            pq.read_table(pa.BufferReader(result.table))
            .group_by(["site", "role", "media_type"])
            .aggregate([])
        )
        rows += ((row["site"], row["role"], row["media_type"]) for row in table.to_pylist())
    return list(
        {site for site, role, kind in rows if role == Role.PAGE and not re.search(FILE_TYPES, kind or "")}
    )


def _describe(capture: Capture) -> Visit:
    visit = describe(capture)
    if capture.role == Role.DNS:
        visit.site = capture.url.removeprefix("dns:").lower()
        visit.domain = domain_of(visit.site)
    elif capture.url.startswith("metadata:"):  # wget's own notes, on a host that it never asked.
        visit.site = visit.domain = ""
    return visit


def _analyse(read_texts: Analyse, captures: Sequence[Capture]) -> list[Visit]:
    read = iter(read_texts(list(filter(has_text, captures))))
    return [next(read) if has_text(capture) else _describe(capture) for capture in captures]


def _on_the_clock(analyser: Analyser, captures: Sequence[Capture]) -> list[Visit]:
    set_cpu_deadline()
    try:
        return analyser.batch(captures)
    finally:
        set_cpu_deadline(0)


def _in_child(child: Supervised[Capture, Visit], captures: Sequence[Capture]) -> list[Visit]:
    replies = child.map(captures)
    return [describe_lost(capture, reply) if isinstance(reply, Lost) else reply for capture, reply in replies]
