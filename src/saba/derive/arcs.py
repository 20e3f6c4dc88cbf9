"""`arcs(source, target, embed, site, host, extension)`: every link, in numbers, so that its text is read once.

`source` and `target` are nodes; `target` is null for a URL that is no page. `host` is null within a site.
"""

from saba.derive.tables import Tables


def build(tables: Tables) -> str:
    tables.need("nodes")
    return r"""
        WITH found AS (
            SELECT node, site, regexp_extract(nodes.url, '^[^/]*//[^/]*/?') AS origin,
                   unnest(link_targets) AS url, unnest(link_kinds) = 'embed' AS embed
            FROM (SELECT id, link_targets, link_kinds FROM rows) rows JOIN nodes ON nodes.content_id = rows.id
        ), split AS (
            SELECT node AS source, url, embed, site,
                   CASE WHEN NOT starts_with(url, origin) THEN regexp_extract(url, '^[^/]*//(\[[^\]]*\]|[^/:]*)', 1)
                   END AS host,
                   CASE WHEN NOT embed THEN lower(regexp_extract(
                       right(split_part(split_part(url, '?', 1), ';', 1), 7), '\.([A-Za-z][A-Za-z0-9]*|7z|3gp)$', 1
                   )) END AS extension
            FROM found
        )
        SELECT source, nodes.node AS target, embed, split.site, nullif(host, split.site) AS host, extension
        FROM split LEFT JOIN nodes USING (url)
    """
