"""`saba.report`."""

from pathlib import Path

from saba.census.scope import Scope
from saba.census.take import take_census
from saba.collection.reader import Collection
from saba.derive.tables import Tables
from saba.reporting.report import Report


def report(*folders: str | Path) -> Report:
    """Take the census of one collection, or of several side by side."""
    censuses = {}
    for collection in map(Collection, folders):
        with Tables(collection) as tables:
            censuses[collection.name] = take_census(Scope(tables))
    return Report(censuses)
