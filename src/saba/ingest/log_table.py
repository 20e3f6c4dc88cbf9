"""Access-log lines to rows, column by column: each distinct request, time and status is worked out once."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from saba.collection.schema import IDS_PER_PART
from saba.formats.access_logs import PATTERNS, log_time, requested_url
from saba.ingest.shards import Shard
from saba.records import Failure, Origin
from saba.verdict.status import judge_status
from saba.web.domains import domain_of
from saba.web.headers import media_type_of
from saba.web.technologies import url_technology
from saba.web.urls import host_of

_TEXT = pa.string()
_NO_TIME = np.iinfo(np.int64).min


class _Distinct(dict[Any, int]):
    """Numbers the distinct values of a column, and holds the columns that follow from each."""

    def __init__(self, work_out: Callable[[Any], tuple[Any, ...]], **columns: Any) -> None:
        self._work_out, self._columns = work_out, columns
        self._results: list[tuple[Any, ...]] = []
        self._numbers: list[Any] = []

    def __missing__(self, value: Hashable) -> int:
        self._results.append(self._work_out(value))
        number = self[value] = len(self)
        return number

    def add(self, values: Sequence[Any]) -> None:
        self._numbers.append(np.fromiter(map(self.__getitem__, values), np.int32, len(values)))

    def columns(self) -> dict[str, Any]:
        numbers, results = pa.array(np.concatenate(self._numbers)), zip(*self._results, strict=True)
        return {
            name: pa.array(values, kind).take(numbers)
            for (name, kind), values in zip(self._columns.items(), results, strict=True)
        }


class LogTable:
    def __init__(self, shard: Shard) -> None:
        self._shard = shard
        self._pattern, self._order = PATTERNS[shard.source.kind]
        self._times: list[Any] = []
        self._sizes: list[Any] = []
        self._requests = _Distinct(
            self._request,
            url=_TEXT, site=_TEXT, domain=_TEXT, role=_TEXT, technology=_TEXT, dynamic=pa.bool_(), sampled=pa.bool_(),
        )  # fmt: skip
        self._statuses = _Distinct(_status, status=pa.int32(), failure=_TEXT, verdict=_TEXT, reason=_TEXT)
        self._media_types = _Distinct(lambda text: (media_type_of(text.decode("latin-1")),), media_type=_TEXT)

    def add(self, block: bytes) -> list[int]:
        """Take whole lines; gives the places, from 0, of those that are not the log's."""
        rows = self._pattern.findall(block)
        times = _microseconds([row[1] for row in rows])
        bad = np.flatnonzero(times == _NO_TIME).tolist()
        if bad:
            rows = [row for row, time in zip(rows, times.tolist(), strict=True) if time != _NO_TIME]
        if rows:
            columns = list(zip(*rows, strict=True))
            hosts, _, requests, statuses, sizes, media_types = (columns[place] for place in self._order)
            self._times.append(times[times != _NO_TIME])
            self._sizes.append(np.array([0 if size == b"-" else int(size) for size in sizes], np.int64))
            self._requests.add(list(zip(requests, hosts, strict=True)))
            self._statuses.add(statuses)
            self._media_types.add(media_types)
        return bad

    def finish(self) -> tuple[int, bytes]:
        """The number of rows, and their Parquet part."""
        if not self._times:
            return 0, b""
        times = np.concatenate(self._times)
        table = pa.table(
            {
                "id": np.arange(len(times)) + self._shard.part * IDS_PER_PART,
                "time": pa.array(times, pa.timestamp("us")),
                "bytes": np.concatenate(self._sizes),
                "origin": pa.repeat(Origin.LOG.value, len(times)),
                "truncated": pa.repeat(False, len(times)),
                **self._requests.columns(),
                **self._statuses.columns(),
                **self._media_types.columns(),
            }
        )
        if self._shard.choices.sample < 1:
            table = table.filter(table["sampled"])
        sink = pa.BufferOutputStream()
        pq.write_table(table.drop_columns("sampled"), sink, compression="zstd", compression_level=1)
        return len(table), sink.getvalue().to_pybytes()

    def _request(self, line: tuple[bytes, bytes]) -> tuple[Any, ...]:
        choices = self._shard.choices
        url, role = requested_url(*line, choices.site)
        site, technology = host_of(url), url_technology(url)
        return url, site, domain_of(site), role, technology, technology is not None, choices.samples(site)


def _microseconds(stamps: list[bytes]) -> Any:
    seconds = {stamp: log_time(stamp) for stamp in set(stamps)}
    known = {stamp: _NO_TIME if time is None else round(time * 1e6) for stamp, time in seconds.items()}
    return np.fromiter(map(known.__getitem__, stamps), np.int64, len(stamps))


def _status(text: bytes) -> tuple[Any, ...]:
    # Squid writes 000 where no answer came.
    status = int(text) or None if text.isdigit() else None
    failure = None if status else Failure.RESET
    judgement = judge_status(status, failure)
    return status, failure, judgement.verdict, judgement.reason if status else "the log shows no answer"
