"""Corrects committed rows for what only a whole import shows: repeated fetches, and moved robots.txt files."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from saba.collection.derived.tables import Tables
from saba.collection.parts import write_table
from saba.collection.reader import Collection
from saba.collection.schema import IDS_PER_PART
from saba.collection.writer import CollectionWriter
from saba.jobs.importing.ledger import Ledger
from saba.jobs.importing.splits import ARCHIVES
from saba.records.rows import Role


def rewrite_rows(
    writer: CollectionWriter,
    collection: Collection,
    ids: NDArray[np.int64],
    edit: Callable[[Any, NDArray[np.bool_]], Any],
) -> None:
    """Writes anew the parts that hold the sorted `ids`, which counts with the next commit.

    `edit` gets a part's table and a mask of those rows.
    """
    for path in collection.paths("visits") if len(ids) else ():
        part_file = pq.ParquetFile(path)
        own = part_file.read(["id"])["id"].to_numpy()
        chosen = np.take(ids, np.searchsorted(ids, own), mode="clip") == own
        if not chosen.any():
            continue
        name = path.relative_to(writer.folder).as_posix()
        writer.unlist_file(name)
        if (rows := edit(part_file.read(), chosen)).num_rows:
            part = writer.reserve_part()
            write_table(part.path, rows)
            writer.adopt(part, rows.num_rows)


def change_role(writer: CollectionWriter, collection: Collection, ids: Iterable[int], role: Role) -> None:
    """Gives rows another role, and commits."""

    def edit(rows: Any, chosen: NDArray[np.bool_]) -> Any:
        roles = pc.if_else(pa.array(chosen), role.value, rows["role"])
        return rows.set_column(rows.schema.get_field_index("role"), "role", roles)

    rewrite_rows(writer, collection, np.sort(np.fromiter(ids, np.int64)), edit)
    writer.commit()


def mark_moved_robots(writer: CollectionWriter) -> None:
    """Gives the role `robots` to each text file to which a request for robots.txt was redirected."""
    collection = Collection(writer.folder)
    with Tables(collection) as tables:
        moved = tables.fetch("""
            WITH RECURSIVE targets(url) AS (
                SELECT location FROM rows WHERE role = 'robots' AND location IS NOT NULL
                UNION SELECT location FROM rows JOIN targets USING (url) WHERE location IS NOT NULL
            )
            SELECT id FROM rows SEMI JOIN targets USING (url)
            WHERE role = 'page' AND status = 200 AND media_type = 'text/plain' AND origin <> 'fetch'
        """)
    if moved:
        change_role(writer, collection, (each for (each,) in moved), Role.ROBOTS)


# A record comes first, then a text extracted from it.
_RANKS = {"crawl_log": 2, "index": 3}
_IS_EXTRACT = "(origin = 'resource' AND refers_to IS NOT NULL)"
# A log may give the end of a fetch where the record gives its start.
_SAME_SECONDS, _SAME_SECONDS_WITH_DIGEST = 2, 120
_REPEATED = f"""
    WITH fetches AS (
        SELECT id, url, epoch(time) AS time, status, payload_digest, origin = 'revisit' OR {_IS_EXTRACT} AS any_status,
               coalesce(rank, {_IS_EXTRACT}::INTEGER) AS rank, coalesce(file, 0) AS file
        FROM rows LEFT JOIN ranked ON part = id // {IDS_PER_PART} WHERE origin <> 'log' OR part IS NOT NULL
    )
    SELECT id FROM (FROM fetches WHERE rank > 0) worse SEMI JOIN fetches better
    ON worse.url = better.url AND (better.rank, better.file) < (worse.rank, worse.file)
    AND (worse.status IS NOT DISTINCT FROM better.status OR worse.any_status OR better.any_status)
    AND abs(worse.time - better.time) <= CASE WHEN worse.payload_digest = better.payload_digest
        THEN {_SAME_SECONDS_WITH_DIGEST} ELSE {_SAME_SECONDS} END
"""


# A record that several archives hold, as where one was merged from others. The last to be imported is kept, since
# it is the likeliest to be still in its place.
_RECORD = "url, time, status, digest, payload_digest, origin, role"
_COPIED = f"""
    WITH records AS NOT MATERIALIZED (
        SELECT id, (warc_file, id // {IDS_PER_PART}) AS source, hash({_RECORD}) AS key, {_RECORD} FROM rows
        WHERE origin IN ('response', 'revisit', 'resource')
    )
    SELECT id FROM records WHERE key IN (SELECT key FROM records GROUP BY key HAVING count(*) > 1)
    QUALIFY source IS DISTINCT FROM arg_max(source, id) OVER (PARTITION BY {_RECORD})
"""


def drop_repeats(writer: CollectionWriter, ledger: Ledger) -> int:
    """Drops what an index, a crawl log, a WET file or a second archive says of a known fetch. Gives their number."""
    ranked = [(part, rank, file) for kind, rank in _RANKS.items() for part, file in ledger.parts_of(kind)]
    archives = {file for kind in ARCHIVES for _, file in ledger.parts_of(kind)}
    if not ranked and not archives:
        return 0
    collection = Collection(writer.folder)
    with Tables(collection) as tables:
        queries = [_COPIED] * (len(archives) > 1)
        if ranked or tables.fetch(f"SELECT 1 FROM rows WHERE {_IS_EXTRACT} LIMIT 1"):
            columns = np.array(ranked, np.int64).reshape(-1, 3).T
            tables.connection.register("ranked", pa.table(list(columns), names=["part", "rank", "file"]))
            queries.append(_REPEATED)
        found = [tables.arrays(query)["id"] for query in queries]
    if not any(map(len, found)):
        return 0
    repeated = np.unique(np.concatenate(found))
    rewrite_rows(writer, collection, repeated, lambda rows, chosen: rows.filter(~chosen))
    writer.commit()
    return len(repeated)
