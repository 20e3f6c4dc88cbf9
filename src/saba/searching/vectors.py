"""A page's weighted terms: BM25 over its title, headings and text, scaled to length 1."""

import math
from collections.abc import Callable
from itertools import islice

import numpy as np
import tantivy

from saba.searching.counts import LONGEST_PHRASE, Texts
from saba.searching.documents import FIELD_WEIGHTS, SCHEMA, Stored, from_document, index_words
from saba.searching.ranking import inverse_frequency

# BM25's constants, as in tantivy. A fixed typical length keeps a page's vector apart from the others' sizes.
_K1, _B, _TYPICAL_WORDS = 1.2, 0.75, 500
# A phrase is always rarer than its words, which count on their own as well.
_PHRASE_WEIGHT = 0.6
_MAX_PHRASES = 50


def weighted_terms(page: Stored, pages_with: Callable[[str], int], pages: int) -> dict[str, float]:
    """Its words, and the phrases that it repeats, heaviest first."""
    texts = Texts([getattr(page, name) for name in FIELD_WEIGHTS], [page.language] * len(FIELD_WEIGHTS))
    field_weights = np.array(list(FIELD_WEIGHTS.values()))[texts.text_of]
    terms = list(texts.commonest(1))
    for length in range(2, LONGEST_PHRASE + 1):
        terms += [each for each in islice(texts.commonest(length), _MAX_PHRASES) if len(each.places) > 1]
    saturation = _K1 * (1 - _B + _B * len(texts.words) / _TYPICAL_WORDS)
    weights = {}
    for term, words, places in terms:
        frequency = float(field_weights[places].sum())
        rarity = inverse_frequency(max(pages_with(term), 1), pages)
        weights[term] = frequency / (frequency + saturation) * rarity * (_PHRASE_WEIGHT if words[1:] else 1)
    size = math.hypot(*weights.values())
    return {term: round(weights[term] / size, 5) for term in sorted(weights, key=lambda term: -weights[term])}


def stored_page(searcher: tantivy.Searcher, field: str, value: str | int) -> Stored | None:
    hits = searcher.search(tantivy.Query.term_query(SCHEMA, field, value, "basic"), 1, count=False).hits
    return from_document(searcher.doc(hits[0][1])) if hits else None


def pages_in_index(searcher: tantivy.Searcher, term: str) -> int:
    words = index_words(term).split()
    if len(words) < 2:
        return searcher.doc_freq("text", "".join(words))
    found = searcher.search(tantivy.Query.phrase_query(SCHEMA, "text", list(words)), 1)
    return int(found.count)  # type: ignore[attr-defined]
