"""Site evidence: what a site's other answers say about one of its pages. It needs no network.

The probe is that of Bar-Yossef et al. (2004), mended twice: pages match by their words, so a clock or an
advert does not hide a look-alike, and the page that a site falls back on is not condemned for it.
"""

from collections.abc import Sequence

from saba.records import Judgement, Verdict, Visit
from saba.verdict.likeness import MissingPage, Wording
from saba.web.shapes import folder_path, is_home, is_sign_in, names_an_item
from saba.web.urls import readable

# How many unrelated URLs must give one page before that alone condemns it.
MANY_URLS = 5
MANY_URLS_DESPITE_PROBE = 10
SHORT_PAGE_WORDS = 150
MAX_EXAMPLES = 32
MAX_ORDINARY = 6

# A look-alike of one of these is the same thing, not a missing page.
_INHERITED = (Verdict.PARKED, Verdict.BLOCKED, Verdict.LOGIN, Verdict.SCRIPT_SHELL, Verdict.PLACEHOLDER)
_MAY_BE_SPARED = (Verdict.SOFT_404, Verdict.ERROR, Verdict.PLACEHOLDER, Verdict.PARKED)
_SURE = 0.9
_OWN_WORDS_WHEN_SURE = 45
_OWN_WORDS = 15


def answered_with_page(visit: Visit) -> bool:
    return visit.vocabulary is not None and (visit.status or 200) // 100 == 2 and visit.location is None


class SiteEvidence:
    """`missing` are the site's answers to missing URLs: the ends of probes, and its true 404 pages.

    `ordinary` are a few of its other pages, from which its menus are learnt.
    """

    def __init__(self, missing: Sequence[Visit], ordinary: Sequence[Visit] = ()) -> None:
        self._probed = any(visit.probe_for for visit in missing)
        self._examples = [Wording(visit) for visit in missing[:MAX_EXAMPLES] if visit.vocabulary is not None]
        self._ordinary = [Wording(visit) for visit in ordinary[:MAX_ORDINARY]]
        self._missing_pages: list[MissingPage] | None = None

    def judge(self, visit: Visit, urls_with_this_page: int = 1) -> Judgement | None:
        """A verdict that replaces the page-alone one, or None where that stands."""
        if not answered_with_page(visit):
            return None
        page = Wording(visit)
        match = self._best_match(page)
        if match is not None:
            return self._as_look_alike(visit, *match)
        if visit.verdict == Verdict.OK:
            return self._as_one_of_many(visit, urls_with_this_page)
        return self._spare(page) if urls_with_this_page < MANY_URLS else None

    def wants_second_probe(self, visit: Visit, probe: Visit) -> bool:
        """Whether a second probe would tell a varying error page from a real page in the same frame."""
        if not answered_with_page(probe) or not answered_with_page(visit) or is_home(visit.url):
            return False
        page, example = Wording(visit), Wording(probe)
        return page.has_title_of(example) and page.overlap(example) > 0.3 and not self._best_match(page)

    def _best_match(self, page: Wording) -> tuple[Visit, float] | None:
        for missing in self._distinct_missing_pages():
            example = missing.example.visit
            if not _is_fallback(page.visit.url, example) and (likeness := missing.likeness(page)) is not None:
                return example, likeness
        return None

    def _distinct_missing_pages(self) -> list[MissingPage]:
        if self._missing_pages is None:
            self._missing_pages = [
                MissingPage(example, [each for each in self._examples if each is not example], self._ordinary)
                for example in self._examples
            ]
        return self._missing_pages

    def _as_look_alike(self, visit: Visit, example: Visit, likeness: float) -> Judgement | None:
        what = "answer to a made-up URL" if example.probe_for else f"404 page ({readable(example.url)})"
        reason = f"{likeness:.0%} like this site's {what}"
        if visit.verdict != Verdict.OK:
            return Judgement(visit.verdict, f"{visit.reason}; {reason}", visit.soft404_score)
        if example.verdict in _INHERITED:
            return Judgement(example.verdict, f"{reason}: {example.reason}", visit.soft404_score)
        return Judgement(Verdict.SOFT_404, reason, visit.soft404_score)

    def _as_one_of_many(self, visit: Visit, urls: int) -> Judgement | None:
        if urls < (MANY_URLS_DESPITE_PROBE if self._probed else MANY_URLS) or is_home(visit.url):
            return None
        homes = (page.visit for page in self._ordinary if is_home(page.visit.url))
        if any(home.content_hash == visit.content_hash for home in homes):
            return Judgement(
                Verdict.SOFT_404, f"{urls} unrelated URLs give the home page", visit.soft404_score
            )
        echoes = visit.template_hash != visit.content_hash
        others = [page for page in self._ordinary if page.visit.template_hash != visit.template_hash]
        # Pages that differ by their own address alone may be a site's real pages, if it has no others.
        if echoes and (self._probed or len(others) < 3):
            return None
        own_words = Wording(visit).words.difference(*(page.words for page in others))
        if len(own_words) > SHORT_PAGE_WORDS // 3 or not visit.word_count:
            return None
        return Judgement(Verdict.SOFT_404, f"{urls} unrelated URLs give this one page", visit.soft404_score)

    def _spare(self, page: Wording) -> Judgement | None:
        visit = page.visit
        if visit.verdict not in _MAY_BE_SPARED or is_home(visit.url) or not self._examples:
            return None
        if visit.verdict != Verdict.SOFT_404 and len(self._ordinary) < 2:
            return None
        known = [each.words for each in self._examples + self._ordinary if each.visit.url != visit.url]
        menus = frozenset(
            word for word in page.words if 2 * sum(word in words for words in known) >= len(known)
        )
        own_words = len(page.words - menus - page.echo)
        # Where a probe shows what the site's soft 404s look like, a page unlike them needs less to go free.
        shown = any(
            each.visit.probe_for and each.visit.verdict == Verdict.SOFT_404 for each in self._examples
        )
        sure = visit.verdict != Verdict.SOFT_404 or (visit.soft404_score or 0) >= _SURE
        if own_words < (_OWN_WORDS_WHEN_SURE if sure and not shown else _OWN_WORDS):
            return None
        reason = (
            f"{visit.reason}, but it has {own_words} words of its own and is unlike this site's missing pages"
        )
        return Judgement(Verdict.OK, reason, visit.soft404_score)


def _is_fallback(url: str, example: Visit) -> bool:
    """Whether `url` is the rightful address of a page that the site also shows for missing URLs."""
    if is_home(url) or url == example.url or is_sign_in(url):
        return True
    if names_an_item(url):
        return False
    folder = folder_path(url)
    if folder == folder_path(example.url):
        return True
    return bool(example.probe_for) and folder_path(example.url).startswith(folder.rstrip("/") + "/")
