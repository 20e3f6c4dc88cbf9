"""Reads the scheduler's evidence from a collection, and lists the pages that are due."""

from typing import Any

import numpy as np

from saba.crawling.schedule import Evidence, best, gains
from saba.derive.tables import Tables

_MIN_BUDGET = 1000
_BUDGET_SHARE = 0.1
# A page that is gone or has moved seldom comes back. One that failed or refused may well do so.
_SETTLED = "('not_found', 'soft_404', 'parked', 'placeholder', 'redirect')"
_SETTLED_WORTH = 0.2

_EVIDENCE = f"""
    WITH known AS MATERIALIZED (
        -- A line of a log may have been anyone's sign-out or order, so it is never asked for again.
        SELECT id, url, site, verdict, greatest($1 - epoch(time), 0.001) / 86400 AS wait FROM pages
        WHERE origin <> 'log' OR url IN (SELECT url FROM repeated WHERE with_content)
    ), sites AS (
        SELECT site, greatest(any_value(site_rate), 0.5 / sum(days)) AS site_rate,
               sum(days) / sum(compared) AS site_interval
        FROM rates GROUP BY site
    ), usual AS (
        SELECT coalesce(median(site_interval), any_value(usual_wait)) AS usual_interval,
               coalesce(median(site_rate), 0.5 / usual_interval) AS usual_rate
        FROM (SELECT median(wait) AS usual_wait FROM known) LEFT JOIN sites ON true
    ), failures AS (
        SELECT url, (epoch(max(time)) - epoch(min(time))) / 86400 AS days FROM rows LEFT JOIN lives USING (url)
        WHERE role = 'page' AND url IN (SELECT url FROM known WHERE verdict <> 'ok')
        AND coalesce(time > last_alive, true) GROUP BY url
    )
    SELECT id, if(verdict IN {_SETTLED}, {_SETTLED_WORTH}, 1)::DOUBLE AS weight, wait,
           coalesce(changes, 0)::DOUBLE AS changes,
           -- A true Last-Modified tells of quiet days that nobody watched.
           coalesce(greatest(rates.days, ages.days, failures.days), 0) AS watched,
           coalesce(own_rate, 0) AS own_rate, coalesce(sites.site_rate, usual_rate) AS site_rate,
           coalesce(site_interval, usual_interval) AS site_interval
    FROM known LEFT JOIN rates ON rates.url = known.url AND verdict = 'ok' LEFT JOIN ages ON ages.url = known.url
    LEFT JOIN failures ON failures.url = known.url LEFT JOIN sites ON sites.site = known.site, usual
    ORDER BY id
"""


def list_due(tables: Tables, now: float, budget: int | None, *, everything: bool = False) -> int:
    """Make the view `due`: the chosen rows of `pages`, with their `place` from 0. Gives their number."""
    tables.need("pages", "repeated", "rates", "ages", "lives")
    columns: dict[str, Any] = tables.connection.execute(_EVIDENCE, [now]).fetchnumpy()
    ids, weights, *evidence = (np.asarray(column) for column in columns.values())
    if budget is None:
        budget = len(ids) if everything else max(_MIN_BUDGET, round(_BUDGET_SHARE * len(ids)))
    chosen = ids[best(weights * gains(Evidence(*evidence)), budget)]
    tables.connection.register("chosen", {"id": chosen, "place": np.arange(len(chosen))})
    tables.connection.execute("""
        CREATE OR REPLACE TABLE places AS FROM chosen;
        CREATE OR REPLACE VIEW due AS FROM pages JOIN places USING (id)
    """)
    return len(chosen)
