"""Site evidence: what an origin's other answers say about one of its pages. It needs no network.

The probe is that of Bar-Yossef et al. (2004), mended twice: pages match by their words, so a clock or an
advert does not hide a look-alike, and the page that a site falls back on is not condemned for it.
"""

from collections.abc import Sequence
from functools import cached_property
from http import HTTPStatus

from saba.records.reason_codes import ReasonCode
from saba.records.reasons import Reason
from saba.records.rows import DEAD, Judgement, Verdict, Visit
from saba.verdict.rendered import is_blank_view, is_incomplete, judge_blank_view
from saba.verdict.site.answers import answered_with_page, is_true_404, shows_missing_page
from saba.verdict.site.clusters import MANY_URLS, may_be_a_page_number, unrelated_urls
from saba.verdict.site.likeness import MissingPage, PageWords, missing_pages, says_only
from saba.verdict.site.overrides import override
from saba.verdict.walls import has_wall_title, has_wall_words
from saba.web.urls.normal import readable
from saba.web.urls.shapes import (
    family_of,
    folder_path,
    is_home,
    is_script,
    is_sign_in,
    names_an_item,
    opens_a_tool,
    own_name,
)

MAX_EXAMPLES = 32
# Where probes show that missing URLs get another answer, a cluster also needs this score from the page model.
_DOUBTED_SCORE = 0.2

# Beside its menus, an error page has no more words than this.
_SHORT = 50
_MAX_COPIES = 4
_MIN_OTHERS = 3
# A look-alike of one of these is the same thing, not a missing page.
_INHERITED = (Verdict.PARKED, Verdict.BLOCKED, Verdict.LOGIN, Verdict.SCRIPT_SHELL, Verdict.PLACEHOLDER)


def may_form_cluster(soft404_score: float | None, probed: bool) -> bool:
    return not probed or (soft404_score or 0) >= _DOUBTED_SCORE


