"""Takes a census: each section adds its keys to one dictionary."""

from saba.census import languages, pages
from saba.census.scope import Census, Scope

_SECTIONS = (
    pages.measure,
    languages.measure,
)


def take_census(scope: Scope) -> Census:
    census: Census = {}
    for measure in _SECTIONS:
        census |= measure(scope)
    return census | {"shares": scope.shares}
