"""`ranks`: each page of the link graph that is not dead."""

from saba.derive.tables import Tables


def build(tables: Tables) -> str:
    tables.need("nodes", "graph")
    return """
        SELECT url, site, pagerank, hub, authority, in_degree, out_degree
        FROM graph JOIN nodes USING (node) WHERE pagerank IS NOT NULL
    """
