"""One shard of a WARC or ARC file, from records to rows."""

from collections.abc import Iterator
from itertools import chain

import xxhash

from saba.formats.archive import Archive
from saba.formats.archive_records import Damage, Record
from saba.formats.containers import Opened
from saba.ingest.archive_rows import Analyse, ArchiveRows, is_annotation
from saba.ingest.shards import Flaw, Outcome, Shard, Source
from saba.ingest.sources import record_identity
from saba.records import Visit

# A shard that would outgrow its worker's memory ends early, and the coordinator hands out the rest.
_MAX_WEIGHT = 2**27


class ArchiveShards:
    """Reads the shards of one file. In a solid file it goes on from where it was, if it can."""

    def __init__(self, opened: Opened, source: Source) -> None:
        self._file = opened.file
        self._archive = Archive(opened, source.kind, source.packing, source.solid)
        self._items: Iterator[Record | Damage] = iter(())
        self._held: list[Record] = []
        self._passed: int | None = None

    def read(self, shard: Shard, analyse: Analyse) -> tuple[Outcome, list[Visit]]:
        rows, digest = ArchiveRows(shard, analyse), xxhash.xxh3_64()
        outcome = rows.outcome
        outcome.first, outcome.end, outcome.finished = shard.start if shard.exact else -1, shard.stop, True
        for item in self._from(shard):
            if isinstance(item, Damage):
                if outcome.first >= 0:
                    outcome.flaws.append(Flaw(item.offset, item.cause))
                continue
            if item.offset >= shard.start and not is_annotation(item):
                if item.offset >= shard.stop or rows.weight > _MAX_WEIGHT:
                    outcome.end, outcome.finished = item.offset, False
                    self._held, self._passed = [item], min(item.offset, shard.stop)
                    break
                if outcome.first < 0:
                    outcome.first = item.offset
            if outcome.first >= 0:
                if item.flaw:
                    outcome.flaws.append(Flaw(item.offset, item.flaw))
                outcome.count += 1
                digest.update(record_identity(item))
                rows.take(item)
        rows.finish()
        outcome.digest, outcome.file_offset = digest.hexdigest(), self._file.tell()
        return outcome, rows.visits

    def _from(self, shard: Shard) -> Iterator[Record | Damage]:
        held, passed, self._held, self._passed = self._held, self._passed, [], None
        if shard.source.solid and passed is not None and passed <= shard.start:
            return (item for item in chain(held, self._items) if item.offset >= shard.start)
        self._items = self._archive.read(shard.start, None if shard.exact else shard.stop)
        return self._items