class SiteEvidence:
    """Judges an origin's pages by `missing`, its answers to missing URLs: the ends of probes, and its true 404s.

    `ordinary` are a few of its other pages, from which its menus are learnt. `home_shells` are its home
    pages that only a script would fill.
    """

    def __init__(
        self, missing: Sequence[Visit], ordinary: Sequence[Visit] = (), home_shells: Sequence[Visit] = ()
    ) -> None:
        self._shells = {visit.content_hash for visit in home_shells}
        self._probed = any(visit.probe_for for visit in missing)
        usable = (each for each in missing if shows_missing_page(each, each.vocabulary is not None))
        self._examples = [PageWords(visit) for visit in usable][:MAX_EXAMPLES]
        self._ordinary = [PageWords(visit) for visit in ordinary]

    def judge(self, visit: Visit, urls_with_this_page: int = 1) -> Judgement | None:
        """Judge a page by its site's other answers. None where the verdict on the page alone stands."""
        if not answered_with_page(visit):
            # A static host knows no routes, and sends the application with 404 for each. 410 is said on purpose.
            if visit.status == HTTPStatus.NOT_FOUND and visit.content_hash in self._shells:
                return Judgement(Verdict.SCRIPT_SHELL, Reason(ReasonCode.HOME_SHELL, status=visit.status))
            return None
        if is_blank_view(visit):
            return judge_blank_view(visit, (each.visit for each in self._examples), bool(self._ordinary))
        judgement = self._judge_words(visit, urls_with_this_page)
        if judgement is not None and judgement.verdict in DEAD and is_incomplete(visit):
            return Judgement(Verdict.SCRIPT_SHELL, visit.reason, visit.soft404_score)
        return judgement

    def _judge_words(self, visit: Visit, urls_with_this_page: int) -> Judgement | None:
        page = PageWords(visit)
        if visit.verdict == Verdict.OK and (judgement := self._as_one_of_many(page, urls_with_this_page)):
            return judgement
        for missing in self._missing:
            likeness = missing.likeness(page)
            if likeness is not None and (visit.verdict != Verdict.OK or not self._is_rightful(page, missing)):
                if visit.verdict == Verdict.OK and self._is_wall(missing):
                    return Judgement(Verdict.BLOCKED, Reason(ReasonCode.LIKE_WALL), visit.soft404_score)
                return _as_look_alike(visit, missing.example.visit, likeness)
        if judgement := self._by_message(page) or self._by_own_message(page):
            return judgement
        if visit.verdict == Verdict.OK or urls_with_this_page >= MANY_URLS:
            return None
        if any(missing.resembles(page) for missing in self._missing):
            return None
        return override(page, self._missing, self._ordinary, self._shows_soft_404(visit.url))

    def _by_message(self, page: PageWords) -> Judgement | None:
        visit = page.visit
        for missing in self._missing:
            if missing.example.visit.verdict in _INHERITED or not missing.is_all_it_says(page):
                continue
            reason = Reason(ReasonCode.HAS_MISSING_MESSAGE)
            if visit.verdict != Verdict.OK:
                both = Reason(ReasonCode.CONFIRMED_BY_SITE, inner=visit.reason, second=reason)
                return Judgement(visit.verdict, both, visit.soft404_score)
            if not (self._is_rightful(page, missing) or self._is_wall(missing)):
                return Judgement(Verdict.SOFT_404, reason, visit.soft404_score)
        return None

    def _by_own_message(self, page: PageWords) -> Judgement | None:
        """Condemn a page that the model spared for text around its message, where that text is all the site's."""
        visit = page.visit
        said = visit.reason.quotation if visit.reason.code == ReasonCode.WEAK_SIGN else None
        others = [each for each in self._ordinary if each.visit.template_hash != visit.template_hash]
        if said and len(others) >= _MIN_OTHERS and says_only(page, said, others):
            return Judgement(
                Verdict.SOFT_404, Reason(ReasonCode.LITTLE_TEXT, quote=said), visit.soft404_score
            )
        return None

    def learn_from_cluster(self, visits: Sequence[Visit], urls_with_this_page: int) -> None:
        """Take a page as one more answer to a missing URL, if its cluster condemns it."""
        pages = map(PageWords, visits)
        if page := next((each for each in pages if self._as_one_of_many(each, urls_with_this_page)), None):
            self._learn([page])

    def learn_from_repeats(self, repeats: Sequence[Sequence[Visit]]) -> None:
        """Learn an error page that adverts split into several templates. Each of `repeats` is a few pages of one."""
        urls = {group[0].url: count for group in repeats if (count := unrelated_urls(group)) > 1}
        firsts = [PageWords(group[0]) for group in repeats if group[0].url in urls and not self._probed]
        for kind in missing_pages(firsts, self._ordinary):
            is_cluster = (
                len(kind.copies) > 1 and sum(urls[copy.visit.url] for copy in kind.copies) >= MANY_URLS
            )
            is_error = len(kind.others) >= _MIN_OTHERS and _MIN_OTHERS <= len(kind.message) <= _SHORT
            if is_cluster and is_error and kind.varies_by and kind.varies_as_adverts_do():
                self._learn(kind.copies)

    def wants_second_probe(self, visit: Visit, probe: Visit) -> bool:
        """Whether another probe would tell a varying error page from a real page in the same frame."""
        # An honest 404 is asked for again only for a page of its very size, which few are.
        if (
            not answered_with_page(probe)
            and abs(len(visit.vocabulary or b"") - len(probe.vocabulary or b"")) > 64
        ):
            return False
        missing = next((each for each in self._missing if any(c.visit is probe for c in each.copies)), None)
        if missing is None or not answered_with_page(visit) or is_home(visit.url):
            return False
        page, copies = PageWords(visit), len(missing.copies)
        if missing.is_copy(page) or not missing.shares_frame(page) or not page.is_near(missing.example):
            return False
        if matched := next((each for each in self._missing if each.likeness(page) is not None), None):
            return matched is missing and copies == 1
        enough = _MAX_COPIES if missing.varies_by else 2
        return answered_with_page(probe) and (copies < enough or missing.may_have_another_advert(page))

    def is_near_a_missing_page(self, visit: Visit) -> bool:
        page = PageWords(visit)
        soft = (each for each in self._missing if answered_with_page(each.example.visit))
        return any(page.is_near(each.example) or each.is_copy(page) for each in soft)

    @cached_property
    def _missing(self) -> list[MissingPage]:
        return missing_pages(self._examples, self._ordinary)

    def _learn(self, pages: Sequence[PageWords]) -> None:
        if len(self._examples) < MAX_EXAMPLES:
            self._examples += pages
            self.__dict__.pop("_missing", None)

    def _shows_soft_404(self, url: str) -> bool:
        probes = (each.visit for each in self._examples if each.visit.probe_for)
        return any(
            answered_with_page(probe) and family_of(probe.probe_for or "") == family_of(url)
            for probe in probes
        )

    def _is_wall(self, missing: MissingPage) -> bool:
        """Whether this answer to made-up URLs stands in front of real pages too, for all that we know."""
        example = missing.example.visit
        if not example.probe_for or example.verdict != Verdict.OK or missing.others:
            return False
        return has_wall_title(example.title, example.vocabulary) or has_wall_words(example.vocabulary)

    def _is_rightful(self, page: PageWords, missing: MissingPage) -> bool:
        """Whether the page is at an address of its own, although the site shows it for made-up ones too."""
        url, copies = page.visit.url, [copy.visit for copy in missing.copies]
        # Two folders may each fall back on a page of their own, in one frame.
        copies = [copy for copy in copies if copy.template_hash == page.visit.template_hash] or copies
        if is_home(url) or any(url == copy.url and copy.probe_for for copy in copies):
            return True
        if not all(answered_with_page(copy) and copy.verdict != Verdict.SOFT_404 for copy in copies):
            return False
        is_home_page = self._is_given_at(
            missing, [each for each in self._ordinary if is_home(each.visit.url)]
        )
        if len(page.name) > 1 and 3 * len(page.name & missing.example.title) >= 2 * len(page.name):
            return True
        if may_be_a_page_number(url) and not is_home_page:
            return True
        probed = [copy.probe_for or "" for copy in copies]
        families = set(map(family_of, probed))
        if None not in families:
            return family_of(url) not in families or self._is_an_item(page, missing, is_home_page)
        if is_home_page or names_an_item(url):
            return False
        folder = folder_path(url).rstrip("/") + "/"
        return is_sign_in(url) or all(folder_path(copy.url).startswith(folder) for copy in copies)

    def _is_an_item(self, page: PageWords, missing: MissingPage, is_home_page: bool) -> bool:
        """Whether the page is a real item that a made-up one gave too: the query is ignored, or any number answered."""
        visit, example = page.visit, missing.example.visit
        if opens_a_tool(visit.url) or may_be_a_page_number(visit.url) or own_name(visit.url) in ("0", "1"):
            return True
        family, address = family_of(visit.url), visit.url.partition("?")[0]
        siblings = [each for each in self._ordinary if family_of(each.visit.url) == family]
        items_differ = any(
            each.beside(page) != page.beside(each) and missing.likeness(each) is None for each in siblings
        )
        bare = [each for each in self._ordinary if each.visit.url == address != visit.url]
        if is_home_page:
            return is_home(address) and not items_differ
        if self._is_given_at(missing, bare):
            # A script asked for no item shows its error page too; any other page just ignores the query.
            return not items_differ and (len(missing.message) > _SHORT // 2 or not is_script(address))
        if not own_name(example.url).replace(" ", "").isdigit():
            return not (items_differ or bare) and len(missing.message) > _SHORT
        in_numbers_alone = not missing.is_copy(page) and page.beside(
            missing.example
        ) == missing.example.beside(page)
        is_series = visit.title != example.title or in_numbers_alone
        return len(missing.message) > _SHORT or (is_series and not items_differ)

    def _is_given_at(self, missing: MissingPage, pages: Sequence[PageWords]) -> bool:
        return any(missing.likeness(each) is not None for each in pages)

    def _as_one_of_many(self, page: PageWords, urls: int) -> Judgement | None:
        visit = page.visit
        if urls < MANY_URLS or is_home(visit.url) or not visit.word_count:
            return None
        if not may_form_cluster(visit.soft404_score, self._probed):
            return None
        same = [each for each in self._ordinary if each.visit.template_hash == visit.template_hash]
        if any(is_home(each.visit.url) for each in same):
            return Judgement(
                Verdict.SOFT_404, Reason(ReasonCode.MANY_GIVE_HOME_PAGE, count=urls), visit.soft404_score
            )
        others = [each for each in self._ordinary if each not in same]
        # Pages that differ by their own address alone may be a site's real pages, if it has no others.
        family = family_of(visit.url) if names_an_item(visit.url) else None
        unlike = [each for each in others if family in (None, family_of(each.visit.url))]
        if visit.template_hash != visit.content_hash and len(unlike) < _MIN_OTHERS:
            return None
        if len(page.words.difference(page.echo, *(each.words for each in others))) > _SHORT:
            return None
        return Judgement(
            Verdict.SOFT_404, Reason(ReasonCode.MANY_GIVE_ONE_PAGE, count=urls), visit.soft404_score
        )


def _as_look_alike(visit: Visit, example: Visit, likeness: float) -> Judgement:
    inherits = visit.verdict == Verdict.OK and example.verdict in _INHERITED
    percent, inner = round(100 * likeness), example.reason if inherits else None
    if example.probe_for:
        reason = Reason(ReasonCode.LIKE_PROBE, percent=percent, inner=inner)
    else:
        code = ReasonCode.LIKE_404_PAGE if is_true_404(example.status) else ReasonCode.LIKE_CLUSTER
        reason = Reason(code, percent=percent, url=readable(example.url), inner=inner)
    if visit.verdict != Verdict.OK:
        both = Reason(ReasonCode.CONFIRMED_BY_SITE, inner=visit.reason, second=reason)
        return Judgement(visit.verdict, both, visit.soft404_score)
    return Judgement(example.verdict if inherits else Verdict.SOFT_404, reason, visit.soft404_score)
