"""`repeated(url, site, visits, last_visit, with_content)`: the pages seen twice or more. History starts here."""

from saba.derive.tables import Tables


def build(tables: Tables) -> str:
    return """
        SELECT url, any_value(site) AS site, count(*) AS visits, max(time) AS last_visit,
               bool_or(origin <> 'log') AS with_content
        FROM rows WHERE role = 'page' GROUP BY url HAVING count(*) > 1
    """


def has_history(tables: Tables) -> bool:
    tables.need("repeated")
    return bool(tables.fetch("SELECT 1 FROM repeated LIMIT 1"))
