"""One shard of a WARC or ARC file, from records to rows."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain

import msgspec
import xxhash

from saba.formats.archive import Archive
from saba.formats.archive_records import Damage, Record
from saba.formats.captures import to_capture
from saba.formats.containers import Opened
from saba.formats.copies import copy_record
from saba.formats.crawl_logs import follow_hops
from saba.formats.targets import target_of
from saba.formats.warc_writer import NOTES_URI, ROW_TYPE
from saba.ingest.originals import is_wanted
from saba.ingest.shards import Flaw, Outcome, Shard, Source
from saba.ingest.sources import record_identity
from saba.records import Capture, Note, Role, Visit
from saba.web.urls import host_of

# A shard that would outgrow its worker's memory ends early, and the coordinator hands out the rest.
_MAX_WEIGHT = 2**27
_ROW_WEIGHT, _LINK_WEIGHT = 2000, 200
_HOPS = re.compile(rb"^(?:hopsFromSeed: ?(\S*)|seed:)", re.MULTILINE)
_NOTES, _ROW = msgspec.json.Decoder(Note), msgspec.json.Decoder(Visit)


class ArchiveShards:
    """Reads the shards of one file. In a solid file it goes on from where it was, if it can."""

    def __init__(self, opened: Opened, source: Source) -> None:
        self._file = opened.file
        self._archive = Archive(opened, source.kind, source.packing, source.solid)
        self._items: Iterator[Record | Damage] = iter(())
        self._held: list[Record] = []
        self._passed: int | None = None

    def read(self, shard: Shard, analyse: Callable[[Capture], Visit]) -> tuple[Outcome, list[Visit]]:
        rows, digest = _Rows(shard, analyse), xxhash.xxh3_64()
        outcome = rows.outcome
        outcome.first, outcome.end, outcome.finished = shard.start if shard.exact else -1, shard.stop, True
        for item in self._from(shard):
            if isinstance(item, Damage):
                if outcome.first >= 0:
                    outcome.flaws.append(Flaw(item.offset, item.cause))
                continue
            if item.offset >= shard.start and _may_start_shard(item):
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


def _may_start_shard(record: Record) -> bool:
    """A request, and Heritrix's note on how it found a URL, stay with the response before them."""
    kind = record.fields["warc-type"]
    return kind != "request" and not (kind == "metadata" and _HOPS.search(record.block, 0, 2**14))


class _Rows:
    def __init__(self, shard: Shard, analyse: Callable[[Capture], Visit]) -> None:
        self.outcome = Outcome()
        self.visits: list[Visit] = []
        self.weight = 0
        self._shard, self._analyse = shard, analyse
        self._originals = shard.originals
        self._last: tuple[Record, Capture] | None = None

    def take(self, record: Record) -> None:
        choices, target = self._shard.choices, record.fields.get("warc-target-uri", "")
        if target == NOTES_URI:
            self._restore_notes(record)
        elif choices.sample < 1 and not choices.samples(host_of(target_of(target)[0])):
            pass
        elif record.fields["warc-type"] == "metadata" and record.fields.get("content-type") == ROW_TYPE:
            self.finish()
            self._restore_row(record)
        elif capture := to_capture(record):
            self.finish()
            if self._originals is None or is_wanted(capture, self._originals):
                self._last = record, capture
        elif self._last and record.block.startswith((b"HEAD ", b"OPTIONS ")):
            answer, capture = self._last
            if record.fields.get("warc-concurrent-to", "") == answer.fields.get("warc-record-id"):
                # Its empty body says nothing of the page.
                capture.role, capture.body = Role.OTHER, None
        elif self._last and record.fields["warc-type"] == "metadata":
            hops = _HOPS.search(record.block, 0, 2**14)
            if hops and target == self._last[0].fields.get("warc-target-uri"):
                capture = self._last[1]
                capture.depth, capture.discovery = follow_hops((hops[1] or b"").decode("latin-1"))

    def finish(self) -> None:
        """Analyse the last capture, now that nothing more will be said of it."""
        if self._last is None:
            return
        (record, capture), self._last = self._last, None
        choices = self._shard.choices
        if choices.languages and capture.role != Role.PAGE:
            return
        capture.warc_file = self._shard.source.name
        visit = self._analyse(capture)
        if choices.languages and visit.language not in choices.languages:
            return
        with suppress(KeyError, ValueError):
            visit.relevance = float(record.fields["saba-relevance"])
        if capture.size is not None:
            visit.bytes = capture.size
        if self._originals is not None:
            # It lends its content to a revisit, and is no page of this collection.
            visit.role = capture.role = Role.OTHER
            visit.probe_for = None
        self.weight += _ROW_WEIGHT + _LINK_WEIGHT * len(visit.link_targets or ())
        if choices.keep:
            self.outcome.copies.append((visit, copy_record(record, capture)))
            self.weight += 3 * len(self.outcome.copies[-1][1])
        else:
            self.visits.append(visit)

    def _restore_row(self, record: Record) -> None:
        """A crawl that dropped a page's body left its row instead."""
        try:
            visit = _ROW.decode(record.block)
        except ValueError:
            self.outcome.flaws.append(Flaw(record.offset, "Saba's row cannot be read"))
            return
        languages = self._shard.choices.languages
        if self._originals is None and (not languages or visit.language in languages):
            visit.warc_file = visit.warc_offset = None
            self.visits.append(visit)
            self.weight += _ROW_WEIGHT + _LINK_WEIGHT * len(visit.link_targets or ())

    def _restore_notes(self, record: Record) -> None:
        if self._originals is not None:
            return
        try:
            notes = _NOTES.decode_lines(record.block)
        except ValueError:
            self.outcome.flaws.append(Flaw(record.offset, "Saba's notes cannot be read"))
            return
        samples = self._shard.choices.samples
        self.outcome.notes += [note for note in notes if not note.site or samples(note.site)]
        self.weight += _LINK_WEIGHT * 3 * len(notes)
