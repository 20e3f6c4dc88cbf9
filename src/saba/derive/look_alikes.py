"""`look_alikes(id, verdict, reason)`: the rows whose page-alone verdict their site's evidence changes."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from saba.derive.overrides import overrides_query
from saba.derive.tables import Tables
from saba.records import Judgement, Origin, Role, Verdict, Visit
from saba.verdict.evidence import MANY_URLS, MAX_EXAMPLES, MAX_ORDINARY, SiteEvidence
from saba.web.shapes import chooses_item, folder_path, query_pairs

_TRUE_404S = 3
_MISSING, _ORDINARY, _CANDIDATE = range(3)

# The choice of rows goes by URL, never by the order of fetching, so that a resumed crawl judges alike.
_QUERY = f"""
    WITH slim AS MATERIALIZED (
        SELECT id, site, url, role, probe_for, status, verdict, template_hash, word_count,
               hash(title) AS title, octet_length(vocabulary) // 4 AS words,
               coalesce(status, 200) // 100 = 2 AND location IS NULL AS is_page
        FROM rows WHERE vocabulary IS NOT NULL
    ), probe_ends AS (
        SELECT probes.site, probes.probe_for, probes.id FROM rows probes WHERE probe_for IS NOT NULL
        AND location IS NULL AND status IS NOT NULL
        UNION
        SELECT rows.site, probes.probe_for, rows.id FROM latest probes JOIN ends USING (id)
        JOIN latest landing ON landing.id = ends.end_id JOIN rows ON rows.id = landing.content_id
        WHERE probes.probe_for IS NOT NULL AND rows.site = probes.site
    ), missing AS MATERIALIZED (
        SELECT site, id, min(probe_for) AS probe_for FROM probe_ends GROUP BY site, id
        UNION ALL
        SELECT site, unnest(arg_min(id, url, {_TRUE_404S})), NULL FROM slim
        WHERE status IN (404, 410) AND role = 'page' GROUP BY site
    ), sizes AS (
        SELECT missing.site, list(DISTINCT words) AS sizes, bool_or(is_page) AS soft
        FROM missing JOIN slim USING (id) GROUP BY ALL
    ), crowds AS (
        SELECT site, template_hash, count(DISTINCT url) AS urls FROM slim WHERE is_page AND role = 'page'
        GROUP BY ALL HAVING count(*) >= {MANY_URLS}
    ), candidates AS MATERIALIZED (
        SELECT slim.site, id, crowds.urls IS NOT NULL AS crowded FROM slim
        LEFT JOIN sizes USING (site) LEFT JOIN crowds USING (site, template_hash)
        WHERE is_page AND probe_for IS NULL AND (
            crowds.urls IS NOT NULL OR (verdict <> 'ok' AND sizes IS NOT NULL)
            OR len([size FOR size IN sizes IF abs(words - size) <= length(url) // 8
                    + CASE WHEN soft THEN 30 + size // 2 ELSE 8 + size // 8 END]) > 0
        )
    ), ordinary AS (
        SELECT site, unnest(arg_min(id, (length(url), url), {MAX_ORDINARY})) AS id FROM (
            SELECT site, arg_min(id, (length(url), url)) AS id, arg_min(url, (length(url), url)) AS url FROM slim
            WHERE is_page AND verdict = 'ok' AND role = 'page' AND site IN (SELECT site FROM candidates)
            GROUP BY site, template_hash
        ) GROUP BY site
    ), chosen AS (
        SELECT site, id, {_MISSING} AS use, probe_for, false AS crowded FROM missing
        WHERE site IN (SELECT site FROM candidates)
        UNION ALL SELECT site, id, {_ORDINARY}, NULL, false FROM ordinary
        UNION ALL SELECT site, id, {_CANDIDATE}, NULL, crowded FROM candidates
    )
    SELECT chosen.site, use, CASE WHEN crowded THEN template_hash END AS crowd, id, url, chosen.probe_for, status,
           verdict, reason, soft404_score, title, word_count, content_hash, template_hash, vocabulary
    FROM chosen JOIN rows USING (id) ORDER BY chosen.site, use, crowd, chosen.probe_for IS NULL, url, id
"""
_FIELDS = (
    "url", "probe_for", "status", "verdict", "reason", "soft404_score",
    "title", "word_count", "content_hash", "template_hash", "vocabulary",
)  # fmt: skip


def build(tables: Tables) -> str:
    tables.need("latest", "ends")
    return overrides_query(tables, _judge_sites(tables))


def _judge_sites(tables: Tables) -> Iterator[tuple[int, Judgement]]:
    for _, site_rows in groupby(tables.stream(_QUERY), itemgetter(0)):
        known: dict[int, list[Visit]] = {_MISSING: [], _ORDINARY: []}
        evidence = None
        for (use, crowd), rows in groupby(site_rows, itemgetter(1, 2)):
            if use != _CANDIDATE:
                known[use] = [_visit(row) for row, _ in zip(rows, range(MAX_EXAMPLES), strict=False)]
                continue
            evidence = evidence or SiteEvidence(known[_MISSING], known[_ORDINARY])
            group = list(rows) if crowd is not None else None
            urls = len({_identity(row[4]) for row in group}) if group else 1
            for row in group or rows:
                if judgement := evidence.judge(_visit(row), urls):
                    yield row[3], judgement


def _identity(url: str) -> tuple[str, ...]:
    """Equal for URLs that are only spellings or views of one another."""
    items = (f"{name}={value}" for name, value in query_pairs(url) if chooses_item(name, value))
    return folder_path(url).rstrip("/").lower().partition(";")[0], *sorted(items)


def _visit(row: tuple[Any, ...]) -> Visit:
    fields = dict(zip(_FIELDS, row[4:], strict=True))
    fields["verdict"] = Verdict(fields["verdict"])
    return Visit(site=row[0], domain="", time=0, role=Role.PAGE, origin=Origin.FETCH, **fields)
