"""`saba.top_terms`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from saba.collection.reader import Collection
from saba.derive.tables import Tables
from saba.records import SabaError
from saba.searching import top_terms as counting
from saba.searching.filters import languages_of, listed, site_of
from saba.searching.sources import in_languages, on_sites

_CHARACTERS = 10_000


def top_terms(
    folder: str | Path,
    *,
    limit: int = 30,
    site: str | Sequence[str] = (),
    language: str | Sequence[str] = (),
    sample: int = 3000,
) -> dict[str, Any]:
    """The commonest `words` and `phrases` in a sample of the living pages: each a `term`, `count` and `pages`."""
    if limit < 1 or sample < 1:
        raise SabaError("The limit and the sample must be 1 or more; correct them.")
    chosen = (
        f"{on_sites([site_of(each) for each in listed(site)])} AND {in_languages(languages_of(language))}"
    )
    with Tables(Collection(folder)) as tables:
        source = f"(FROM pages WHERE {chosen})"
        found = counting.top_terms(tables, source, limit=limit, sample=sample, characters=_CHARACTERS)
    return found or {"sampled_pages": 0, "characters_per_page": _CHARACTERS, "words": [], "phrases": []}
