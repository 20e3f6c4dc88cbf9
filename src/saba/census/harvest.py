"""A focused crawl's harvest rate: the share of the pages fetched so far that were what it looked for."""

from saba.census.scope import Census, Scope, timestamp
from saba.census.shares import percent

RELEVANT = 0.5

_POINTS = 40


def measure(scope: Scope) -> Census:
    if scope.tables.fetch("SELECT count(relevance) FROM counted") == [(0,)]:
        return {"harvest": None}
    steps = scope.tables.fetch(f"""
        SELECT count(*), count(*) FILTER (relevance >= {RELEVANT}), max(time) FROM (
            SELECT relevance, time, ntile({_POINTS}) OVER (ORDER BY time, id) AS step
            FROM counted WHERE relevance IS NOT NULL
        ) GROUP BY step ORDER BY step
    """)
    pages = relevant = 0
    curve = []
    for fetched, found, time in steps:
        pages, relevant = pages + fetched, relevant + found
        rates = {"percent": percent(relevant, pages), "recent_percent": percent(found, fetched)}
        curve.append({"time": timestamp(time), "pages": pages, "relevant": relevant, **rates})
    return {
        "harvest": {"pages": pages, "relevant": relevant, "percent": percent(relevant, pages), "curve": curve}
    }
