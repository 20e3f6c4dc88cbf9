"""`deaths`: the pages that were alive and now are not, each with its last verdict and the reason."""

from saba.derive.tables import Tables

STORED = False


def build(tables: Tables) -> str:
    tables.need("lives")
    return "FROM lives WHERE found_dead IS NOT NULL"
