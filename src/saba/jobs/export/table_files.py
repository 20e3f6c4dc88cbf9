"""Writes the views as CSV, and the graph of sites as GraphML."""

import re
from pathlib import Path
from typing import IO
from xml.sax.saxutils import escape, quoteattr

from saba.collection.derived.sql_parts import sql_host
from saba.collection.derived.tables import PUBLIC_VIEWS, Tables
from saba.formats.tables import write_csv
from saba.jobs.export.destination import open_text
from saba.jobs.export.summary import ExportSummary
from saba.web.urls.domains import domain_of
from saba.web.urls.normal import readable
from saba.web.urls.redaction import row_without_keys

_ORDER = {"visits": "time, id", "links": "source, target", "sites": "site", "notes": "time"}


def write_table(tables: Tables, view: str, path: Path | None) -> ExportSummary:
    tables.need(view)
    columns = tables.fetch(f"DESCRIBE {view}")
    values = (_published(name, kind) for name, kind, *_ in columns)
    rows = tables.stream(f"SELECT {', '.join(values)} FROM {view} ORDER BY {_ORDER.get(view, 'url')}")
    with open_text(path) as file:
        count = write_csv(
            file, [column[0] for column in columns], map(row_without_keys, rows), mark=path is not None
        )
    return ExportSummary(unit="rows", written=count)


def _published(column: str, kind: str) -> str:
    """The SQL for a column as others are to see it."""
    if column == "warc_file":
        # An imported archive loses its folder, its host and its query.
        return r"regexp_replace(warc_file, '^(?:/|[a-z0-9+]+://)(?:[^#?]*/)?([^#?]*)(?:\?[^#]*)?', '\1')"
    # A spreadsheet would round away the last digits of a 64-bit hash.
    return f"'0x' || hex({column})" if kind == "UBIGINT" else f'"{column}"'


def write_all_tables(tables: Tables, folder: Path) -> ExportSummary:
    for view in PUBLIC_VIEWS:
        write_table(tables, view, folder / f"{view}.csv")
    return ExportSummary(unit="tables", written=len(PUBLIC_VIEWS))


GRAPH_VERSION = 1

_NODE_KEYS = {
    "label": "string",
    "domain": "string",
    "visited": "boolean",
    "pages": "long",
    "verdict": "string",
}
_NODE_KEYS |= {"language": "string"}
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")
_EDGES = f"""
    CREATE TABLE site_edges AS
    SELECT site AS source, host AS target, count(*) AS weight FROM (
        SELECT site, {sql_host("target")} AS host
        FROM links JOIN pages ON pages.id = source_id WHERE verdict = 'ok' AND kind <> 'embed'
    ) WHERE site <> host GROUP BY ALL
"""
_NODES = """
    SELECT site, sites.site IS NOT NULL, sites.pages, verdict, language
    FROM (SELECT site FROM sites UNION SELECT target FROM site_edges) LEFT JOIN sites USING (site)
    ORDER BY site
"""


def write_graphml(tables: Tables, file: IO[str]) -> ExportSummary:
    """The graph of sites as GraphML: a node for each host, and an edge where living pages link to another."""
    tables.need("pages", "sites", "links")
    tables.connection.execute(_EDGES)
    file.write(
        '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    )
    keys = [("graph", "saba_graph_version", "int"), ("edge", "weight", "long")]
    for owner, name, kind in keys + [("node", name, kind) for name, kind in _NODE_KEYS.items()]:
        file.write(f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n')
    file.write(f'<graph edgedefault="directed">{_data("saba_graph_version", GRAPH_VERSION)}\n')
    summary = ExportSummary(unit="sites")
    for site, visited, *facts in tables.stream(_NODES):
        values = (
            readable(f"http://{site}").removeprefix("http://"),
            domain_of(site),
            str(visited).lower(),
            *facts,
        )
        file.write(f"<node id={_name(site)}>{''.join(map(_data, _NODE_KEYS, values))}</node>\n")
        summary.written += 1
    for source, target, weight in tables.stream("FROM site_edges ORDER BY ALL"):
        file.write(f"<edge source={_name(source)} target={_name(target)}>{_data('weight', weight)}</edge>\n")
    file.write("</graph>\n</graphml>\n")
    return summary


def _name(site: str) -> str:
    return quoteattr(_NOT_XML.sub("\ufffd", site))


def _data(key: str, value: object) -> str:
    return "" if value is None else f'<data key="{key}">{escape(_NOT_XML.sub("", str(value)))}</data>'
