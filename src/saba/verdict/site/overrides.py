"""Acquits a page that the model suspects, where it is a real page about errors."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from saba.records.reason_codes import ReasonCode
from saba.records.reasons import Reason
from saba.records.rows import Judgement, Verdict
from saba.verdict.site.likeness import MissingPage, PageWords, is_on_most, not_furniture
from saba.web.text.words import word_list
from saba.web.urls.normal import path_and_query
from saba.web.urls.shapes import is_error_address, is_home, opens_a_tool

MAY_BE_OVERRIDDEN = (Verdict.SOFT_404, Verdict.ERROR, Verdict.PLACEHOLDER, Verdict.PARKED)
_ITEM_NUMBER = re.compile(r"(?!(?:1[349]|20)\d\d$)\d{4,}")
_SURE = 0.9
_LIVING_SITE = 3  # Pages.

# The words of its own that a page needs, from the most to the least suspect.
(
    _MIN_WORDS_IF_ANNOUNCED,
    _MIN_WORDS_IF_DOUBTED,
    _MIN_WORDS_IF_UNLIKELY,
    _MIN_WORDS_IF_TITLED,
    _MIN_WORDS_IF_ON_SUBJECT,
) = 100, 40, 15, 5, 4


def override(
    page: PageWords, missing: Sequence[MissingPage], ordinary: Sequence[PageWords], shown: bool
) -> Judgement | None:
    """Acquit a suspected page with enough words of its own. `shown`: a probe in this URL's shape gave a soft 404."""
    visit = page.visit
    if visit.verdict not in MAY_BE_OVERRIDDEN or opens_a_tool(visit.url):
        return None
    is_unsure = (visit.soft404_score or 0) < _SURE
    is_faint = is_unsure and visit.verdict == Verdict.SOFT_404
    # A home page is often all that is left of a site, so only a faint sign that it is missing is set aside.
    if is_home(visit.url) and not (is_faint and shown):
        return None
    others = [each for each in ordinary if each.visit.url != visit.url]
    needed = _words_needed(page, shown)
    if len(others) >= _LIVING_SITE:
        # It is a domain that is parked, and not one page among living ones.
        if visit.verdict == Verdict.PARKED:
            needed = min(needed, _MIN_WORDS_IF_UNLIKELY)
        elif is_faint and is_on_most(visit.reason.quotation or "", others):
            needed = 0
    # With no other page to show them, the site's menus would pass for the page's own words.
    if not (missing and (others or (shown and is_unsure))) and needed != _MIN_WORDS_IF_ON_SUBJECT:
        return None
    copies = [copy for kind in missing for copy in kind.copies]
    known = page.words.difference(page.echo, *(copy.words for copy in copies))
    own_words = len(not_furniture(known, others))
    if own_words < needed or is_error_address(visit.url):
        return None
    code = ReasonCode.OWN_SUBJECT if needed == _MIN_WORDS_IF_ON_SUBJECT else ReasonCode.OWN_WORDS
    reason = Reason(code, count=own_words, inner=visit.reason)
    return Judgement(Verdict.OK, reason, visit.soft404_score)


def _words_needed(page: PageWords, shown: bool) -> int:
    visit = page.visit
    quoted = visit.reason.quotation
    said = set(word_list(quoted)) if quoted else set()
    # A page at /wiki/Page_not_found has those words for its subject.
    named = set(word_list(unquote(path_and_query(visit.url)))) if said else set()
    if said and said <= named:
        return _MIN_WORDS_IF_ON_SUBJECT
    # A server that fails has not looked the page up, and so cannot give it its title.
    is_titled = (
        len(page.name) > 1 and page.name <= page.title and not (quoted and quoted in (visit.title or ""))
    )
    if visit.verdict == Verdict.ERROR and is_titled:
        return _MIN_WORDS_IF_TITLED
    if "404" in said & named:
        return _MIN_WORDS_IF_UNLIKELY
    # "Item 7003 was not found" at ?id=7003 speaks of this very request. Status codes and years do not.
    if any(_ITEM_NUMBER.fullmatch(word) for word in said & named):
        return _MIN_WORDS_IF_ANNOUNCED
    if visit.verdict == Verdict.SOFT_404 and (shown or (visit.soft404_score or 0) < _SURE):
        return _MIN_WORDS_IF_UNLIKELY
    return _MIN_WORDS_IF_ANNOUNCED if quoted and quoted in (visit.title or "") else _MIN_WORDS_IF_DOUBTED
