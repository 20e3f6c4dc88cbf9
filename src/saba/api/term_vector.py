"""`saba.term_vector`."""

from functools import partial
from itertools import islice
from pathlib import Path

from saba.records import SabaError
from saba.searching.current import current_searcher
from saba.searching.vectors import pages_in_index, stored_page, weighted_terms
from saba.web.urls import normalise


def term_vector(folder: str | Path, url: str, *, limit: int | None = None) -> dict[str, float]:
    """A page's words and repeated phrases with their BM25 weights, heaviest first. The whole has length 1."""
    if limit is not None and limit < 1:
        raise SabaError("The limit must be 1 or more; correct it.")
    searcher = current_searcher(folder)
    page = stored_page(searcher, "url", normalise(url) or "")
    if page is None:
        raise SabaError(
            f"{url} is not among the indexed pages of {folder}; give the URL of a living page that is no duplicate."
        )
    return dict(
        islice(weighted_terms(page, partial(pages_in_index, searcher), searcher.num_docs).items(), limit)
    )
