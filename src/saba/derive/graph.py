"""`graph(id, node, referrers, in_degree, out_degree, pagerank, rank_with_dead, hub, authority)`, for each page.

The graph holds the HTML pages and whatever a hyperlink points to. A link to a redirect goes to where that
ends. Ranks are null outside the graph and, but for `rank_with_dead`, for dead pages. `referrers` counts the
other pages that link to or embed the URL itself.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from saba.derive.link_analysis import Edges, hits, pagerank
from saba.derive.tables import Tables

_PIECE = 2**20
_SOURCES_AT_ONCE = 2**17


def build(tables: Tables) -> str:
    tables.need("nodes", "arcs")
    nodes = tables.arrays("""
        SELECT nodes.id, nodes.dead, nodes.html AND NOT nodes.moved AS html,
               CASE WHEN nodes.moved THEN coalesce(ends.node, -1) ELSE nodes.node END AS lands
        FROM nodes LEFT JOIN (SELECT url, node FROM nodes WHERE NOT moved AND url IN (SELECT moved_to FROM nodes)) ends
        ON ends.url = nodes.moved_to ORDER BY nodes.node
    """)
    edges, referrers = _read_edges(tables, nodes["lands"])
    everyone = np.ones(edges.size)
    in_degree, out_degree = edges.carry(everyone), edges.reversed().carry(everyone)
    [(has_links,)] = tables.fetch("SELECT EXISTS (FROM rows WHERE link_kinds IS NOT NULL)")
    members = (nodes["html"] | (in_degree > 0) | (out_degree > 0)) & has_links
    living = members & ~nodes["dead"]
    ranks = pagerank(edges, living)
    hubs, authorities = hits(edges, living)
    columns = {
        "id": nodes["id"],
        "node": np.arange(edges.size, dtype=np.int32),
        "referrers": referrers,
        "member": members,
        "living": living,
        "in_degree": in_degree.astype(np.int32),
        "out_degree": out_degree.astype(np.int32),
        "pagerank": ranks,
        "rank_with_dead": ranks if (living == members).all() else pagerank(edges, members),
        "hub": hubs,
        "authority": authorities,
    }
    tables.lend("scores", columns)
    return """
        SELECT id, node, referrers,
               if(member, in_degree, NULL) AS in_degree, if(member, out_degree, NULL) AS out_degree,
               if(living, pagerank, NULL) AS pagerank, if(member, rank_with_dead, NULL) AS rank_with_dead,
               if(living, hub, NULL) AS hub, if(living, authority, NULL) AS authority
        FROM scores
    """


def _read_edges(tables: Tables, lands: NDArray[np.int32]) -> tuple[Edges, NDArray[np.int32]]:
    [(count,)] = tables.fetch("SELECT count(*) FROM arcs WHERE target <> source AND NOT embed")
    referrers = np.zeros(len(lands), dtype=np.int32)
    pairs = np.empty((count, 2), dtype=np.int32)
    filled = 0
    for sources, targets, embeds in _pieces(tables, len(lands)):
        np.add.at(referrers, targets, np.int32(1))
        targets = lands[targets]
        kept = ~embeds & (targets >= 0) & (targets != sources) & (lands[sources] == sources)
        end = filled + int(kept.sum())
        pairs[filled:end, 0], pairs[filled:end, 1] = targets[kept], sources[kept]
        filled = end
    # Sorted in place as one number each, which also makes the sums independent of the order of reading.
    keys = pairs[:filled].view(np.int64).ravel()
    keys.sort()
    first = np.concatenate(([True], keys[1:] != keys[:-1]))
    filled = 0
    for start in range(0, len(keys), _PIECE):
        distinct = keys[start : start + _PIECE][first[start : start + _PIECE]]
        keys[filled : filled + len(distinct)] = distinct
        filled += len(distinct)
    return Edges(len(lands), pairs[:filled, 1], pairs[:filled, 0]), referrers


def _pieces(tables: Tables, size: int) -> Iterator[tuple[Any, ...]]:
    """Sources, targets and whether they are embeds, for a range of sources at a time."""
    for start in range(0, size, _SOURCES_AT_ONCE):
        arcs = tables.arrays(f"""
            SELECT source, target, embed FROM arcs
            WHERE target <> source AND source >= {start} AND source < {start + _SOURCES_AT_ONCE}
        """)
        yield tuple(arcs.values())
