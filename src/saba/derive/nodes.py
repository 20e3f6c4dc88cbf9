"""`nodes(node, id, content_id, url, site, ...)`: the pages, numbered from 0 for work on arrays."""

from saba.derive.tables import Tables
from saba.records import DEAD


def build(tables: Tables) -> str:
    tables.need("pages")
    return f"""
        SELECT (row_number() OVER (ORDER BY id) - 1)::INTEGER AS node, id, content_id, url, site,
               verdict IN {tuple(sorted(verdict.value for verdict in DEAD))} AS dead,
               verdict = 'redirect' AS moved, CASE WHEN verdict = 'redirect' THEN final_url END AS moved_to,
               coalesce(media_type IN ('text/html', 'application/xhtml+xml') AND digest IS NOT NULL, false) AS html
        FROM pages
    """
