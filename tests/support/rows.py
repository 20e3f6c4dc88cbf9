"""Short ways to look into a collection."""

import saba


def rows(folder, query):
    return [tuple(row.values()) for row in saba.sql(folder, query)]


def urls(folder, view="pages", where="true"):
    """As "host/path", the way `Web.pages` names them."""
    return {url.partition("://")[2] for (url,) in rows(folder, f"SELECT url FROM {view} WHERE {where}")}


def by_url(folder, column, view="pages"):
    return {
        url.partition("://")[2]: value for url, value in rows(folder, f"SELECT url, {column} FROM {view}")
    }
